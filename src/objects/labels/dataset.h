#pragma once

#include "objects/labels/annotations.h"

namespace mscred::objects {

struct LabelledImage {
  std::filesystem::path path;
  std::size_t width = 0;
  std::size_t height = 0;
  Part part = Part::train;
  std::vector<Object> objects;  ///< in fractions of the image

  std::vector<Object> objects_in(const Box& frame) const;
};

/// Labels that have been checked against their images.
struct Dataset {
  std::vector<std::string> classes;
  bool has_names = true;  ///< Else the classes go by their numbers.
  std::vector<LabelledImage> images;
  Problems problems;

  /// Reads each image's header, and mends or drops what `Problem` lists. With only one part, all
  /// images count as for training.
  explicit Dataset(Annotations annotations);

  std::vector<LabelledImage> part(Part which) const;
  /// By class.
  std::vector<std::size_t> object_counts() const;

  /// Keeps these classes, in this order. NAME=OLD+OLD renames or merges. Returns how many objects
  /// it dropped.
  std::size_t choose_classes(std::span<const std::string> choices);
  /// Renumbers the classes as a model has them, by name if both have names.
  void use_classes_of(const std::vector<std::string>& model);
};

}  // namespace mscred::objects
