#pragma once

#include "objects/network/heads.h"

namespace mscred::objects {

/// An anchor that is to find an object.
struct Match {
  const Anchor* anchor = nullptr;
  const Object* object = nullptr;
  double score = 0;  ///< the confidence that it should have
};

/// Task-aligned assignment (Feng et al., 2021): each object gets the anchors inside it that already
/// guess its class and its box best.
std::vector<Match> assign_anchors(const Heads& heads, size_t image,
                                  std::span<const Object> objects);

}  // namespace mscred::objects
