#include "objects/labels/annotations.h"

#include <cmath>

#include "core/ascii.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/cells.h"

namespace mscred::objects {

std::optional<Part> part_named_in(const std::filesystem::path& path) {
  std::optional<Part> part;
  for (std::string_view rest = path.native(); !rest.empty();
       take_while(rest, std::not_fn(is_letter))) {
    const std::string_view word = take_while(rest, is_letter);
    if (is_one_of(word, "|train|training|trainval|")) part = Part::train;
    if (is_one_of(word, "|val|valid|validation|")) part = Part::val;
    if (is_one_of(word, "|test|testing|")) part = Part::test;
  }
  return part;
}

size_t Annotations::class_named(const std::string& name) {
  const size_t label = place_in(classes, name);
  if (label == kMostClasses)
    refuse("the labels have over {} classes, such as {}.", kMostClasses, quote(name));
  if (label == classes.size()) classes.push_back(name);
  return label;
}

Box box_around(std::span<const double> points) {
  Box box = Box::around(points[0], points[1], 0, 0);
  for (size_t i = 2; i + 1 < points.size(); i += 2)
    box = box.hull(Box::around(points[i], points[i + 1], 0, 0));
  return box;
}

double coordinate_in(std::string_view text, const std::string& place) {
  const std::optional<double> number = number_in<double>(without_padding(text));
  if (!number || !std::isfinite(*number)) refuse("{}: {} is not a number.", place, quote(text));
  return *number;
}

}  // namespace mscred::objects
