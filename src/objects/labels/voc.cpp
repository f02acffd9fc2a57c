#include <pugixml.hpp>

#include "core/refuse.h"
#include "formats/document.h"
#include "objects/files.h"
#include "objects/labels/annotations.h"

namespace mscred::objects {

void read_voc(const std::filesystem::path& file, Annotations& into) {
  const std::string bytes = file_bytes(file);
  // Places are asked for in order, so the lines are counted once.
  auto line_at = [&bytes, line = std::ptrdiff_t{1},
                  counted_to = bytes.begin()](std::ptrdiff_t offset) mutable {
    const auto end = std::max(
        counted_to, bytes.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(bytes)));
    line += std::count(std::exchange(counted_to, end), end, '\n');
    return fmt::format("line {}", line);
  };
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (!parsed) refuse("{}, {}: {}.", shown(file), line_at(parsed.offset), parsed.description());
  const pugi::xml_node root = document.child("annotation");
  if (!root) refuse("{} is not in Pascal VOC's format: it has no <annotation>.", shown(file));

  // Files get renamed in pairs, which leaves <filename> behind.
  const std::filesystem::path named = root.child_value("filename");
  AnnotatedImage image{.image = (named.parent_path() / file.stem())
                                    .concat(is_image(named) ? named.extension().native() : ""),
                       .label_file = file,
                       .width = root.child("size").child("width").text().as_double(),
                       .height = root.child("size").child("height").text().as_double(),
                       .other_name = named};
  for (const pugi::xml_node object : root.children("object")) {
    const std::string line = line_at(object.offset_debug());
    const std::string place = shown(file) + ", " + line;
    const std::string name = object.child_value("name");
    const pugi::xml_node corners = object.child("bndbox");
    std::vector<double> points;
    for (const pugi::xpath_node& value : object.select_nodes("polygon//*[not(*)]"))
      if (!corners) points.push_back(coordinate_in(value.node().child_value(), place));
    if (name.empty() || (!corners && points.size() < 2))
      refuse("{}: an <object> needs a <name>, and a <bndbox> or a <polygon>.", place);
    const auto edge = [&](const char* tag) {
      return coordinate_in(corners.child_value(tag), place + ", " + tag);
    };
    image.boxes.push_back({into.class_named(name),
                           points.empty()
                               ? Box{edge("xmin"), edge("ymin"), edge("xmax"), edge("ymax")}
                               : box_around(points),
                           line});
  }
  into.images.push_back(std::move(image));
}

}  // namespace mscred::objects
