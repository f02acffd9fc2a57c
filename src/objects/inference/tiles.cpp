#include "objects/inference/tiles.h"

#include <array>

#include "core/lists.h"
#include "core/view.h"
#include "objects/ranking.h"

namespace mscred::objects {

std::vector<size_t> tile_starts(size_t length, size_t tile) {
  if (length <= tile) return {0};
  const size_t steps = ceil_div(length - tile, tile - tile / 4);
  std::vector<size_t> starts;
  for (size_t step = 0; step <= steps; ++step) starts.push_back((length - tile) * step / steps);
  return starts;
}

size_t TileMerger::same_object(const Tile& tile, const Object& object) const {
  size_t closest = entries_.size();
  double highest = 0.5;
  for (const Tile& earlier : tiles_) {
    const Box shared = earlier.area.within(tile.area);
    const Box part = object.box.within(shared);
    if (part.area() <= 0) continue;
    for (const size_t entry : earlier.entries) {
      const Object& other = entries_[entry].object;
      const double overlap = iou(part, other.box.within(shared));
      if (other.label != object.label || overlap <= highest) continue;
      closest = entry;
      highest = overlap;
    }
  }
  return closest;
}

void TileMerger::add(const Box& tile, const Box& seen_alone, std::span<const Object> objects) {
  std::erase_if(tiles_, [&](const Tile& earlier) { return earlier.area.bottom <= tile.top; });
  const double margin = 0.01 * std::max(tile.width(), tile.height());
  const auto depths = [&](const Box& box) {
    return std::array{box.left - tile.left, box.top - tile.top, tile.right - box.right,
                      tile.bottom - box.bottom};
  };
  const std::array overlaps = depths(seen_alone);
  Tile own{tile};
  for (const Object& object : objects) {
    const std::array gaps = depths(object.box);
    const std::array sizes{object.box.width(), object.box.height()};
    bool is_cut = false;
    bool is_seen_better = false;
    for (size_t side = 0; side < gaps.size(); ++side) {
      if (overlaps.at(side) <= 0 || gaps.at(side) > margin) continue;
      is_cut = true;
      is_seen_better =
          is_seen_better || gaps.at(side) + sizes.at(side % 2) < overlaps.at(side) - 2 * margin;
    }
    if (is_seen_better) continue;
    const size_t same = own.entries.emplace_back(same_object(own, object));
    if (same == entries_.size()) {
      entries_.push_back({object, is_cut});
      continue;
    }
    Entry& entry = entries_[same];
    if (is_cut || entry.is_cut) {
      entry.object.box = entry.object.box.hull(object.box);
    } else if (object.confidence > entry.object.confidence) {
      entry.object.box = object.box;
    }
    entry.object.confidence = std::max(entry.object.confidence, object.confidence);
    entry.is_cut = entry.is_cut && is_cut;
  }
  tiles_.push_back(std::move(own));
}

std::vector<Object> TileMerger::objects() const {
  return mapped(entries_, &Entry::object);
}

std::vector<Object> merge_scales(std::span<const Object> in_tiles,
                                 std::span<const Object> in_whole) {
  struct Candidate : Object {
    size_t scale;
  };
  std::vector<Candidate> candidates;
  for (const Object& object : in_tiles) candidates.push_back({object, 0});
  for (const Object& object : in_whole) candidates.push_back({object, 1});
  rank_by(candidates, &Object::confidence);
  std::array<std::vector<Object>, 2> kept;
  std::vector<Object> all;
  for (const Candidate& object : candidates) {
    const auto rivals = [&](const Object& other) {
      const bool is_small_part =
          3 * other.box.area() < object.box.area() && 0.8 * other.confidence < object.confidence;
      return other.label == object.label &&
             2 * other.box.within(object.box).area() >
                 std::min(other.box.area(), object.box.area()) &&
             !is_small_part;
    };
    if (std::ranges::none_of(kept.at(1 - object.scale), rivals))
      kept.at(object.scale).push_back(all.emplace_back(object));
  }
  return all;
}

}  // namespace mscred::objects
