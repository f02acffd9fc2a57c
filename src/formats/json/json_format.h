#pragma once

#include <nlohmann/json_fwd.hpp>

#include "formats/format.h"

namespace mscred {

/// Rows as objects or arrays, in one document or one on each line, and Prometheus's results.
class JsonFormat final : public Format {
 public:
  std::string_view endings() const override { return "|.json|.jsonl|.ndjson|"; }
  bool recognises(const RawFile& file) const override;
  Document read(RawFile file, const FormatOptions& options) const override;
};

/// The table of the objects that `row_of` makes of a text's lines. It gives null to skip one.
using RowOfLine =
    std::function<nlohmann::ordered_json(std::string_view line, const std::string& place)>;
Document rows_by_line(const Document& source, const RowOfLine& row_of);

/// Throws `InputError`, naming `place`, for text that is no JSON, or is nested or keyed beyond
/// reason.
nlohmann::ordered_json parse_json(std::string_view text, std::string_view place);
/// The JSON library's message without its code.
std::string json_fault(const std::exception& error);

}  // namespace mscred
