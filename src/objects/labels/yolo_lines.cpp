#include <cmath>
#include <sstream>

#include "core/refuse.h"
#include "objects/files.h"
#include "objects/labels/annotations.h"

namespace mscred::objects {

std::vector<Annotation> read_yolo_lines(const std::filesystem::path& file, size_t classes,
                                        bool has_keypoints) {
  std::vector<Annotation> boxes;
  std::istringstream lines(file_text(file));
  size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string own_place = fmt::format("line {}", ++number);
    const std::string place = shown(file) + ", " + own_place;
    std::istringstream words(line);
    std::vector<double> values;
    for (std::string word; words >> word && !word.starts_with('#');)
      values.push_back(coordinate_in(word, place));
    if (values.empty()) continue;
    if (has_keypoints && values.size() > 5) values.resize(5);
    const std::span points = std::span(values).subspan(1);
    if (points.size() < 4 || points.size() % 2 != 0) {
      refuse(
          "{} has {}. A line has a class and then x, y, width and height, or a polygon's points.",
          place, counted(values.size(), "number"));
    }
    if (values[0] < 0 || values[0] >= static_cast<double>(classes) ||
        values[0] != std::floor(values[0]))
      refuse("{}: the class is {}, and must be a whole number from 0 to {}.", place, values[0],
             classes - 1);
    if (std::ranges::all_of(points, [](double value) { return std::abs(value) >= 1; }) &&
        std::ranges::max(points) > 2)
      refuse("{} seems to be in pixels. It must be in fractions of the image, from 0 to 1.", place);
    boxes.push_back({static_cast<size_t>(values[0]),
                     points.size() == 4 ? Box::around(points[0], points[1], points[2], points[3])
                                        : box_around(points),
                     own_place});
  }
  return boxes;
}

}  // namespace mscred::objects
