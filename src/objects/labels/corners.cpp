#include <fmt/ranges.h>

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

using Names = std::vector<std::string>;

/// The earliest of the `aliases` that the table has; empty if none.
std::string column_among(const Layout& layout, const Names& aliases) {
  for (const std::string& alias : aliases) {
    const auto name = std::ranges::find(layout.names, alias, lower_case);
    if (name != layout.names.end()) return *name;
  }
  return "";
}

struct CornerColumns {
  /// The image and perhaps the class; then x, y, x, y..., and perhaps a width and a height.
  RecordColumns columns;
  size_t coordinates = 4;
};

CornerColumns unnamed_columns(const Layout& layout, const std::string& file) {
  const Names& names = layout.names;
  if (names.size() != 5 && names.size() != 6)
    refuse(
        "{} has {} and no header. It needs image, left, top, right, bottom and class, or a line "
        "that names its columns.",
        file, counted(names.size(), "column"));
  CornerColumns found{{.numbers = {names.begin() + 1, names.begin() + 5}, .texts = {names[0]}}};
  if (names.size() == 6) found.columns.texts.push_back(names[5]);
  return found;
}

CornerColumns named_columns(const Layout& layout, const std::string& file) {
  const auto needed = [&](const Names& aliases) {
    std::string name = column_among(layout, aliases);
    if (name.empty())
      refuse("{} needs the columns image, left, top, right, bottom and class. It has none of {}.",
             file, fmt::join(aliases, ", "));
    return name;
  };
  CornerColumns found;
  auto& [numbers, texts, extras] = found.columns;
  texts = {needed({"image", "filename", "file_name", "file", "image_name", "image_path", "path",
                   "image_id"}),
           column_among(layout, {"class", "label", "class_name", "category", "category_name",
                                 "labels", "name", "class_id", "category_id"})};
  std::erase(texts, "");
  numbers = {needed({"left", "xmin", "x_min", "x1"}), needed({"top", "ymin", "y_min", "y1"}),
             needed({"right", "xmax", "x_max", "x2"}), needed({"bottom", "ymax", "y_max", "y2"})};
  const auto add_pair = [&](const Names& first, const Names& second) {
    const Names pair{column_among(layout, first), column_among(layout, second)};
    if (is_listed(pair, "")) return false;
    std::ranges::copy(pair, std::back_inserter(found.columns.numbers));
    return true;
  };
  for (size_t point = 3; add_pair({fmt::format("x{}", point)}, {fmt::format("y{}", point)});
       ++point)
    found.coordinates += 2;
  add_pair({"image_width", "width"}, {"image_height", "height"});
  return found;
}

}  // namespace

void read_corners(const std::filesystem::path& file, Annotations& into) {
  const Document document = read_document(file, "");
  const Layout layout = find_record_layout(document, {});
  const auto [columns, coordinates] =
      (layout.header.fields.empty() ? unnamed_columns : named_columns)(layout, document.name);
  const RecordTable table = read_records({&document, 1}, columns);
  if (table.texts.size() == 1) into.problems.add(Problem::no_classes, shown(file));
  std::map<std::string, size_t> images;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string line = fmt::format("line {}", table.lines[row]);
    const std::string& name = table.texts[0].at(row);
    const auto numbers =
        mapped(table.numbers, [&](const NumberColumn& column) { return column.values[row]; });
    const std::span points = std::span(numbers).first(coordinates);
    const auto given =
        std::ranges::count_if(points, [](double edge) { return std::isfinite(edge); });
    const std::string label = table.texts.size() > 1 ? table.texts[1].at(row) : "object";
    if (name.empty() || (given > 0 && (given < std::ssize(points) || label.empty())))
      refuse("{}, {}: a box needs an image, four edges and a class.", shown(file), line);
    const auto [entry, is_new] = images.emplace(name, into.images.size());
    if (is_new) into.images.push_back({name, file});
    if (given == 0) continue;
    AnnotatedImage& image = into.images[entry->second];
    const Box box =
        points.size() == 4 ? Box{points[0], points[1], points[2], points[3]} : box_around(points);
    image.boxes.push_back({into.class_named(label), box, line});
    // Some tables give the image's size, and others the box's.
    const std::span size = std::span(numbers).subspan(coordinates);
    if (!size.empty() && (size[0] >= box.width() + 2 || size[1] >= box.height() + 2) &&
        size[0] > box.centre_x() && size[1] > box.centre_y())
      std::tie(image.width, image.height) = std::pair(size[0], size[1]);
  }
}

}  // namespace mscred::objects
