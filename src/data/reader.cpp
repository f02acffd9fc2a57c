#include "data/reader.h"

#include <cctz/time_zone.h>
#include <fast_float/fast_float.h>

#include <algorithm>

#include "core/text.h"
#include "data/records.h"
#include "data/refuse.h"
#include "data/text_file.h"

namespace mscred {

Series read_series(std::span<const std::filesystem::path> files, const ReadOptions& options) {
  Series series{.names = options.wanted, .times = {.kind = TimeKind::local}};
  for (const auto& path : files) {
    const TextFile file = read_text_file(path, options.encoding);
    series.source = file.name;
    RecordReader reader(file.text, file.text.find(';') < file.text.find('\n') ? ';' : ',');
    Record header;
    if (!reader.next(header)) refuse("{} is empty.", file.name);
    if (series.names.empty()) {
      series.names.assign(header.fields.begin() + 1, header.fields.end());
      for (const auto& name : options.ignore) std::erase(series.names, name);
    }
    std::vector<std::size_t> columns;
    for (const auto& name : series.names) {
      const auto found = std::ranges::find(header.fields, name);
      if (found == header.fields.end()) {
        refuse("{} has no column {}, which the model needs. The closest is {}.", file.name,
               quote(name), quote(closest_name(name, header.fields)));
      }
      columns.push_back(static_cast<std::size_t>(found - header.fields.begin()));
    }
    for (Record row; reader.next(row);) {
      cctz::time_point<std::chrono::nanoseconds> time;
      std::ranges::replace(row.fields[0], 'T', ' ');
      if (!cctz::parse("%Y-%m-%d %H:%M:%E*S", row.fields[0], cctz::utc_time_zone(), &time)) {
        refuse("{}, line {}: {} is not a time.", file.name, row.line, quote(row.fields[0]));
      }
      series.times.ticks.push_back(time.time_since_epoch().count());
      for (const std::size_t column : columns) {
        const std::string_view cell = row.field(column);
        double& value = series.values.emplace_back();
        if (cell.empty() ||
            fast_float::from_chars(cell.begin(), cell.end(), value).ptr != cell.end()) {
          refuse("{}, line {}: {} is not a number.", file.name, row.line, quote(cell));
        }
      }
    }
  }
  return series;
}

}  // namespace mscred
