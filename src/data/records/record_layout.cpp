#include "data/records/record_layout.h"

#include <optional>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/table/column_names.h"
#include "data/table/units.h"

namespace mscred {
namespace {

// Enough to see what each column holds, and few enough not to slow a stream's batches.
constexpr std::size_t kSampledRecords = 12;

/// The first line as the names, if the next has as many fields.
std::optional<Layout> layout_of_words(const Document& file) {
  std::optional<char> best;
  std::size_t widest = 0;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    RecordReader reader(file, delimiter);
    Record header;
    Record row;
    if (!reader.next(header) || !reader.next(row)) continue;
    if (row.fields.size() != header.fields.size() || header.fields.size() <= widest) continue;
    best = delimiter;
    widest = header.fields.size();
  }
  if (!best) return std::nullopt;
  return layout_below_first_line(file, *best, kSampledRecords);
}

bool holds_a_number(const Record& record) {
  return std::ranges::any_of(record.fields, is_number);
}

/// A record with gaps or a fault looks like a line of units, and losing it would shift every
/// later prediction.
bool could_be_record(const Record& line, const Layout& layout) {
  if (line.fields.size() != layout.names.size() || is_rule(line)) return false;
  std::size_t units = 0;
  std::size_t other_words = 0;
  std::size_t categories = 0;
  for (std::size_t i = 0; i < layout.contents.size(); ++i) {
    const std::string& field = line.fields[i];
    // 1 is the unit of a ratio.
    if (is_number(field) && field != "1") return true;
    if (!parse_cell(field).is_text()) continue;
    if (layout.contents[i] != Content::numbers) {
      ++categories;
    } else {
      ++(looks_like_unit(field) ? units : other_words);
    }
  }
  return units == 0 && (holds_a_number(line) || (other_words < 2 && categories > 0));
}

void take_back_records(Layout& layout) {
  const auto first = std::ranges::find_if(
      layout.labels, [&](const Record& line) { return could_be_record(line, layout); });
  if (first == layout.labels.end()) return;
  layout.first_rows = {*first};
  layout.labels.erase(first, layout.labels.end());
  if (!layout.labels.empty()) return;
  std::erase_if(layout.notes,
                [](const std::string& note) { return note.find(" of units ") != kNowhere; });
}

bool has_names(const Layout& layout, std::span<const std::string> wanted) {
  std::set<std::string> names;
  for (const std::string& name : layout.names) names.insert(lower_case(name));
  return std::ranges::all_of(
      wanted, [&](const std::string& name) { return names.contains(lower_case(name)); });
}

Layout likeliest_layout(const Document& file, std::span<const std::string> wanted) {
  const std::optional<Layout> plain = layout_of_words(file);
  // A first line of distinct words above a record of its width needs no search.
  const auto is_named = [](const std::string& name) { return !name.empty() && !is_comment(name); };
  const bool plausible = plain && plain->names.size() > 1 && plain->notes.empty() &&
                         !holds_a_number(plain->header) && has_names(*plain, wanted) &&
                         std::all_of(plain->names.begin() + 1, plain->names.end(), is_named);
  if (plausible && holds_a_number(plain->first_rows[0]) &&
      could_be_record(plain->first_rows[0], *plain))
    return *plain;
  try {
    Layout layout = find_layout(file, wanted);
    if (plausible && !is_listed(layout.contents, Content::numbers)) return *plain;
    take_back_records(layout);
    return layout;
  } catch (const InputError&) {
    if (!plain || holds_a_number(plain->header) || holds_a_number(plain->first_rows[0])) throw;
    return *plain;
  }
}

}  // namespace

Layout find_record_layout(const Document& file, std::span<const std::string> wanted) {
  if (file.is_plain) return find_layout(file);
  Layout layout = likeliest_layout(file, wanted);
  // A category may be any word, even "total".
  std::ranges::replace(layout.contents, Content::nothing, Content::text);
  return layout;
}

std::vector<std::size_t> places_of(const Layout& layout, std::span<const std::string> names,
                                   const std::string& file, std::string_view need) {
  const NameMatcher matcher(layout.names, file);
  const std::set<std::string_view> taken(names.begin(), names.end());
  return mapped(names, [&](const std::string& name) {
    const std::optional<std::size_t> place = matcher.find(name, taken);
    if (!place) {
      refuse("{} has no column {}, which {}. The closest is {}.", file, quote(name), need,
             quote(closest_name(name, layout.names)));
    }
    return *place;
  });
}

}  // namespace mscred
