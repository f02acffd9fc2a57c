#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "objects/box.h"
#include "objects/labels/problems.h"

namespace mscred::objects {

inline constexpr std::size_t kMostClasses = 2000;

enum class Part : std::uint8_t { train, val, test };
inline constexpr std::array<const char*, 3> kPartNames{"train", "val", "test"};

/// By the last word in a path that names one, as in instances_val2017.json.
std::optional<Part> part_named_in(const std::filesystem::path& path);

struct Annotation {
  std::size_t label = 0;
  Box box;
  std::string place;  ///< in its file: "line 3"
};

struct AnnotatedImage {
  std::filesystem::path image;  ///< as the labels name it, until it is found
  std::filesystem::path label_file;
  std::optional<Part> part;
  /// In the boxes' units: 1 for fractions, and 0 if the labels do not say.
  double width = 0;
  double height = 0;
  std::vector<Annotation> boxes;
  std::filesystem::path other_name;  ///< to look for if there is no `image`
};

/// Labels as their files have them.
struct Annotations {
  std::vector<std::string> classes;
  std::vector<AnnotatedImage> images;
  Problems problems;

  /// Adds the class if it is new.
  std::size_t class_named(const std::string& name);
};

/// Around x, y, x, y..., of which there is at least one pair.
Box box_around(std::span<const double> points);
/// Throws `InputError`, which begins with `place`, unless the text is a finite number.
double coordinate_in(std::string_view text, const std::string& place);

// Each adds one file's labels, and throws `InputError` with the place of a fault.
void read_coco(const std::filesystem::path& file, Annotations& into);
void read_voc(const std::filesystem::path& file, Annotations& into);
void read_corners(const std::filesystem::path& file, Annotations& into);
/// If lines have keypoints, those follow a box, and are left out.
std::vector<Annotation> read_yolo_lines(const std::filesystem::path& file, std::size_t classes,
                                        bool has_keypoints = false);

/// A folder or a data.yaml. Its images are found already.
Annotations read_yolo_layout(std::filesystem::path path);

/// Files or folders in any of these formats. Their images are looked for in and below `images`, or
/// else near them.
Annotations read_annotations(const std::vector<std::filesystem::path>& paths,
                             const std::filesystem::path& images);

}  // namespace mscred::objects
