#include "data/table/data_rows.h"

#include <algorithm>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"

namespace mscred {
namespace {

// A batch's fields and text then stay in the L2 cache while its columns are parsed.
constexpr size_t kBatchCells = 16'384;
constexpr size_t kFewestBatchRows = 16;
// More lines than this that do not fit are another table.
constexpr size_t kMostFooterLines = 20;

// Lines among and after the data that are no rows of it.

/// "\END", "*** End of data ***", "<EOF>", or the character with which DOS ends a file.
bool is_end_mark(std::string_view text) {
  if (text == "\x1A") return true;
  take_while(text, [](char c) { return !is_letter(c) && !is_digit(c); });
  return is_one_of(take_while(text, is_letter), "|end|eof|");
}

bool repeats_a_line_of(std::span<const Record> lines, const RecordView& record) {
  return std::ranges::any_of(
      lines, [&](const Record& line) { return std::ranges::equal(record.fields, line.fields); });
}

/// Whether a record is a comment, a rule, an end mark, a row of totals or the header again.
bool is_remark(const RecordView& record, const Layout& layout) {
  if (std::ranges::equal(record.fields, layout.header.fields)) return true;
  std::size_t column = 0;
  while (column < record.fields.size() && record.fields[column].empty()) ++column;
  const std::string_view first = record.field(column);
  if (first.empty() || is_digit(first[0])) return false;
  if (first.starts_with("$RT_") || is_rule(record)) return true;
  if (repeats_a_line_of(layout.titles, record) || repeats_a_line_of(layout.labels, record))
    return true;
  const Content usual =
      column < layout.contents.size() ? layout.contents[column] : Content::nothing;
  const bool commented = is_comment(first);
  const bool too_short = record.fields.size() < layout.names.size();
  const bool alone = record.filled_width() == column + 1 && layout.names.size() > 1;
  if (alone && column == 0 && is_end_mark(first)) return true;
  if (usual == Content::text && !(commented && too_short)) return false;
  if (!parse_cell(first).is_text()) return false;
  if (usual == Content::dates && content_of(first) == usual) return false;
  // Among numbers, "#NV" is a spreadsheet's error in another language.
  if (commented && (usual != Content::numbers || too_short || first.starts_with("# "))) return true;
  return alone ||
         is_one_of(first.substr(0, first.find(':')),
                   "|total|totals|grand total|sum|average|avg|mean|min|max|minimum|maximum|");
}

/// Whether a record of the wrong width is a closing sentence, such as "40 rows selected", and no
/// damaged row.
bool could_be_footer(const RecordView& record, const Layout& layout) {
  const std::string_view first = record.field(0);
  if (content_of(first) != Content::text || std::ranges::count_if(first, is_letter) < 3)
    return false;
  if (layout.contents[0] == Content::dates) return true;
  // Elsewhere a row may start with words too, so it must be far from filling the columns.
  if (layout.contents[0] != Content::text)
    return 2 * record.filled_width() <= layout.names.size() + 1;
  return record.filled_width() == 1 && record.ends_line && first.find_first_of(" :") != kNowhere;
}

void check_quotes(const RecordView& row, const Layout& layout, const std::string& file) {
  // Two stray quotes make one field of the rows between them.
  const auto holds_rows = [&](std::string_view field) {
    return layout.names.size() > 2 &&
           std::ranges::count(field, layout.delimiter) + 1 >= std::ssize(layout.names);
  };
  if (row.open_quote || (row.has_line_break && std::ranges::any_of(row.fields, holds_rows))) {
    refuse("{}, line {}: a quote is not closed. Close or remove it.", file, row.line);
  }
}

void check_is_no_header(const RecordView& row, const Layout& layout, const std::string& file) {
  const auto starts_with_digit = [](auto field) { return !field.empty() && is_digit(field[0]); };
  if (std::ranges::any_of(row.fields, starts_with_digit)) return;
  // Searching for every field would take quadratic time in a wide file.
  constexpr size_t kCompared = 8;
  const std::vector<std::string>& header = layout.header.fields;
  const auto is_name = [&](std::string_view field) {
    return !field.empty() && std::ranges::find(header, field) != header.end() &&
           parse_cell(field).is_text();
  };
  const auto first_fields = std::span(row.fields).first(std::min(kCompared, row.fields.size()));
  if (std::ranges::count_if(first_fields, is_name) < 2) return;
  refuse("{}, line {}: the columns change{}. Split the file there and name both parts.", file,
         row.line, std::ranges::is_permutation(row.fields, header) ? " their order" : "");
}

/// What is wrong with the number of fields; empty if nothing is.
std::string width_fault(const RecordView& row, const Layout& layout, const Document& source) {
  const std::string& file = source.name;
  const size_t width = layout.names.size();
  if (row.fields.size() == width) return {};
  // Loggers write a last column of comments only on the rows that have one.
  const size_t least = width - (is_one_of(layout.names.back(), "|comment|comments|") ? 1 : 0);
  if (row.fields.size() < least && !row.ends_line) {
    return fmt::format(
        "{}, line {}: the last line is cut short, with {} of {}. Remove it, or export the file "
        "again.",
        file, row.line, row.fields.size(), counted(width, "field"));
  }
  if (row.fields.size() < least || row.filled_width() > width) {
    const bool too_many = row.filled_width() > width;
    const char* const model = layout.header.fields.empty() ? "" : "the header on ";
    return fmt::format("{}, line {}, has {}, but {}line {} has {}. {}", file, row.line,
                       counted(too_many ? row.filled_width() : row.fields.size(), "field"), model,
                       layout.header.line, width,
                       too_many && layout.delimiter == ',' && !source.cells
                           ? "Name every column, and put quotes around values that hold a comma."
                           : "Correct or remove the line.");
  }
  return {};
}

}  // namespace

DataRows::DataRows(const Document& file, const Layout& layout)
    : file_(file),
      layout_(layout),
      reader_(file, layout.delimiter, file.is_plain ? Spelling::spared : Spelling::wanted),
      rows_left_(std::min(kMaxRows, kMaxCells / layout.names.size())) {}

bool DataRows::is_footer(const RecordView& row) {
  const std::string fault = width_fault(row, layout_, file_);
  if (fault.empty() && footer_fault_.empty()) return false;
  if (footer_fault_.empty()) footer_fault_ = fault;
  if (fault.empty() || !could_be_footer(row, layout_) || ++footer_lines_ > kMostFooterLines)
    throw InputError(footer_fault_);
  remarks_.add(row.field(0), row.line);
  return true;
}

bool DataRows::next(RecordView& row) {
  while (reader_.next(row)) {
    if (row.line < layout_.first_rows[0].line) continue;
    check_quotes(row, layout_, file_.name);
    if (!file_.is_plain && is_remark(row, layout_)) {
      remarks_.add(*std::ranges::find_if_not(row.fields, &std::string_view::empty), row.line);
      continue;
    }
    if (!file_.is_plain) check_is_no_header(row, layout_, file_.name);
    if (is_footer(row)) continue;
    if (rows_left_-- > 0) return true;
    refuse("{} is over the limit of {} or {}. Use a part of it.", file_.name,
           counted(kMaxRows, "row"), counted(kMaxCells, "cell"));
  }
  return false;
}

void DataRows::fill(RowBatch& batch) {
  batch.width = layout_.names.size();
  const size_t most = std::max(kFewestBatchRows, kBatchCells / batch.width);
  batch.fields.resize(most * batch.width);
  batch.lines.clear();
  batch.unquoted.clear();
  auto field = batch.fields.begin();
  while (batch.lines.size() < most && next(row_)) {
    batch.lines.push_back(row_.line);
    for (size_t i = 0; i < batch.width; ++i, ++field) {
      *field = reader_.field(row_, i);
      if (row_.borrows_from_reader && field->is_text())
        *field = Field(batch.unquoted.emplace_back(field->text()));
    }
  }
}

}  // namespace mscred
