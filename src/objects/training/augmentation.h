#pragma once

#include "core/stop.h"
#include "objects/images/image.h"
#include "objects/labels/dataset.h"
#include "objects/model.h"

namespace mscred::objects {

/// Makes a new variation of a training image every time.
class Augmenter {
 public:
  /// Reads all images, so that a damaged one is refused now, and keeps those that fit in
  /// `cache_bytes`.
  Augmenter(std::vector<LabelledImage> images, const Settings& settings, size_t cache_bytes,
            const Threads& threads, StopRequest stop);

  size_t size() const { return images_.size(); }

  /// Fills a square of [size, size, colours], and returns its objects in pixels. A mosaic joins the
  /// image with three others.
  std::vector<Object> draw(size_t index, bool mosaic, Random random, std::span<float> square) const;

 private:
  Image read(size_t index) const;

  std::vector<LabelledImage> images_;
  std::vector<Image> cached_;  ///< the first ones
  size_t side_;
  Flips flips_;
  size_t white_;
};

}  // namespace mscred::objects
