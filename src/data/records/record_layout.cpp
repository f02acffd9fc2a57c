#include "data/records/record_layout.h"

#include <optional>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/table/column_names.h"

namespace mscred {
namespace {

/// The first line as the names, if the next has as many fields.
std::optional<Layout> layout_of_words(const TextFile& file) {
  std::optional<Layout> best;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    Layout layout{.delimiter = delimiter, .first_rows = {{}}};
    RecordReader reader(file.text, delimiter);
    if (!reader.next(layout.header) || !reader.next(layout.first_rows[0])) continue;
    const std::size_t width = layout.header.fields.size();
    if (layout.first_rows[0].fields.size() != width || (best && best->names.size() >= width))
      continue;
    layout.contents.assign(width, Content::text);
    name_columns(layout, file.name);
    best = std::move(layout);
  }
  return best;
}

bool holds_a_number(const Record& record) {
  return std::ranges::any_of(record.fields, [](const std::string& field) {
    return parse_cell(field).kind == CellKind::number;
  });
}

/// A record with gaps or a fault looks like a line of units, and losing it would shift every
/// later prediction.
void take_back_records(Layout& layout) {
  const auto first = std::ranges::find_if(layout.labels, [&](const Record& line) {
    std::size_t units = 0;
    std::size_t categories = 0;
    for (std::size_t i = 0; i < layout.contents.size(); ++i) {
      if (parse_cell(line.field(i)).is_text())
        ++(layout.contents[i] == Content::numbers ? units : categories);
    }
    return line.fields.size() == layout.names.size() &&
           (holds_a_number(line) || (units < 2 && categories > 0));
  });
  if (first == layout.labels.end()) return;
  layout.first_rows = {*first};
  if (first != layout.labels.begin()) return;
  std::erase_if(layout.notes,
                [](const std::string& note) { return note.find(" of units ") != kNowhere; });
}

}  // namespace

Layout find_record_layout(const TextFile& file) {
  if (file.is_plain) return find_layout(file);
  std::optional<Layout> plain = layout_of_words(file);
  // A first line of distinct words above a row of its width needs no search.
  const auto is_named = [](const std::string& name) { return !name.empty() && !is_comment(name); };
  const bool plausible = plain && plain->names.size() > 1 && plain->notes.empty() &&
                         !holds_a_number(plain->header) &&
                         std::all_of(plain->names.begin() + 1, plain->names.end(), is_named);
  if (plausible && holds_a_number(plain->first_rows[0])) return *plain;
  try {
    Layout layout = find_layout(file);
    if (plausible && std::ranges::count(layout.contents, Content::numbers) == 0) return *plain;
    take_back_records(layout);
    return layout;
  } catch (const InputError&) {
    if (!plain || holds_a_number(plain->header) || holds_a_number(plain->first_rows[0])) throw;
    return *plain;
  }
}

std::size_t place_of(const Layout& layout, const std::string& name, const std::string& file,
                     std::string_view need) {
  const auto found = std::ranges::find(layout.names, name);
  if (found == layout.names.end()) {
    refuse("{} has no column {}, which {}. The closest is {}.", file, quote(name), need,
           quote(closest_name(name, layout.names)));
  }
  return static_cast<std::size_t>(found - layout.names.begin());
}

}  // namespace mscred
