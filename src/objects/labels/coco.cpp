#include <map>

#include "core/refuse.h"
#include "formats/json/json.h"
#include "objects/files.h"
#include "objects/labels/annotations.h"

namespace mscred::objects {
namespace {

/// Tools write them as numbers or as text.
std::string id_text(const nlohmann::json& id) {
  return id.is_string() ? id.get<std::string>() : std::to_string(id.get<std::int64_t>());
}

Box coco_box(const nlohmann::json& annotation) {
  if (annotation.contains("bbox") && !annotation["bbox"].empty()) {
    const auto [x, y, width, height] = annotation["bbox"].get<std::array<double, 4>>();
    return {x, y, x + width, y + height};
  }
  std::vector<double> points;
  if (annotation.contains("segmentation") && annotation["segmentation"].is_array()) {
    for (const nlohmann::json& polygon : annotation["segmentation"])
      std::ranges::copy(polygon.get<std::vector<double>>(), std::back_inserter(points));
  }
  if (points.size() < 2) throw InputError("it has neither a bbox nor a polygon");
  return box_around(points);
}

size_t listed_under(const std::map<std::string, size_t>& places, const nlohmann::json& annotation,
                    const char* key) {
  const std::string id = id_text(annotation.at(key));
  if (!places.contains(id)) refuse("its {} {} is not listed", key, quote(id));
  return places.at(id);
}

}  // namespace

void read_coco(const std::filesystem::path& file, Annotations& into) {
  const std::string text = file_text(file);
  std::string place;
  const auto fail = [&](std::string_view fault) {
    if (fault.starts_with("[json.")) fault.remove_prefix(fault.find(' ') + 1);
    refuse("{}{} is not in COCO's format: {}.", shown(file), place, printable(fault));
  };
  try {
    const nlohmann::json coco = nlohmann::json::parse(text);
    const auto for_each = [&](const char* list, const char* noun, const auto& visit) {
      place.clear();
      size_t number = 0;
      for (const nlohmann::json& entry : coco.at(list)) {
        place = fmt::format(", {} {},", noun, ++number);
        visit(entry);
      }
    };
    const auto add_id = [](std::map<std::string, size_t>& places, const nlohmann::json& entry,
                           size_t index) {
      if (!places.emplace(id_text(entry.at("id")), index).second)
        throw InputError("an earlier one has the same id");
    };
    std::map<std::string, size_t> labels;
    std::map<std::string, size_t> images;
    for_each("categories", "category", [&](const nlohmann::json& entry) {
      add_id(labels, entry, into.class_named(id_text(entry.at("name"))));
    });
    for_each("images", "image", [&](const nlohmann::json& entry) {
      add_id(images, entry, into.images.size());
      const auto size = [&](const char* key) {
        return entry.contains(key) && entry[key].is_number() ? entry[key].get<double>() : 0;
      };
      into.images.push_back(
          {entry.at("file_name").get<std::string>(), file, {}, size("width"), size("height")});
    });
    for_each("annotations", "annotation", [&](const nlohmann::json& entry) {
      AnnotatedImage& image = into.images[listed_under(images, entry, "image_id")];
      const std::string own_place = place.substr(2, place.size() - 3);
      if (entry.contains("iscrowd") && (entry["iscrowd"] == 1 || entry["iscrowd"] == true)) {
        into.problems.add(Problem::crowd, shown(file) + ", " + own_place);
      } else {
        image.boxes.push_back(
            {listed_under(labels, entry, "category_id"), coco_box(entry), own_place});
      }
    });
  } catch (const nlohmann::json::exception& error) {
    fail(error.what());
  } catch (const InputError& error) {
    fail(error.what());
  }
}

}  // namespace mscred::objects
