#pragma once

// How the pixels that a filter is applied to are shared out among the workers.

#include "kernels/cpu/packed_filter.h"
#include "kernels/cpu/winograd.h"

namespace mscred::cpu {

/// Calls body(block, first, end, worker) for blocks of tiles and ranges of their `panels`. The
/// blocks take the start of the workspace.
template <class Body>
void for_each_tile_block(const Launch& launch, const PackedFilter& filter, bool transposed,
                         ConstView source, size_t panels, const Body& body) {
  // With fewer tiles than this, transforming the filter takes as long as applying it.
  constexpr size_t kLeastTiles = 6;
  const size_t workers = launch.threads.count();
  const size_t tiles = tile_count(filter, source.items());
  if (tiles == 0) return;
  const size_t most = std::clamp(tiles * panels / workers, kLeastTiles, TileBlock::kTiles);
  // Equal blocks, of whole pairs of tiles.
  const size_t size = round_up(ceil_div(tiles, ceil_div(tiles, most)), 2);
  const size_t blocks = ceil_div(tiles, size);
  const size_t parts = column_parts(blocks, panels, workers);
  const size_t worker_floats = TileBlock::scratch_floats(filter);
  float* scratch = launch.scratch(workers * worker_floats);
  launch.threads.for_each(blocks * parts, [&](size_t task, size_t worker) {
    const size_t first = task / parts * size;
    const size_t part = task % parts;
    TileBlock block(launch.simd, filter, transposed, source, first, std::min(tiles, first + size),
                    scratch + worker * worker_floats);
    body(block, panels * part / parts, panels * (part + 1) / parts, worker);
  });
}

/// Calls body(block, product, worker) for each block of a filter applied directly. The product
/// comes with its weights; the body says where its rows are. If `divisible`, it may have only some
/// of the columns.
template <class Body>
void for_each_block(const Launch& launch, const PackedFilter::Direction& direction, size_t batch,
                    bool divisible, const Body& body) {
  // Tall blocks reuse a panel more often, but a small image needs more tasks to keep workers even.
  const size_t workers = launch.threads.count();
  const bool plenty = direction.plan.block_count(batch, kBlockRows) >= 8 * workers;
  const size_t block_rows = plenty ? kBlockRows : kBlockRows / 2;
  const size_t blocks = direction.plan.block_count(batch, block_rows);
  const size_t columns = direction.matrix.columns;
  const size_t panels = ceil_div(columns, launch.simd.panel_width(columns));
  const size_t parts = divisible ? column_parts(blocks, panels, workers) : 1;
  launch.threads.for_each(blocks * parts, [&](size_t task, size_t worker) {
    const GatherPlan::Block block = direction.plan.block(task % blocks, batch, block_rows);
    Product product;
    product.rows = block.rows;
    product.runs = block.runs;
    product.matrix = direction.matrix;
    product.first_panel = panels * (task / blocks) / parts;
    product.end_panel = panels * (task / blocks + 1) / parts;
    body(block, product, worker);
  });
}

/// Finds the pixels of a batch of images.
template <class Value>
struct Images {
  template <class AnyView>
  explicit Images(AnyView view)
      : values(view.template as<float>()),
        image_size(view.shape().item_size()),
        channels(view.shape()[3]) {}

  Value* at(size_t image, size_t pixel) const {
    return values + image * image_size + pixel * channels;
  }

  Value* values;
  size_t image_size;
  size_t channels;
};

}  // namespace mscred::cpu
