#pragma once

#include "core/threads.h"
#include "objects/network/heads.h"

namespace mscred::objects {

/// Of one image on average, with their weights in the sum.
struct Losses {
  double box = 0;
  double classes = 0;
  double distances = 0;

  double total() const { return box + classes + distances; }
  void add(const Losses& more, double share = 1) {
    box += share * more.box;
    classes += share * more.classes;
    distances += share * more.distances;
  }
};

/// CIoU, cross-entropy of the classes, and the distribution focal loss (Li et al., 2020).
/// `objects` has each image's, in pixels. `gradient` becomes that of the total times the images.
Losses detection_loss(const Heads& heads, std::span<const std::vector<Object>> objects,
                      Heads& gradient, const Threads& threads);

}  // namespace mscred::objects
