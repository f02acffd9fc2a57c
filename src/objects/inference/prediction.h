#pragma once

#include "objects/inference/finder.h"

namespace mscred::objects {

/// A search of some files, which may also draw what it finds.
class Prediction {
 public:
  /// `paths` may be folders, and `drawn_folder` empty. Throws `InputError` now for an image whose
  /// header is at fault, and for one that a drawing would replace.
  Prediction(const std::vector<std::filesystem::path>& paths,
             const std::filesystem::path& drawn_folder, const SearchOptions& options);

  const std::vector<std::filesystem::path>& images() const { return images_; }
  std::vector<Object> run(size_t image, Finder& finder, std::span<const std::string> classes,
                          StopRequest stop) const;

 private:
  SearchOptions options_;
  std::vector<std::filesystem::path> images_;
  std::vector<std::filesystem::path> drawings_;
};

}  // namespace mscred::objects
