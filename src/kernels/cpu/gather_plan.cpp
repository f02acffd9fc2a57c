#include "kernels/cpu/gather_plan.h"

#include <map>
#include <utility>

namespace mscred::cpu {
namespace {

/// (tap, source), in the order of the taps.
using Reads = std::vector<std::pair<size_t, std::ptrdiff_t>>;

/// The rows or the columns of the target, by what they read from their first source on.
using Patterns = std::map<Reads, std::vector<GatherPlan::PixelPair>>;

Patterns patterns_along(const ConvShape& shape, size_t size, bool transposed) {
  std::vector<Reads> all(transposed ? size : shape.out_size(size));
  for (size_t tap = 0; tap < shape.kernel; ++tap) {
    for (size_t out = 0; out < shape.out_size(size); ++out) {
      // Before the image this wraps round, and so fails the same test as beyond it.
      const size_t in = out * shape.stride + (transposed ? shape.kernel - 1 - tap : tap) -
                        shape.padding_before(size);
      if (in < size) all[transposed ? in : out].emplace_back(tap, transposed ? out : in);
    }
  }
  Patterns patterns;
  std::uint32_t target = 0;
  for (Reads& reads : all) {
    const std::ptrdiff_t origin = reads.empty() ? 0 : reads.front().second;
    for (auto& read : reads) read.second -= origin;
    patterns[reads].push_back({static_cast<std::uint32_t>(origin), target++});
  }
  return patterns;
}

std::vector<Run> merge_into_runs(const Reads& reads, size_t channels) {
  std::vector<Run> runs;
  for (const auto& [tap, pixel] : reads) {
    const Run next{pixel * static_cast<std::ptrdiff_t>(channels), tap * channels, channels};
    if (!runs.empty() && next.matrix_row == runs.back().matrix_row + runs.back().length &&
        std::cmp_equal(next.source_offset - runs.back().source_offset, runs.back().length)) {
      runs.back().length += channels;
    } else {
      runs.push_back(next);
    }
  }
  return runs;
}

}  // namespace

GatherPlan::GatherPlan(const ConvShape& shape, bool transposed) {
  const auto source_width =
      static_cast<std::uint32_t>(transposed ? shape.out_width() : shape.width);
  const auto target_width =
      static_cast<std::uint32_t>(transposed ? shape.width : shape.out_width());
  const size_t channels = transposed ? shape.out_channels : shape.in_channels;
  const Patterns across = patterns_along(shape, shape.width, transposed);
  for (const auto& [row_reads, rows] : patterns_along(shape, shape.height, transposed)) {
    for (const auto& [column_reads, columns] : across) {
      Reads reads;
      for (const auto& [row_tap, y] : row_reads) {
        for (const auto& [tap, x] : column_reads)
          reads.emplace_back(row_tap * shape.kernel + tap, y * source_width + x);
      }
      Region& region = regions_.emplace_back(Region{.runs = merge_into_runs(reads, channels)});
      for (const PixelPair y : rows) {
        for (const PixelPair x : columns)
          region.pixels.push_back(
              {y.source * source_width + x.source, y.target * target_width + x.target});
      }
    }
  }
}

std::vector<GatherPlan::Strip> GatherPlan::strips(const ConvShape& shape, size_t most) const {
  std::vector<Strip> strips;
  for (const Region& region : regions_) {
    for (size_t i = 0; i < region.pixels.size(); ++i) {
      if (i % most == 0) strips.push_back({.taps = region.runs});
      const auto [source, target] = region.pixels[i];
      std::vector<Run>& runs = strips.back().pixels;
      if (!runs.empty() && target == region.pixels[i - 1].target + 1 &&
          source == region.pixels[i - 1].source + shape.stride) {
        ++runs.back().length;
      } else {
        runs.push_back({static_cast<std::ptrdiff_t>(source * shape.in_channels), target, 1});
      }
    }
  }
  return strips;
}

size_t GatherPlan::block_count(size_t batch, size_t block_rows) const {
  size_t count = 0;
  for (const Region& region : regions_) count += ceil_div(region.pixels.size() * batch, block_rows);
  return count;
}

GatherPlan::Block GatherPlan::block(size_t index, size_t batch, size_t block_rows) const {
  const Region* region = regions_.data();
  size_t first = index * block_rows;
  while (first >= region->pixels.size() * batch) {
    first -= round_up(region->pixels.size() * batch, block_rows);
    ++region;
  }
  return {region->pixels, first, std::min(block_rows, region->pixels.size() * batch - first),
          region->runs};
}

}  // namespace mscred::cpu
