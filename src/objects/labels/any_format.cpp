#include <map>
#include <tuple>

#include "core/ascii.h"
#include "core/needs_option.h"
#include "core/refuse.h"
#include "objects/files.h"
#include "objects/labels/annotations.h"

namespace mscred::objects {

namespace fs = std::filesystem;

namespace {

fs::path with_slashes(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name;
}

/// How many parts of two paths are the same, from the end.
std::ptrdiff_t shared_ending(const fs::path& file, const fs::path& name) {
  const std::reverse_iterator last(file.end());
  return std::distance(
      last, std::mismatch(last, std::reverse_iterator(file.begin()),
                          std::reverse_iterator(name.end()), std::reverse_iterator(name.begin()))
                .first);
}

/// Finds images by name, as labels often hold paths from another machine.
class ImageIndex {
 public:
  explicit ImageIndex(fs::path root) : root_(std::move(root)) {
    for (const fs::path& file : files_below(root_)) {
      if (is_image(file)) by_stem_.emplace(lower_case(file.stem().native()), file);
    }
  }

  std::optional<Part> part_of(const fs::path& image) const {
    return part_named_in(image.parent_path().lexically_relative(root_));
  }

  /// The one whose path ends most like the name; of those, the one in the same part, then the one
  /// beside its labels, and then the least deep. Empty if there is none.
  fs::path find(const fs::path& named, const AnnotatedImage& labels) const {
    const auto rank = [&](const fs::path& file) {
      return std::tuple(shared_ending(file, named), labels.part && part_of(file) == labels.part,
                        file.parent_path() == labels.label_file.parent_path(),
                        -std::distance(file.begin(), file.end()));
    };
    fs::path best;
    fs::path rival;
    const auto [first, end] = by_stem_.equal_range(
        lower_case((is_image(named) ? named.stem() : named.filename()).native()));
    for (const auto& [stem, file] : std::ranges::subrange(first, end)) {
      if (best.empty() || rank(file) > rank(best)) {
        best = file;
        rival.clear();
      } else if (rank(file) == rank(best)) {
        rival = file;
      }
    }
    if (!rival.empty()) {
      refuse("{} names {}, which could be {} or {}. Name the right folder with `images`.",
             shown(labels.label_file), quote(named.native()), shown(best), shown(rival));
    }
    return best;
  }

 private:
  fs::path root_;
  std::multimap<std::string, fs::path> by_stem_;
};

/// The folder of the labels, or the one above a folder that is only for them.
fs::path folder_near(const fs::path& labels) {
  const fs::path folder =
      (fs::is_directory(labels) ? fs::absolute(labels) / "" : fs::absolute(labels))
          .lexically_normal()
          .parent_path();
  const bool is_apart =
      is_one_of(folder.filename().native(), "|annotations|annotation|labels|xml|xmls|");
  return fs::proximate(is_apart ? folder.parent_path() : folder);
}

std::vector<fs::path> voc_files(const fs::path& folder) {
  std::vector<fs::path> files = files_below(folder);
  // GDAL leaves its own beside images.
  std::erase_if(files, [](const fs::path& file) {
    return extension_of(file) != ".xml" || file.native().ends_with(".aux.xml");
  });
  return files;
}

bool is_yolo(const fs::path& path) {
  if (!fs::is_directory(path)) return is_one_of(extension_of(path), "|.yaml|.yml|");
  return fs::exists(path / "data.yaml") || voc_files(path).empty();
}

/// As an absolute path.
fs::path common_start(const std::vector<fs::path>& paths) {
  fs::path start = fs::absolute(paths[0]).lexically_normal();
  for (const fs::path& path : paths) {
    while (*fs::absolute(path).lexically_normal().lexically_relative(start).begin() == "..")
      start = start.parent_path();
  }
  return start;
}

void refuse_fractions(const fs::path& path, std::span<const AnnotatedImage> images) {
  double farthest = 0;
  for (const AnnotatedImage& image : images) {
    for (const Annotation& one : image.boxes) farthest = std::max(farthest, one.box.right);
  }
  // With room for boxes that leave the frame.
  if (farthest > 0 && farthest < 2)
    refuse(
        "{} has no box that ends beyond the first two pixels. Its edges must be in pixels, and not "
        "in fractions.",
        shown(path));
}

/// The names of folders and files below `base` tell the parts.
void add_labels(const fs::path& path, const fs::path& base, const ImageIndex& index,
                Annotations& into) {
  const size_t first = into.images.size();
  if (fs::is_directory(path)) {
    for (const fs::path& file : voc_files(path)) read_voc(file, into);
  } else if (extension_of(path) == ".json") {
    read_coco(path, into);
  } else if (extension_of(path) == ".xml") {
    read_voc(path, into);
  } else {
    without_options([&] { read_corners(path, into); });
  }
  const std::span images = std::span(into.images).subspan(first);
  refuse_fractions(path, images);
  std::vector<fs::path> found;
  std::vector<std::ptrdiff_t> likenesses;
  for (AnnotatedImage& image : images) {
    // A VOC file is named after its image, and the others after their part.
    const fs::path named =
        extension_of(image.label_file) == ".xml" ? image.label_file.parent_path() : path;
    image.part = part_named_in(fs::absolute(named).lexically_normal().lexically_relative(base));
    image.image = with_slashes(image.image);
    found.push_back(index.find(image.image, image));
    if (found.back().empty() && !image.other_name.empty()) {
      image.image = with_slashes(image.other_name);
      found.back() = index.find(image.image, image);
    }
    if (!found.back().empty()) likenesses.push_back(shared_ending(found.back(), image.image));
  }
  // A file that is less like its name than the others are is another image, or a mask.
  std::ranges::sort(likenesses);
  const std::ptrdiff_t usual = likenesses.empty() ? 0 : likenesses[likenesses.size() / 2];
  for (size_t i = 0; i < images.size(); ++i) {
    AnnotatedImage& image = images[i];
    const auto parts =
        is_image(image.image) ? std::distance(image.image.begin(), image.image.end()) : 0;
    if (shared_ending(found[i], image.image) < std::min(usual, parts)) found[i].clear();
    if (found[i].empty())
      into.problems.add(Problem::missing_image, fmt::format("{}, named in {}", shown(image.image),
                                                            shown(image.label_file)));
    image.image = found[i];
    if (!image.part && !found[i].empty()) image.part = index.part_of(found[i]);
  }
  std::erase_if(into.images, [](const AnnotatedImage& image) { return image.image.empty(); });
}

}  // namespace

Annotations read_annotations(const std::vector<fs::path>& paths, const fs::path& images) {
  for (const fs::path& path : paths) {
    if (std::error_code error; !fs::exists(path, error)) refuse("{} does not exist.", shown(path));
  }
  const fs::path base = common_start(paths);
  std::map<fs::path, ImageIndex> indexes;
  Annotations annotations;
  for (const fs::path& path : paths) {
    if (is_yolo(path)) {
      if (paths.size() > 1 || !images.empty())
        refuse("{} is in the YOLO layout, so give it alone: it says where its images are.",
               shown(path));
      return read_yolo_layout(path);
    }
    const fs::path root = images.empty() ? folder_near(path) : images;
    const size_t before = annotations.images.size();
    add_labels(path, base, indexes.try_emplace(root, root).first->second, annotations);
    if (annotations.images.size() == before)
      refuse("no image that {} names is in or below {}. Name their folder with `images`.",
             shown(path), shown(root));
  }
  return annotations;
}

}  // namespace mscred::objects
