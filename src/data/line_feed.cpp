#include "data/line_feed.h"

#include "core/text.h"
#include "data/layout.h"
#include "data/refuse.h"

namespace mscred {
namespace {

constexpr std::size_t kMostHeaderLines = 100;

bool ends_lines_as_ascii(const std::string& encoding) {
  try {
    return decode_text("", "\n\n\n\n", encoding).text == "\n\n\n\n";
  } catch (const InputError&) {
    decode_text("", "", encoding);  // Throws for an unknown name.
    return false;
  }
}

}  // namespace

LineFeed::LineFeed(std::string name, ReadOptions options)
    : name_(std::move(name)), options_(std::move(options)) {
  if (ends_lines_as_ascii(options_.encoding)) return;
  refuse(
      "{} cannot be read line by line. Send UTF-8, or pipe a file through `iconv -f {} -t utf-8`.",
      quote(options_.encoding), printable(options_.encoding));
}

bool LineFeed::find_header() {
  const TextFile file = decode_text(name_, header_, options_.encoding);
  try {
    const Layout layout = find_layout(file);
    // A title may look like a row of a table that has no header.
    return !layout.header.fields.empty() || layout.names.size() >= options_.wanted.size();
  } catch (const InputError&) {
    if (lines_ >= kMostHeaderLines) throw;
    return false;
  }
}

Batch LineFeed::add(std::string_view line, std::optional<std::int64_t> next_time) {
  ++lines_;
  if (!has_header_) {
    const std::size_t above = header_.size();
    header_.append(line) += '\n';
    has_header_ = find_header();
    if (!has_header_) return {};
    header_.resize(above);
    header_lines_ = lines_ - 1;
  }
  if (line.find_first_not_of(" \t") == std::string_view::npos || is_comment(line)) return {};
  const std::string row = std::string(line) + '\n';
  // A log that is rotated starts with its header again.
  if (header_.starts_with(row) || header_.find('\n' + row) != std::string::npos) return {};
  const auto in_feed = [&](std::string_view message) {
    return renumber_lines(message, [&](std::size_t number) {
      return fmt::format("line {}", number > header_lines_ ? lines_ : number);
    });
  };
  options_.feed = FeedContext{.next_time = next_time};
  try {
    Batch batch = read_batch(decode_text(name_, header_ + row, options_.encoding), options_);
    for (std::string& note : batch.notes) note = in_feed(note);
    started_ = true;
    return batch;
  } catch (const NoRows&) {
    refuse("{}, line {}, is no row of data: {}.", name_, lines_, quote(printable(line, 60)));
  } catch (const InputError& error) {
    throw InputError(in_feed(error.what()));
  }
}

void LineFeed::finish() const {
  if (has_header_ || header_.find_first_not_of(" \t\n") == std::string::npos) return;
  try {
    read_batch(decode_text(name_, header_, options_.encoding), options_);
  } catch (const NoRows&) {
    return;
  }
}

}  // namespace mscred
