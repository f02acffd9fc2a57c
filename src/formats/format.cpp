#include "formats/format.h"

#include <algorithm>
#include <array>

#include "core/refuse.h"
#include "formats/connection_logs/connection_log_format.h"
#include "formats/delimited/delimited_format.h"
#include "formats/json/json_format.h"
#include "formats/parquet/parquet_format.h"
#include "formats/workbook/workbook_format.h"

namespace mscred {
namespace {

template <class... Each>
Formats list_of_formats() {
  static const std::tuple<Each...> formats;
  static const std::array<const Format*, sizeof...(Each)> list{&std::get<Each>(formats)...};
  return list;
}

}  // namespace

Formats all_formats() {
  return list_of_formats<WorkbookFormat, ParquetFormat, ConnectionLogFormat, JsonFormat,
                         DelimitedFormat>();
}

const Format* format_of(const RawFile& file, Formats formats) {
  const auto found =
      std::ranges::find_if(formats, [&](const Format* format) { return format->recognises(file); });
  return found == formats.end() ? nullptr : *found;
}

Document read_document(RawFile file, const FormatOptions& options, Formats formats) {
  const Format* const format = format_of(file, formats);
  if (format == nullptr)
    refuse("{} is a zip archive, and no workbook. Unpack it first.", file.name);
  std::filesystem::path path = file.path;
  Document document = format->read(std::move(file), options);
  document.path = std::move(path);
  return document;
}

}  // namespace mscred
