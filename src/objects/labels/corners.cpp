#include <cmath>
#include <map>

#include "core/ascii.h"
#include "core/refuse.h"
#include "data/records/record_layout.h"
#include "data/records/record_table.h"
#include "objects/files.h"
#include "objects/labels/annotations.h"

namespace mscred::objects {
namespace {

/// In the order that a table with no header has them.
constexpr std::array<std::string_view, 6> kCornerColumns{
    "|image|filename|file|file_name|image_name|image_id|image_path|path|",
    "|left|xmin|x_min|x1|",
    "|top|ymin|y_min|y1|",
    "|right|xmax|x_max|x2|",
    "|bottom|ymax|y_max|y2|",
    "|class|label|class_name|category|category_name|name|labels|class_id|category_id|"};

RecordColumns corner_columns(const Document& file) {
  const Layout layout = find_record_layout(file, {});
  RecordColumns columns;
  for (size_t i = 0; i < kCornerColumns.size(); ++i) {
    const bool is_class = i + 1 == kCornerColumns.size();
    const auto name = layout.header.fields.empty()
                          ? layout.names.begin() +
                                std::min(std::ssize(layout.names), static_cast<std::ptrdiff_t>(i))
                          : std::ranges::find_if(layout.names, [&](const std::string& one) {
                              return is_one_of(one, kCornerColumns.at(i));
                            });
    if (name != layout.names.end()) {
      (i == 0 || is_class ? columns.texts : columns.numbers).push_back(*name);
    } else if (!is_class) {
      refuse("{} needs the columns image, left, top, right, bottom and class. It has none of {}.",
             file.name, kCornerColumns.at(i));
    }
  }
  return columns;
}

}  // namespace

void read_corners(const std::filesystem::path& file, Annotations& into) {
  const Document document = read_document(file, "");
  const RecordTable table = read_records({&document, 1}, corner_columns(document));
  if (table.texts.size() == 1) into.problems.add(Problem::no_classes, shown(file));
  if (std::ranges::none_of(table.numbers[2].values, [](double right) { return right > 1; }))
    refuse(
        "{} has no box that ends beyond the first pixel. Its edges must be in pixels, and not in "
        "fractions.",
        shown(file));
  std::map<std::string, size_t> images;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string line = fmt::format("line {}", table.lines[row]);
    const std::string& name = table.texts[0].at(row);
    const auto edges =
        mapped(table.numbers, [&](const NumberColumn& column) { return column.values[row]; });
    const auto given =
        std::ranges::count_if(edges, [](double edge) { return std::isfinite(edge); });
    const std::string label = table.texts.size() > 1 ? table.texts[1].at(row) : "object";
    if (name.empty() || (given > 0 && (given < 4 || label.empty())))
      refuse("{}, {}: a box needs an image, four edges and a class.", shown(file), line);
    const auto [entry, is_new] = images.emplace(name, into.images.size());
    if (is_new) into.images.push_back({name, file});
    if (given > 0)
      into.images[entry->second].boxes.push_back(
          {into.class_named(label), {edges[0], edges[1], edges[2], edges[3]}, line});
  }
}

}  // namespace mscred::objects
