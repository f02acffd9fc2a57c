#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "objects/box.h"

namespace mscred::objects {

/// CIoU (Zheng et al., 2020): the overlap, less penalties for centres apart and for another shape.
struct CompleteIou {
  CompleteIou(const Box& guess, const Box& truth) {
    constexpr double kTiny = 1e-7;
    constexpr double kShapeScale = 4 / (std::numbers::pi * std::numbers::pi);
    const Box common = guess.within(truth);
    const Box hull = guess.hull(truth);
    const std::array own{guess.width(), guess.height() + kTiny};
    const std::array shared{std::max(common.width(), 0.0), std::max(common.height(), 0.0)};
    const std::array spanned{hull.width(), hull.height()};
    const std::array apart{guess.centre_x() - truth.centre_x(),
                           guess.centre_y() - truth.centre_y()};
    const auto squared = [](const std::array<double, 2>& pair) {
      return pair[0] * pair[0] + pair[1] * pair[1];
    };
    const double joined = guess.area() + truth.area() - common.area() + kTiny;
    const double overlap = common.area() / joined;
    const double diagonal = squared(spanned) + kTiny;
    const double distance = squared(apart) / diagonal;
    const double angle =
        std::atan(own[0] / own[1]) - std::atan(truth.width() / (truth.height() + kTiny));
    const double shape = kShapeScale * angle * angle;
    const double shape_weight = shape / (shape - overlap + 1 + kTiny);  // It counts as a constant.
    value = overlap - distance - shape_weight * shape;

    const std::array beyond{truth.left - guess.left, truth.top - guess.top,
                            guess.right - truth.right, guess.bottom - truth.bottom};
    for (std::size_t side = 0; side < 4; ++side) {
      const std::size_t axis = side % 2;
      const double d_common = beyond[side] < 0 && shared[axis] > 0 ? shared[1 - axis] : 0;
      const double d_overlap = (d_common - overlap * (own[1 - axis] - d_common)) / joined;
      const double d_diagonal = beyond[side] > 0 ? 2 * spanned[axis] : 0;
      const double d_distance =
          ((side < 2 ? -apart[axis] : apart[axis]) - distance * d_diagonal) / diagonal;
      const double d_angle = (axis == 0 ? own[1] : -own[0]) / squared(own);
      slopes[side] = d_overlap - d_distance - shape_weight * 2 * kShapeScale * angle * d_angle;
    }
  }

  double value = 0;
  /// As the guess's left, top, right or bottom moves outwards.
  std::array<double, 4> slopes{};
};

}  // namespace mscred::objects
