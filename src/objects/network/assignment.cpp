#include "objects/network/assignment.h"

#include <map>
#include <optional>

#include "objects/network/complete_iou.h"
#include "objects/ranking.h"

namespace mscred::objects {
namespace {

constexpr size_t kAnchorsPerObject = 10;

struct Candidate {
  size_t anchor = 0;
  size_t object = 0;
  double overlap = 0;
  double alignment = 0;
};

/// A narrow object could lie between the anchors, and would never be learnt.
Box catchment(const Box& box) {
  constexpr auto kLeastSide = static_cast<double>(kStrides[1]);
  return Box::around(box.centre_x(), box.centre_y(), std::max(box.width(), kLeastSide),
                     std::max(box.height(), kLeastSide));
}

}  // namespace

std::vector<Match> assign_anchors(const Heads& heads, size_t image,
                                  std::span<const Object> objects) {
  struct Claims {
    std::optional<Box> guess;
    Candidate closest;
  };
  std::vector<Claims> claims(heads.anchors().size());
  std::map<size_t, Candidate> chosen;
  std::vector<size_t> contested;
  for (size_t object = 0; object < objects.size(); ++object) {
    const Box inside = catchment(objects[object].box);
    std::vector<Candidate> candidates;
    for (size_t i = 0; i < claims.size(); ++i) {
      const Anchor& anchor = heads.anchors()[i];
      if (anchor.x <= inside.left || anchor.x >= inside.right || anchor.y <= inside.top ||
          anchor.y >= inside.bottom)
        continue;
      std::optional<Box>& guess = claims[i].guess;
      if (!guess) guess = heads.box(image, anchor);
      const double overlap = CompleteIou(*guess, objects[object].box).value;
      const double alignment =
          std::sqrt(sigmoid(heads.logits(image, anchor)[objects[object].label])) *
          std::pow(overlap, 6);
      if (overlap <= 0 || !(alignment > 0)) continue;
      candidates.push_back({i, object, overlap, alignment});
      if (overlap > claims[i].closest.overlap) claims[i].closest = candidates.back();
    }
    rank_by(candidates, &Candidate::alignment);
    candidates.resize(std::min(candidates.size(), kAnchorsPerObject));
    for (const Candidate& candidate : candidates) {
      if (!chosen.emplace(candidate.anchor, candidate).second)
        contested.push_back(candidate.anchor);
    }
  }
  for (const size_t anchor : contested) chosen[anchor] = claims[anchor].closest;

  // An object's best anchor is to be as confident as its best box is good.
  std::vector<Candidate> highest(objects.size());
  for (const auto& [anchor, candidate] : chosen) {
    Candidate& top = highest[candidate.object];
    top.overlap = std::max(top.overlap, candidate.overlap);
    top.alignment = std::max(top.alignment, candidate.alignment);
  }
  std::vector<Match> matches;
  for (const auto& [anchor, candidate] : chosen) {
    const Candidate& top = highest[candidate.object];
    matches.push_back({&heads.anchors()[anchor], &objects[candidate.object],
                       candidate.alignment * top.overlap / (top.alignment + 1e-9)});
  }
  return matches;
}

}  // namespace mscred::objects
