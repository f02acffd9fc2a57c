#include <yaml-cpp/yaml.h>

#include <sstream>

#include "core/ascii.h"
#include "core/refuse.h"
#include "formats/cells.h"
#include "formats/input_files.h"
#include "objects/files.h"
#include "objects/labels/annotations.h"

namespace mscred::objects {

namespace fs = std::filesystem;

namespace {

std::vector<std::string> filled_lines(const fs::path& file) {
  std::vector<std::string> lines;
  std::istringstream text(file_text(file));
  for (std::string line; std::getline(text, line);) {
    if (!without_padding(line).empty()) lines.emplace_back(without_padding(line));
  }
  return lines;
}

/// In labels/ for images/, or else beside the image.
fs::path label_file_of(const fs::path& image) {
  std::vector<fs::path> parts(image.begin(), image.end());
  const auto folder = std::ranges::find(parts.rbegin(), parts.rend(), fs::path("images"));
  if (folder != parts.rend()) *folder = "labels";
  fs::path apart;
  for (const fs::path& part : parts) apart /= part;
  const fs::path beside = fs::path(image).replace_extension(".txt");
  return fs::exists(apart.replace_extension(".txt")) || !fs::exists(beside) ? apart : beside;
}

void add_folder(const fs::path& root, Annotations& into) {
  const std::vector<fs::path> files = files_below(root);
  std::vector<fs::path> images = images_among(files, root);
  const auto is_elsewhere = [&](const fs::path& image) {
    return !is_listed(image.lexically_relative(root), "images");
  };
  if (!std::ranges::all_of(images, is_elsewhere)) std::erase_if(images, is_elsewhere);
  for (const fs::path& image : images)
    into.images.push_back(
        {.image = image, .part = part_named_in(image.parent_path().lexically_relative(root))});
  for (const fs::path& file : files) {
    if (into.classes.empty() && is_one_of(file.filename().native(), "|classes.txt|obj.names|"))
      into.classes = filled_lines(file);
  }
}

/// Its data.yaml, or else its only YAML file, or else the folder itself.
fs::path description_in(const fs::path& folder) {
  if (fs::exists(folder / "data.yaml")) return folder / "data.yaml";
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (is_one_of(extension_of(file), "|.yaml|.yml|") && !is_litter(file.filename()))
      files.push_back(file);
  }
  if (files.size() > 1)
    refuse("{} holds several YAML files. Name the one that describes the data.", shown(folder));
  return files.empty() ? folder : files[0];
}

/// Lists often start with the folders of another machine, or of the tool that wrote them.
fs::path listed_image(const fs::path& folder, const fs::path& line) {
  fs::path ending = line;
  for (const fs::path& part : line) {
    if (fs::exists(folder / ending)) return folder / ending;
    ending = ending.lexically_relative(part);
  }
  return folder / line;
}

/// A folder of images, or a text file that lists them.
void add_part(const fs::path& file, const fs::path& base, const std::string& entry, Part part,
              Annotations& into) {
  // Roboflow writes ../train/images for the folder beside the file.
  const fs::path folder = file.parent_path();
  const std::array places{folder / base / entry, folder / entry,
                          folder / entry.substr(entry.starts_with("../") ? 3 : 0)};
  const auto* const found =
      std::ranges::find_if(places, [](const fs::path& place) { return fs::exists(place); });
  if (found == places.end() && part == Part::test) return;
  if (found == places.end())
    refuse("{} names {}, which does not exist.", shown(file), shown(places[0]));
  const auto listed = [&](const std::string& line) {
    return listed_image(found->parent_path(), line);
  };
  for (const fs::path& image :
       fs::is_directory(*found) ? list_images({*found}) : mapped(filled_lines(*found), listed))
    into.images.push_back({.image = image.lexically_normal(), .part = part});
}

/// Returns whether the labels have keypoints.
bool add_described(const fs::path& file, Annotations& into) {
  try {
    const YAML::Node yaml = YAML::Load(file_text(file));
    const auto has = [&](const char* key) { return yaml[key] && !yaml[key].IsNull(); };
    for (size_t label = 0; has("names") && label < yaml["names"].size(); ++label) {
      if (!yaml["names"][label]) refuse("{} has no name for class {}.", shown(file), label);
      into.classes.push_back(yaml["names"][label].as<std::string>());
    }
    const fs::path base = has("path") ? yaml["path"].as<std::string>() : "";
    for (const char* key : {"train", "val", "valid", "validation", "test"}) {
      if (!has(key)) continue;
      const YAML::Node entries = yaml[key];
      for (const std::string& entry : entries.IsScalar() ? std::vector{entries.Scalar()}
                                                         : entries.as<std::vector<std::string>>())
        add_part(file, base, entry, part_named_in(key).value_or(Part::train), into);
    }
    if (into.images.empty()) add_folder(file.parent_path(), into);
    return has("kpt_shape");
  } catch (const YAML::Exception& error) {
    refuse("{}, line {}: {}.", shown(file), std::max(error.mark.line, 0) + 1, printable(error.msg));
  }
}

void note_labels_without_images(Annotations& annotations) {
  std::set<fs::path> folders;
  std::set<fs::path> used;
  for (const AnnotatedImage& image : annotations.images) {
    used.insert(image.label_file);
    if (is_listed(image.label_file, "labels") && fs::exists(image.label_file))
      folders.insert(image.label_file.parent_path());
  }
  for (const fs::path& folder : folders) {
    for (const fs::path& file : files_below(folder)) {
      if (extension_of(file) == ".txt" && file.filename() != "classes.txt" &&
          used.insert(file).second)
        annotations.problems.add(Problem::missing_image, "for " + shown(file));
    }
  }
}

}  // namespace

Annotations read_yolo_layout(fs::path path) {
  if (std::error_code error; !fs::exists(path, error)) refuse("{} does not exist.", shown(path));
  if (!path.has_filename()) path = path.parent_path();
  if (!path.has_parent_path()) path = "." / path;
  if (path.filename() == "labels") path = path.parent_path();
  if (fs::is_directory(path)) path = description_in(path);
  Annotations annotations;
  bool has_keypoints = false;
  if (fs::is_directory(path)) {
    add_folder(path, annotations);
  } else if (is_one_of(extension_of(path), "|.yaml|.yml|")) {
    has_keypoints = add_described(path, annotations);
  } else {
    refuse(
        "{} is not a folder or a data.yaml. mscred objects convert makes those from other labels.",
        shown(path));
  }

  std::vector<std::string>& classes = annotations.classes;
  if (classes.size() > kMostClasses ||
      std::set(classes.begin(), classes.end()).size() < classes.size())
    refuse("{} must name at most {} classes, and each once.", shown(path), kMostClasses);
  const size_t most_classes = classes.empty() ? kMostClasses : classes.size();
  size_t label_files = 0;
  for (AnnotatedImage& image : annotations.images) {
    image.label_file = label_file_of(image.image);
    image.width = image.height = 1;
    if (!fs::exists(image.label_file)) {
      annotations.problems.add(Problem::no_label_file, shown(image.image));
      continue;
    }
    ++label_files;
    image.boxes = read_yolo_lines(image.label_file, most_classes, has_keypoints);
    for (const Annotation& box : image.boxes) {
      while (classes.size() <= box.label) classes.push_back(std::to_string(classes.size()));
    }
  }
  if (label_files == 0) {
    refuse(
        "{} has no labels in the YOLO layout, such as {}. For COCO or a table, give the files of "
        "labels themselves to mscred objects convert.",
        shown(path), shown(annotations.images[0].label_file));
  }
  note_labels_without_images(annotations);
  return annotations;
}

}  // namespace mscred::objects
