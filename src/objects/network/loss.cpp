#include "objects/network/loss.h"

#include "objects/network/assignment.h"
#include "objects/network/complete_iou.h"

namespace mscred::objects {
namespace {

constexpr double kBoxGain = 7.5;
constexpr double kClassGain = 0.5;
constexpr double kDistanceGain = 1.5;

/// Products with subnormal numbers are a hundred times slower on a CPU.
float flushed(double slope) {
  return std::abs(slope) < 1e-15 ? 0 : static_cast<float>(slope);
}

/// One image's terms, each times `weight`.
struct ImageLoss {
  /// Of every anchor, as if it should find nothing.
  void add_background() {
    for (const Anchor& anchor : heads.anchors()) {
      for (size_t label = 0; label < heads.classes(); ++label) {
        const float logit = heads.logits(image, anchor)[label];
        const float small = std::exp(-std::abs(logit));
        losses.classes += weight * kClassGain * (std::max(logit, 0.0F) + std::log1p(small));
        gradient.logits(image, anchor)[label] =
            flushed(weight * kClassGain * (logit > 0 ? 1 : small) / (1 + small));
      }
    }
  }

  void add(const Match& match) {
    const Anchor& anchor = *match.anchor;
    const Box& truth = match.object->box;
    const double share = weight * match.score;
    losses.classes -= share * kClassGain * heads.logits(image, anchor)[match.object->label];
    gradient.logits(image, anchor)[match.object->label] -= flushed(share * kClassGain);

    const CompleteIou overlap(heads.box(image, anchor), truth);
    losses.box += share * kBoxGain * (1 - overlap.value);
    const std::array wanted{anchor.x - truth.left, anchor.y - truth.top, truth.right - anchor.x,
                            truth.bottom - anchor.y};
    const double side_share = share * kDistanceGain / 4;
    for (size_t side = 0; side < wanted.size(); ++side) {
      const float* logits = heads.sides(image, anchor) + side * kDistanceBins;
      const Distances guess(logits);
      const double distance = std::clamp(wanted[side] / anchor.stride, 0.0, kDistanceBins - 1.01);
      const double by_mean = -share * kBoxGain * overlap.slopes[side] * anchor.stride;
      for (size_t bin = 0; bin < kDistanceBins; ++bin) {
        const auto place = static_cast<double>(bin);
        const double target = std::max(1 - std::abs(place - distance), 0.0);
        losses.distances += side_share * target * (guess.log_total - logits[bin]);
        gradient.sides(image, anchor)[side * kDistanceBins + bin] =
            flushed(side_share * (guess.shares[bin] - target) +
                    by_mean * guess.shares[bin] * (place - guess.mean));
      }
    }
  }

  const Heads& heads;
  Heads& gradient;
  size_t image = 0;
  double weight = 0;
  Losses losses;
};

}  // namespace

Losses detection_loss(const Heads& heads, std::span<const std::vector<Object>> objects,
                      Heads& gradient, const Threads& threads) {
  std::vector<std::vector<Match>> matches(objects.size());
  threads.for_each(objects.size(), [&](size_t image, size_t) {
    matches[image] = assign_anchors(heads, image, objects[image]);
  });
  double scores = 0;
  for (const std::vector<Match>& own : matches) {
    for (const Match& match : own) scores += match.score;
  }
  const auto images = static_cast<double>(objects.size());
  gradient.clear();
  std::vector<Losses> terms(objects.size());
  threads.for_each(objects.size(), [&](size_t image, size_t) {
    ImageLoss loss{heads, gradient, image, images / std::max(scores, 1.0)};
    loss.add_background();
    for (const Match& match : matches[image]) loss.add(match);
    terms[image] = loss.losses;
  });
  Losses mean;
  for (const Losses& term : terms) mean.add(term, 1 / images);
  return mean;
}

}  // namespace mscred::objects
