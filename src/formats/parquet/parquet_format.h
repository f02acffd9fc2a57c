#pragma once

#include "formats/format.h"
#include "formats/pieces.h"

namespace mscred {

/// Parquet files, which pyarrow reads for us in the Python that MSCRED_PYTHON names. Arrow's own
/// library would be several times the size of this program.
class ParquetFormat final : public Format {
 public:
  std::string_view endings() const override { return "|.parquet|"; }
  bool recognises(const RawFile& file) const override;
  void check_start(const RawFile& start) const override;
  Document read(RawFile file, const FormatOptions& options) const override;

  /// Null for any other file.
  static std::unique_ptr<Pieces> open_pieces(const std::filesystem::path& path);
};

}  // namespace mscred
