#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace mscred::objects {

enum class Problem : std::uint8_t {
  missing_image,
  no_label_file,
  other_size,
  in_both_parts,
  empty_box,
  out_of_frame,
  clipped_box,
  repeated_box,
  crowd,
  no_classes
};

struct ProblemKind {
  const char* key;
  const char* text;
};

inline constexpr auto kProblemKinds = std::to_array<ProblemKind>(
    {{"missing_images", "missing images, whose labels are left out"},
     {"unlabelled_images", "images with no file of labels, taken to show no object"},
     {"resized_images",
      "images of another size than their labels say, whose boxes are scaled to fit"},
     {"in_both_parts", "images that are in the training part too, and are kept only there"},
     {"empty_boxes", "empty boxes, left out"},
     {"out_of_frame_boxes", "boxes outside their image, left out"},
     {"clipped_boxes", "boxes partly outside their image, cut to fit"},
     {"repeated_boxes", "repeated boxes, kept once"},
     {"crowds", "boxes around crowds, left out"},
     {"classless_tables", "tables with no column of classes, whose boxes are all \"object\""}});

/// What was wrong with some labels, and yet no reason to refuse them.
struct Problems {
  void add(Problem problem, std::string place) {
    places.at(static_cast<std::size_t>(problem)).push_back(std::move(place));
  }
  /// One for each kind, with its first few places.
  std::vector<std::string> notes() const;

  std::array<std::vector<std::string>, kProblemKinds.size()> places;
};

}  // namespace mscred::objects
