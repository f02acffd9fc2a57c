#include "kernels/cpu/packed_filter.h"

#include "kernels/cpu/operators.h"
#include "kernels/cpu/winograd.h"

namespace mscred::cpu {
namespace {

PackedFilter::Direction make_direction(const ConvShape& shape, bool transposed,
                                       const Backend& backend, const SimdKernels& simd) {
  const size_t rows = shape.taps() * (transposed ? shape.out_channels : shape.in_channels);
  const size_t columns = transposed ? shape.in_channels : shape.out_channels;
  // Every run is then a whole number of quads.
  const bool quads =
      simd.multiply_quads != nullptr && columns <= kQuad && rows / shape.taps() % kQuad == 0;
  const size_t floats = rows * round_up(columns, simd.panel_width(columns));
  Memory panels = backend.allocate(floats * sizeof(float));
  auto* values = reinterpret_cast<float*>(panels.get());
  std::fill_n(values, floats, 0.0F);
  return {GatherPlan(shape, transposed),
          {values, rows, columns, quads ? Layout::quads : Layout::panels},
          std::move(panels)};
}

std::vector<GatherPlan::Strip> make_strips(const ConvShape& shape, const GatherPlan& plan,
                                           const SimdKernels& simd) {
  // Longer rows would crowd a panel into a few sets of the cache.
  constexpr size_t kMaxColumns = 64;
  // A strip's gradients stay in the L1 cache while the tiles pass over them.
  constexpr size_t kStripValues = 4096;
  // A smaller image's strips are too short to pay for loading and storing their sums.
  constexpr size_t kLeastPixels = 48;
  const size_t columns = shape.out_channels;
  const bool suits = columns <= kMaxColumns && columns % simd.panel_width(columns) == 0 &&
                     shape.out_pixels() >= kLeastPixels;
  return suits ? plan.strips(shape, kStripValues / columns) : std::vector<GatherPlan::Strip>();
}

/// Transposes each four rows of a single panel. Its padding may hold anything, as columns never
/// mix.
void turn_into_quads(float* panel, const PackedMatrix& matrix) {
  for (float* quad = panel; quad != panel + matrix.rows * kQuad; quad += kQuad * kQuad) {
    for (size_t row = 0; row < kQuad; ++row) {
      for (size_t column = 0; column < row; ++column) {
        std::swap(quad[row * kQuad + column], quad[column * kQuad + row]);
      }
    }
  }
}

/// Calls fill(panel, panel width, first column, columns in use) for every panel.
template <class Fill>
void for_each_panel(const Launch& launch, PackedFilter::Direction& direction, const Fill& fill) {
  auto* panels = reinterpret_cast<float*>(direction.panels.get());
  const size_t width = launch.simd.panel_width(direction.matrix.columns);
  // A small filter's panels are less work than handing them out.
  constexpr size_t kTaskWeights = 4096;
  const size_t task_columns = round_up(ceil_div(kTaskWeights, direction.matrix.rows), width);
  launch.for_each_stretch(direction.matrix.columns, task_columns, [&](size_t first, size_t end) {
    for (; first < end; first += width) {
      fill(panels + first * direction.matrix.rows, width, first, std::min(width, end - first));
    }
  });
  if (direction.matrix.layout == Layout::quads) turn_into_quads(panels, direction.matrix);
}

}  // namespace

PackedFilter::PackedFilter(const ConvShape& shape, const Backend& backend, const Launch& launch)
    : Filter(shape),
      forward_(make_direction(shape, false, backend, launch.simd)),
      backward_(make_direction(shape, true, backend, launch.simd)),
      tiles_(choose_tiles(launch.simd, shape)),
      strips_(tiles_ == nullptr ? make_strips(shape, forward_.plan, launch.simd)
                                : std::vector<GatherPlan::Strip>()),
      zeros_(std::max(shape.in_channels, shape.out_channels)),
      workspace_bytes_(sizeof(float) * std::max({convolution_scratch(*this, launch.threads.count()),
                                                 weight_scratch(*this, launch.threads.count()),
                                                 bias_scratch(zeros_.size())})) {
  if (tiles_ != nullptr || !strips_.empty()) return;
  for (size_t pixel = 0; pixel < shape.out_pixels(); ++pixel) {
    for (size_t tap = 0; tap < shape.taps(); ++tap) {
      const auto input = shape.input_pixel(pixel, tap);
      input_pixels_.push_back(input ? static_cast<std::int32_t>(*input) : -1);
    }
  }
}

void PackedFilter::load(const Launch& launch, ConstView weights) {
  const float* values = weights.as<float>();
  const size_t taps = shape().taps();
  const size_t inputs = shape().in_channels;
  const size_t outputs = shape().out_channels;
  // Winograd's method reads all taps of a channel together.
  const auto steps = [&](bool transposed, size_t channels) {
    return goes_by_tiles(transposed) ? std::pair(size_t{1}, taps) : std::pair(channels, size_t{1});
  };
  for_each_panel(launch, forward_, [&](float* panel, size_t width, size_t first, size_t count) {
    const auto [tap_step, channel_step] = steps(false, inputs);
    for (size_t tap = 0; tap < taps; ++tap) {
      launch.simd.copy_rows(values + tap * inputs * outputs + first, outputs,
                            panel + tap * tap_step * width, channel_step * width, inputs, count);
    }
  });
  for_each_panel(launch, backward_, [&](float* panel, size_t width, size_t first, size_t count) {
    const auto [tap_step, channel_step] = steps(true, outputs);
    for (size_t tap = 0; tap < taps; ++tap) {
      float* to = panel + (taps - 1 - tap) * tap_step * width;
      // A line at a time: the rows of a wide filter all fall into the same cache set.
      for (size_t line = 0; line < outputs; line += kLineFloats) {
        const size_t end = std::min(outputs, line + kLineFloats);
        for (size_t column = 0; column < count; ++column) {
          const float* from = values + (tap * inputs + first + column) * outputs;
          for (size_t out = line; out < end; ++out)
            to[out * channel_step * width + column] = from[out];
        }
      }
    }
  });
}

}  // namespace mscred::cpu
