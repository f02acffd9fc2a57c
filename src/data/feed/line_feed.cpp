#include "data/feed/line_feed.h"

#include "core/text.h"
#include "data/feed/feed_numbers.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/table/layout.h"
#include "data/time/time_text.h"
#include "formats/document.h"
#include "formats/json/json_format.h"

namespace mscred {
namespace {

constexpr std::size_t kMostHeaderLines = 100;
// One bad row is chance. This many, and no good one, need a flag or another header.
constexpr std::size_t kMostBadFirstRows = 10;

bool ends_lines_as_ascii(const std::string& encoding) {
  try {
    return decode_text("", "\n\n\n\n", encoding).text == "\n\n\n\n";
  } catch (const InputError&) {
    decode_text("", "", encoding);  // Throws for an unknown name.
    return false;
  }
}

/// Where line `number`, from 1, starts.
std::size_t line_start(std::string_view text, std::size_t number) {
  std::size_t start = 0;
  while (--number > 0) start = text.find('\n', start) + 1;
  return start;
}

}  // namespace

LineFeed::LineFeed(std::string name, ReadOptions options)
    : name_(std::move(name)), options_(std::move(options)) {
  if (ends_lines_as_ascii(options_.encoding)) return;
  refuse(
      "{} cannot be read line by line. Send UTF-8, or pipe a file through `iconv -f {} -t utf-8`.",
      quote(options_.encoding), printable(options_.encoding));
}

Document LineFeed::decoded(const std::string& text) const {
  return decode_text(name_, text, options_.encoding);
}

bool LineFeed::is_expected(std::string_view column) const {
  // A unit may follow a name, or stand in a line below it.
  const auto fits = [&](std::string_view name) {
    return name.starts_with(column) || column.starts_with(name);
  };
  return !column.empty() &&
         (std::ranges::any_of(options_.wanted, fits) ||
          std::ranges::any_of(options_.long_columns, fits) ||
          (options_.learnt && std::ranges::any_of(options_.learnt->long_columns, fits)));
}

bool LineFeed::is_marked_as_comment(std::string_view line) const {
  // A failed sensor's "#N/A" may start a row.
  const bool is_row = starts_with_signal_ && line.size() > 1 && is_letter(line[1]) &&
                      static_cast<std::size_t>(std::ranges::count(line, delimiter_)) + 1 == width_;
  return is_comment(line) && !is_row;
}

bool LineFeed::names_columns(std::string_view line) const {
  const std::string text = decoded(std::string(line)).text;
  Record record;
  RecordReader(text, delimiter_).next(record);
  if (std::ranges::any_of(record.fields, could_be_time)) return false;
  const auto known = std::ranges::count_if(
      record.fields, [&](const auto& field) { return is_expected(field) || is_time_name(field); });
  return known >= (record.fields.size() == width_ ? 1 : 2);
}

std::string LineFeed::find_header() {
  const Document file = decoded(header_);
  Layout layout;
  try {
    layout = find_layout(file, options_.wanted);
  } catch (const InputError&) {
    if (header_lines_ >= kMostHeaderLines) throw;
    return "";
  }
  // A title may look like a table of its own.
  const bool is_ours =
      std::ranges::any_of(layout.names, [&](const auto& name) { return is_expected(name); });
  if (!is_ours && header_lines_ < kMostHeaderLines) return "";
  const std::size_t first_row = layout.first_rows[0].line;
  std::string rows = header_.substr(line_start(header_, first_row));
  header_.resize(header_.size() - rows.size());
  header_lines_ = first_row - 1;
  has_header_ = true;
  delimiter_ = layout.delimiter;
  width_ = layout.header.fields.size();
  starts_with_signal_ = is_listed(options_.wanted, layout.names[0]);
  title_lines_ = layout.header.line - 1;
  return rows;
}

SampleBatch LineFeed::add(std::string_view line, std::optional<std::int64_t> next_time) {
  ++lines_;
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  std::string rows = std::string(line) + '\n';
  if (options_.feed) options_.feed->next_time = next_time;
  is_json_ = is_json_ || (header_.find_first_not_of(" \t\n") == kNowhere &&
                          JsonFormat().recognises({.bytes = rows}));
  if (is_json_) {
    header_.clear();
    header_lines_ = 0;
    return without_padding(line).empty() ? SampleBatch{} : read_rows(rows);
  }
  if (has_header_) {
    const std::size_t indent = line.find_first_not_of(" \t,;|");
    if (indent == std::string_view::npos) return {};
    if (is_marked_as_comment(line) || line.substr(indent).starts_with("//")) return {};
    if (header_.starts_with(rows) || header_.find('\n' + rows) != std::string::npos) return {};
    if (!is_digit(line[0]) && names_columns(line)) {
      header_.clear();
      header_lines_ = failures_ = 0;
      has_header_ = proven_ = false;
    }
  }
  if (!has_header_) {
    header_ += rows;
    ++header_lines_;
    hopeless_ = true;
    rows = find_header();
    hopeless_ = false;
  }
  return rows.empty() ? SampleBatch{} : read_first_rows(std::move(rows));
}

SampleBatch LineFeed::add_unfinished(std::string_view line,
                                     std::optional<std::int64_t> next_time) const {
  // Nothing may be learnt from half a number.
  LineFeed trial = *this;
  std::optional<FeedNumbers> numbers;
  if (auto& feed = trial.options_.feed; feed && feed->numbers != nullptr)
    feed->numbers = &numbers.emplace(*feed->numbers);
  try {
    return trial.add(line, next_time);
  } catch (const InputError&) {
    return {};
  }
}

SampleBatch LineFeed::read_first_rows(std::string rows) {
  for (; std::ranges::count(rows, '\n') > 1; rows.erase(0, rows.find('\n') + 1)) {
    try {
      return read_rows(rows);
    } catch (const InputError& error) {
      if (hopeless_) throw;
      faults_.emplace_back(error.what());
    }
  }
  return read_rows(rows);
}

SampleBatch LineFeed::read_below_header(const std::string& rows) const {
  if (is_json_) return read_samples(JsonFormat().read({name_, rows}, options_.format()), options_);
  try {
    return read_samples(decoded(header_ + rows), options_);
  } catch (const InputError&) {
    if (title_lines_ == 0) throw;
  }
  // Numbers in the titles may outweigh a single row. Blank lines keep the numbering.
  const std::string names = header_.substr(line_start(header_, title_lines_ + 1));
  return read_samples(decoded(std::string(title_lines_, '\n') + names + rows), options_);
}

SampleBatch LineFeed::read_rows(const std::string& rows) {
  const std::size_t above = lines_ - static_cast<std::size_t>(std::ranges::count(rows, '\n'));
  const auto in_feed = [&](std::string_view message) {
    return renumber_lines(message, [&](std::size_t number) {
      return fmt::format("line {}",
                         number > header_lines_ ? above + number - header_lines_ : number);
    });
  };
  try {
    SampleBatch batch = read_below_header(rows);
    for (std::string& note : batch.notes) note = in_feed(note);
    proven_ = true;
    return batch;
  } catch (const NoRows&) {
    refuse("{}, line {}, is no row of data: {}.", name_, above + 1,
           quote(printable(rows.substr(0, rows.find('\n')), 60)));
  } catch (const InputError& error) {
    hopeless_ = !proven_ && ++failures_ == kMostBadFirstRows;
    throw InputError(in_feed(error.what()));
  }
}

void LineFeed::finish() const {
  if (has_header_ || header_.find_first_not_of(" \t\n") == std::string::npos) return;
  try {
    read_samples(decoded(header_), options_);
  } catch (const NoRows&) {
    return;
  }
}

}  // namespace mscred
