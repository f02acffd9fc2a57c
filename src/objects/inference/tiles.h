#pragma once

#include <span>
#include <vector>

#include "objects/box.h"

namespace mscred::objects {

/// Where tiles start along one axis: evenly from end to end, and overlapping by a quarter or more.
std::vector<std::size_t> tile_starts(std::size_t length, std::size_t tile);

/// Gathers what the tiles of a scene show, so that an object in several counts once.
class TileMerger {
 public:
  /// `seen_alone` is the part of the tile that the others do not overlap. Tiles come row by row.
  void add(const Box& tile, const Box& seen_alone, std::span<const Object> objects);
  std::vector<Object> objects() const;

 private:
  struct Entry {
    Object object;
    bool is_cut = false;
  };
  struct Tile {
    Box area;
    std::vector<std::size_t> entries;
  };

  /// The entry of an earlier tile that is most like the object where both tiles see it.
  std::size_t same_object(const Tile& tile, const Object& object) const;

  std::vector<Entry> entries_;
  std::vector<Tile> tiles_;  ///< that later ones may overlap
};

/// Joins what the tiles show with what the whole image does, the most confident first. Where two
/// of a class share most of the smaller, the less confident goes: it is a part, or a group.
/// But a small part must be much more confident to remove what holds it.
std::vector<Object> merge_scales(std::span<const Object> in_tiles,
                                 std::span<const Object> in_whole);

}  // namespace mscred::objects
