#include "data/reader.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/text.h"
#include "data/label_column.h"
#include "data/refuse.h"
#include "data/row_order.h"
#include "data/signals.h"
#include "data/table.h"

namespace mscred {
namespace {

using std::size_t;

struct Part {
  Table* table = nullptr;
  std::vector<std::uint8_t> labels;
  bool reversed = false;
};

void sort_by_time(std::vector<Part>& parts) {
  const Table& first = *parts[0].table;
  for (const Part& part : parts) {
    if (part.table->times.kind == first.times.kind) continue;
    refuse("{} has {}, but {} has {}, so they cannot be joined. Write their times in one way.",
           first.file, describe(first.times.kind), part.table->file,
           describe(part.table->times.kind));
  }
  if (first.times.kind == TimeKind::row_number) return;
  std::ranges::sort(parts, {}, [](const Part& part) { return part.table->times.ticks[0]; });
  for (size_t i = 1; i < parts.size(); ++i) {
    const Table& earlier = *parts[i - 1].table;
    const Table& later = *parts[i].table;
    if (later.times.ticks[0] > earlier.times.ticks.back()) continue;
    refuse(
        "{} and {} overlap: the first ends at {}, and the second starts at {}. Files are joined "
        "end to end, so remove the times that both have.",
        earlier.file, later.file, earlier.times.format(earlier.lines.size() - 1),
        later.times.format(0));
  }
}

void append(Series& series, const Part& part, const ReadOptions& options) {
  Table& table = *part.table;
  const std::vector<std::vector<double>> signals = take_signals(table, series.names, options);
  const size_t rows = table.lines.size();
  for (size_t row = 0; row < rows; ++row) {
    for (const auto& signal : signals) {
      series.values.push_back(signal[part.reversed ? rows - 1 - row : row]);
    }
  }
  const std::vector<std::int64_t>& ticks = table.times.ticks;
  series.times.ticks.insert(series.times.ticks.end(), ticks.begin(), ticks.end());
}

std::string file_list(const std::string& first, size_t count) {
  return count == 1 ? first : fmt::format("{} and {}", first, counted(count - 1, "more file"));
}

// A note that holds for several files is given once.
std::vector<std::string> merge_notes(std::span<const Part> parts) {
  std::map<std::string_view, size_t> files;
  for (const Part& part : parts) {
    for (const std::string& note : part.table->notes) ++files[note];
  }
  std::vector<std::string> notes;
  for (const Part& part : parts) {
    for (const std::string& note : part.table->notes) {
      const size_t count = std::exchange(files[note], 0);
      if (count > 0) notes.push_back(file_list(part.table->file, count) + ": " + note);
    }
  }
  return notes;
}

LabelledSeries read_and_join(std::span<const std::filesystem::path> files,
                             const ReadOptions& options,
                             const std::optional<std::string>& label_column) {
  if (files.empty()) refuse("No input file was given.");
  std::vector<Table> tables;
  for (const std::filesystem::path& path : files)
    tables.push_back(read_table(read_text_file(path, options.encoding), options));
  std::vector<Part> parts;
  size_t rows = 0;
  for (Table& table : tables) {
    refuse_long_layout(table);
    Part& part = parts.emplace_back(Part{.table = &table});
    if (label_column) part.labels = take_labels(table, *label_column, options.wanted);
    part.reversed = order_rows(table);
    if (part.reversed) std::ranges::reverse(part.labels);
    rows += table.lines.size();
  }
  sort_by_time(parts);

  Series series{.source = file_list(parts[0].table->file, parts.size()),
                .names = options.wanted.empty() ? choose_signals(tables, options) : options.wanted,
                .times = {.kind = tables[0].times.kind}};
  series.values.reserve(rows * series.signals());
  std::vector<std::uint8_t> labels;
  for (const Part& part : parts) {
    append(series, part, options);
    labels.insert(labels.end(), part.labels.begin(), part.labels.end());
  }

  series.notes = merge_notes(parts);
  for (const std::string& note : describe_steps(series.times)) {
    series.notes.push_back(series.source + ": " + note);
  }
  return {std::move(series), std::move(labels)};
}

}  // namespace

Series read_series(std::span<const std::filesystem::path> files, const ReadOptions& options) {
  return read_and_join(files, options, std::nullopt).series;
}

LabelledSeries read_labelled_series(std::span<const std::filesystem::path> files,
                                    const ReadOptions& options, const std::string& label_column) {
  return read_and_join(files, options, label_column);
}

}  // namespace mscred
