#include "data/table/layout.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/table/column_names.h"
#include "data/table/quantity.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

constexpr size_t kExcerptRecords = 1000;
constexpr size_t kExcerptBytes = size_t{4} << 20U;
constexpr size_t kExcerptCells = 200'000;
constexpr size_t kMaxColumns = 10'000;
// More lines of numbers than this above the first names mean that the names are no header.
constexpr size_t kMaxStrayRows = 2;

bool is_value(Content content) {
  return content != Content::nothing && content != Content::text;
}

/// WinCC logs its own stops as "$RT_OFF$", and ends with "$RT_COUNT$".
bool is_runtime_mark(std::string_view text) {
  return text.starts_with("$RT_") || text.starts_with("\"$RT_");
}

struct Line {
  Record record;
  std::vector<Content> cells;
  size_t values = 0;

  Content cell(size_t column) const {
    return column < cells.size() ? cells[column] : Content::nothing;
  }
};

struct Excerpt {
  char delimiter = ',';
  std::vector<Line> lines;
  size_t values = 0;
  bool splits = false;  ///< The delimiter occurs.
};

/// "61 %" is a number among its like, while "12V" above plain numbers is a name.
void count_quantities(Excerpt& excerpt) {
  std::vector<Line>& lines = excerpt.lines;
  const auto has_quantity = [&](size_t row, size_t column) {
    return row < lines.size() && parse_quantity(lines[row].record.field(column));
  };
  for (size_t row = 0; row < lines.size(); ++row) {
    for (size_t column = 0; column < lines[row].cells.size(); ++column) {
      if (lines[row].cells[column] != Content::text || !has_quantity(row, column)) continue;
      const bool among_like =
          has_quantity(row + 1, column) || (row > 0 && has_quantity(row - 1, column));
      if (!among_like && row + 1 < lines.size()) continue;
      lines[row].cells[column] = Content::numbers;
      ++lines[row].values;
      ++excerpt.values;
    }
  }
}

Excerpt take_excerpt(const Document& file, char delimiter, size_t records = kExcerptRecords) {
  Excerpt excerpt{delimiter};
  RecordReader reader =
      file.cells ? RecordReader(file, delimiter)
                 : RecordReader(std::string_view(file.text).substr(0, kExcerptBytes), delimiter);
  size_t cells = 0;
  for (Record record;
       excerpt.lines.size() < records && cells < kExcerptCells && reader.next(record);) {
    Line line{record};
    for (const std::string& field : record.fields) line.cells.push_back(content_of(field));
    line.values = static_cast<size_t>(std::ranges::count_if(line.cells, is_value));
    // InfluxDB annotates each column with true or false, above every block of rows.
    if (record.field(0) == "#group" || is_runtime_mark(record.field(0))) line.values = 0;
    cells += line.cells.size();
    excerpt.values += line.values;
    excerpt.splits = excerpt.splits || line.cells.size() > 1;
    excerpt.lines.push_back(std::move(line));
  }
  count_quantities(excerpt);
  return excerpt;
}

size_t texts_beside_values(const Excerpt& excerpt) {
  size_t texts = 0;
  for (const Line& line : excerpt.lines) {
    if (line.values > 0)
      texts += static_cast<size_t>(std::ranges::count(line.cells, Content::text));
  }
  return texts;
}

// Spaces also stand inside names, times and numbers. So they must split the names and every row,
// and make values of what the other delimiter leaves as text.
bool spaces_do_better(const Excerpt& aligned, const Excerpt& other) {
  auto first = std::ranges::find_if(aligned.lines, &Line::values);
  auto last = aligned.lines.end();
  while (last > first && last[-1].values == 0) --last;
  while (first != aligned.lines.begin()) {
    --first;
    if (!is_rule(first->record)) break;
  }
  const bool all_split = std::all_of(first, last, [](const Line& line) {
    return line.cells.size() > 1 || is_comment(line.record.field(0)) || is_rule(line.record);
  });
  if (!all_split || aligned.values <= other.values) return false;
  return 4 * other.values < aligned.values ||
         texts_beside_values(aligned) < texts_beside_values(other);
}

// The right delimiter leaves the most numbers and times whole. A comma comes last, since it also
// splits decimal commas.
Excerpt take_best_excerpt(const Document& file) {
  if (file.cells) return take_excerpt(file, ',');
  const std::string_view text = file.text;
  const std::string start = lower_case(text.substr(text.starts_with('"') ? 1 : 0, 5));
  if (start.size() == 5 && start.starts_with("sep=")) {
    Excerpt declared = take_excerpt(file, start.back());
    if (!declared.lines.empty()) declared.lines.erase(declared.lines.begin());
    return declared;
  }
  const auto occurs = [&](char mark) {
    return text.substr(0, kExcerptBytes).find(mark) != kNowhere;
  };
  Excerpt best = take_excerpt(file, '\t');
  for (const char delimiter : {';', '|', ','}) {
    if (!occurs(delimiter)) continue;
    Excerpt excerpt = take_excerpt(file, delimiter);
    if (std::tie(excerpt.values, excerpt.splits) > std::tie(best.values, best.splits))
      best = std::move(excerpt);
  }
  if (!occurs(' ')) return best;
  Excerpt aligned = take_excerpt(file, ' ');
  return spaces_do_better(aligned, best) ? aligned : best;
}

// Judged by the later lines of the width that holds the most values, which titles do not sway.
std::vector<Content> column_contents(std::span<const Line> lines) {
  std::map<size_t, size_t> values_by_width;
  for (const Line& line : lines) values_by_width[line.cells.size()] += line.values;
  const size_t width =
      std::ranges::max_element(values_by_width, {}, [](auto entry) { return entry.second; })->first;
  std::vector<const Line*> rows;
  for (const Line& line : lines) {
    if (line.cells.size() == width && line.values > 0) rows.push_back(&line);
  }
  std::vector<Content> contents;
  for (size_t column = 0; column < width; ++column) {
    std::array<size_t, 5> counts{};
    for (const Line* row : std::span(rows).subspan(rows.size() / 2)) {
      if (row->cell(column) != Content::nothing) ++counts[static_cast<size_t>(row->cell(column))];
    }
    contents.push_back(static_cast<Content>(std::ranges::max_element(counts) - counts.begin()));
  }
  return contents;
}

// pandas names the columns of an array 0, 1, 2...
bool has_counting_names(const Record& record) {
  const size_t first = record.field(0).empty() ? 1 : 0;
  for (size_t column = first; column < record.fields.size(); ++column) {
    if (record.fields[column] != std::to_string(column - first)) return false;
  }
  return record.line == 1 && record.fields.size() > 1;
}

bool is_data(const Line& line, std::span<const Content> contents, bool below_names) {
  // A label such as "Minimum" or "time" starts no row of data, whatever numbers follow it.
  const bool labelled = line.cell(0) == Content::text && !is_digit(line.record.fields[0][0]);
  if (labelled && contents[0] != Content::text) {
    if (contents[0] != Content::numbers || !below_names) return false;
  }
  size_t values = 0;
  size_t texts = 0;
  for (size_t column = 0; column < contents.size(); ++column) {
    if (!is_value(contents[column])) continue;
    if (contents[column] != Content::numbers && line.cell(column) == contents[column]) return true;
    const std::string_view field = line.record.field(column);
    // "<0.1" may be a damaged number, but "m01" and "1/min" are a name and a unit.
    const bool damaged = below_names && !field.empty() && is_digit(field.back()) &&
                         std::string_view("0123456789<>~").find(field[0]) != std::string_view::npos;
    values += is_value(line.cell(column)) || damaged ? 1 : 0;
    texts += line.cell(column) == Content::text && !damaged ? 1 : 0;
  }
  if (has_counting_names(line.record)) return false;
  if (values > 0) return values >= texts + (below_names ? 0 : 1);
  // Where no time tells, a row of NaN is data, but dashes say that there are no units.
  if (line.record.field(0) == "-") return false;
  return below_names && !is_listed(line.cells, Content::text) &&
         !is_listed(contents, Content::dates);
}

bool could_be_names(const Line& line, std::span<const Content> contents) {
  size_t named = 0;
  size_t unnamed = 0;
  for (size_t column = 0; column < contents.size(); ++column) {
    if (!is_value(contents[column])) continue;
    if (!line.record.field(column).empty()) {
      ++named;
    } else if (column > 0) {
      ++unnamed;
    }
  }
  return named > unnamed || (named > 1 && line.cells.size() == contents.size());
}

// Titles, groups and units repeat themselves or leave cells empty; names do not.
auto likeness_to_names(const Line& line, std::span<const Content> contents,
                       std::span<const std::string> wanted) {
  const std::set<std::string_view> fields(line.record.fields.begin(), line.record.fields.end());
  const bool has_wanted =
      std::ranges::all_of(wanted, [&](auto& name) { return fields.contains(name); });
  bool names_time = false;
  std::set<std::string_view> distinct;
  for (size_t column = 0; column < contents.size(); ++column) {
    if (line.cell(column) != Content::text) continue;
    const std::string_view field = line.record.field(column);
    if (column == 0 || contents[column] == Content::dates) names_time |= is_time_name(field);
    if (contents[column] == Content::numbers) distinct.insert(field);
  }
  return std::tuple(has_wanted, names_time && line.values == 0, distinct.size(),
                    line.cells.size() == contents.size(), !line.record.fields[0].starts_with('#'));
}

struct Split {
  std::optional<size_t> header;
  size_t first_row = 0;
};

/// For a file with no header. `stray` are the numbers of its first lines of data.
void require_data_from_the_start(const Line& first, std::span<const size_t> stray, size_t width,
                                 const std::string& file) {
  if (stray.empty()) throw NoRows(file);
  if (first.record.line < stray[0] && first.values == 0) {
    refuse(
        "{} has no header that fits its data: line {} has {}, but line {} has {}. Give each "
        "column a name, with the delimiter that the data has.",
        file, first.record.line, counted(first.record.filled_width(), "field"), stray[0], width);
  }
  if (first.record.line == stray[0]) return;
  refuse("{} has no header: line {} already holds data. Add a first line that names the columns.",
         file, stray[0]);
}

Split split_lines(std::span<const Line> lines, std::span<const Content> contents,
                  std::span<const std::string> wanted, const std::string& file) {
  const size_t none = lines.size();
  size_t header = none;
  std::vector<size_t> stray;
  for (size_t i = 0; i < lines.size() && stray.size() <= kMaxStrayRows; ++i) {
    if (is_rule(lines[i].record) || is_runtime_mark(lines[i].record.field(0))) continue;
    if (is_data(lines[i], contents, header != none)) {
      if (header != none) return {header, i};
      if (lines[i].cells.size() == contents.size()) stray.push_back(lines[i].record.line);
    } else if (could_be_names(lines[i], contents)) {
      if (header == none) header = i;
      const auto rank = likeness_to_names(lines[i], contents, wanted) <=>
                        likeness_to_names(lines[header], contents, wanted);
      // Of two alike, the second holds units, unless a blank line sets it apart.
      const bool apart = i > 0 && lines[i].record.line > lines[i - 1].record.line + 1;
      if (std::is_gt(rank) || (std::is_eq(rank) && apart)) header = i;
    }
  }
  require_data_from_the_start(lines[0], stray, contents.size(), file);
  return {};
}

/// `joined_line` holds a part of the names.
void note_skipped(Layout& layout, std::span<const Record> lines, std::string_view where,
                  size_t joined_line) {
  const auto count = std::ssize(lines) - std::ranges::count(lines, joined_line, &Record::line);
  if (count == 0) return;
  layout.notes.insert(layout.notes.begin(), fmt::format("skipped {} {} the names on line {}.",
                                                        counted(static_cast<size_t>(count), "line"),
                                                        where, layout.header.line));
}

void check_has_values(const Excerpt& excerpt, const Document& source) {
  const std::string& file = source.name;
  if (excerpt.lines.empty()) refuse("{} is empty.", file);
  if (excerpt.values > 0) return;
  const Record& last = excerpt.lines.back().record;
  if (last.open_quote) refuse("{}, line {}: a quote is never closed.", file, last.line);
  if (excerpt.lines.size() == 1) throw NoRows(file);
  refuse("{} has no rows of numbers: line {} holds {}.{}", file, last.line,
         quote(printable(last.fields[0], 60)),
         source.cells ? "" : " Fields must be separated by commas, semicolons, tabs, spaces or |.");
}

}  // namespace

Content content_of(std::string_view text) {
  const Cell cell = parse_cell(text);
  if (!cell.is_text()) return cell.kind == CellKind::number ? Content::numbers : Content::nothing;
  if (is_dated(text)) return Content::dates;
  return parse_time_of_day(text) ? Content::times_of_day : Content::text;
}

Layout layout_below_first_line(const Document& file, char delimiter, size_t sampled_rows) {
  Excerpt excerpt = take_excerpt(file, delimiter, sampled_rows + 1);
  if (excerpt.lines.size() < 2) throw NoRows(file.name);
  const std::span<Line> rows = std::span(excerpt.lines).subspan(1);
  Layout layout{
      .delimiter = delimiter, .header = excerpt.lines[0].record, .contents = column_contents(rows)};
  for (Line& line : rows) layout.first_rows.push_back(std::move(line.record));
  name_columns(layout, file, {});
  return layout;
}

Layout find_layout(const Document& file, std::span<const std::string> wanted) {
  if (file.is_plain) return layout_below_first_line(file, ',', kExcerptRecords - 1);
  Excerpt excerpt = take_best_excerpt(file);
  check_has_values(excerpt, file);
  const std::span<Line> lines = excerpt.lines;
  Layout layout{.delimiter = excerpt.delimiter, .contents = column_contents(lines)};
  if (layout.contents.size() > kMaxColumns) {
    refuse("{} has {}; the limit is {}. Each signal must be a column, and each time a row.",
           file.name, counted(layout.contents.size(), "column"), fmt::group_digits(kMaxColumns));
  }
  const auto [header, first_row] = split_lines(lines, layout.contents, wanted, file.name);
  if (header) {
    layout.header = lines[*header].record;
    for (size_t i = 0; i < first_row; ++i) {
      if (i == *header || is_runtime_mark(lines[i].record.field(0))) continue;
      (i < *header ? layout.titles : layout.labels).push_back(lines[i].record);
    }
  } else {
    layout.header.line = lines[0].record.line;
  }
  for (Line& line : lines.subspan(first_row)) layout.first_rows.push_back(std::move(line.record));
  const size_t joined_line = name_columns(layout, file, wanted);
  note_skipped(layout, layout.labels, "of units or labels below", joined_line);
  note_skipped(layout, layout.titles, "above", joined_line);
  return layout;
}

bool rises(const Layout& layout, size_t column) {
  const auto not_rising = [column](const Record& a, const Record& b) {
    return parse_cell(b.field(column)).value <= parse_cell(a.field(column)).value;
  };
  return std::ranges::adjacent_find(layout.first_rows, not_rising) == layout.first_rows.end();
}

bool could_be_time(std::string_view text) {
  return is_value(content_of(text));
}

bool is_comment(std::string_view text) {
  return text.starts_with('#') || text.starts_with("//") || text.starts_with("```") ||
         is_runtime_mark(text);
}

}  // namespace mscred
