#pragma once

#include "formats/format.h"

namespace mscred {

/// Zeek's conn.log, with tabs or as JSON lines, and the flow events of Suricata's eve.json. All get
/// the names of Zeek's conn.log.
class ConnectionLogFormat final : public Format {
 public:
  static constexpr std::string_view kName = "a log of connections";

  std::string_view endings() const override { return "|"; }
  bool recognises(const RawFile& file) const override;
  Document read(RawFile file, const FormatOptions& options) const override;
};

}  // namespace mscred
