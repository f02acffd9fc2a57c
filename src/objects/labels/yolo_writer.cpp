#include "objects/labels/yolo_writer.h"

#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <fstream>

#include "core/refuse.h"
#include "objects/files.h"

namespace mscred::objects {

namespace fs = std::filesystem;

namespace {

void write_text(const fs::path& file, const std::string& text) {
  if (!(std::ofstream(file) << text << std::flush))
    throw fs::filesystem_error("", std::error_code(errno, std::generic_category()));
}

void fill_layout(const Dataset& dataset, const fs::path& folder) {
  const bool has_parts = dataset.part(Part::train).size() < dataset.images.size();
  YAML::Node yaml;
  DistinctStems stem_of;
  for (const LabelledImage& image : dataset.images) {
    const char* part = kPartNames.at(static_cast<size_t>(image.part));
    const std::string below = has_parts ? fmt::format("/{}", part) : "";
    yaml[part] = "images" + below;
    const fs::path images = folder / ("images" + below);
    const fs::path labels = folder / ("labels" + below);
    fs::create_directories(images);
    fs::create_directories(labels);
    const std::string stem = stem_of(image.path);
    fs::copy_file(image.path, images / (stem + image.path.extension().native()));
    std::string lines;
    for (const auto& [label, box, confidence] : image.objects)
      lines += fmt::format("{} {:.8f} {:.8f} {:.8f} {:.8f}\n", label, box.centre_x(),
                           box.centre_y(), box.width(), box.height());
    write_text(labels / (stem + ".txt"), lines);
  }
  yaml["names"] = dataset.classes;
  write_text(folder / "data.yaml", YAML::Dump(yaml) + "\n");
}

}  // namespace

void require_free_folder(const fs::path& folder) {
  if (std::error_code error;
      fs::exists(folder, error) && !(fs::is_directory(folder) && fs::is_empty(folder, error)))
    refuse("{} exists already, and is not an empty folder. Choose another, or delete it.",
           shown(folder));
}

void write_yolo_layout(const Dataset& dataset, const fs::path& folder) {
  const fs::path target = (fs::weakly_canonical(fs::absolute(folder)) / "").parent_path();
  const fs::path partial =
      target.parent_path() / fmt::format(".{}.{}", target.filename().native(), getpid());
  try {
    fill_layout(dataset, partial);
    fs::rename(partial, target);
  } catch (const fs::filesystem_error& error) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw Error(fmt::format("cannot write {}: {}.", shown(folder), error.code().message()));
  }
}

}  // namespace mscred::objects
