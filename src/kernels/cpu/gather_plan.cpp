#include "kernels/cpu/gather_plan.h"

#include <map>
#include <utility>

namespace mscred::cpu {
namespace {

/// (tap, source pixel), in the order of the taps.
using Reads = std::vector<std::pair<size_t, std::ptrdiff_t>>;

std::vector<Reads> reads_by_target(const ConvShape& shape, bool transposed) {
  std::vector<Reads> reads(transposed ? shape.in_pixels() : shape.out_pixels());
  for (size_t tap = 0; tap < shape.taps(); ++tap) {
    for (size_t out = 0; out < shape.out_pixels(); ++out) {
      const auto in = shape.input_pixel(out, transposed ? shape.taps() - 1 - tap : tap);
      if (in) reads[transposed ? *in : out].emplace_back(tap, transposed ? out : *in);
    }
  }
  return reads;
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
  std::map<Reads, std::vector<PixelPair>> patterns;
  std::uint32_t target = 0;
  for (Reads& reads : reads_by_target(shape, transposed)) {
    const std::ptrdiff_t origin = reads.empty() ? 0 : reads.front().second;
    for (auto& read : reads) read.second -= origin;
    patterns[reads].push_back({static_cast<std::uint32_t>(origin), target++});
  }
  const size_t channels = transposed ? shape.out_channels : shape.in_channels;
  for (auto& [reads, pixels] : patterns) {
    regions_.push_back({std::move(pixels), merge_into_runs(reads, channels)});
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
