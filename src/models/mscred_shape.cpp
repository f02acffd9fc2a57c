#include "models/mscred_shape.h"

#include <fmt/format.h>

namespace mscred {
namespace {

constexpr std::array<size_t, MscredShape::kLevels> kKernels{3, 3, 2, 2};
constexpr std::array<size_t, MscredShape::kLevels> kStrides{1, 2, 2, 2};

}  // namespace

ConvLayer::Spec MscredShape::encoder(size_t level) const {
  const size_t side = level == 0 ? signals : ceil_div(signals, size_t{1} << (level - 1));
  const size_t below = level == 0 ? kScales : width << (level - 1);
  return {.name = fmt::format("encoder.{}", level),
          .shape = {side, side, below, width << level, kKernels[level], kStrides[level]},
          .activation = Activation::selu};
}

AttentionConvLstm::Spec MscredShape::lstm(size_t level) const {
  const ConvShape below = encoder(level).shape;
  return {fmt::format("lstm.{}", level), below.out_height(), below.out_channels, steps};
}

ConvLayer::Spec MscredShape::decoder(size_t level) const {
  ConvLayer::Spec spec = encoder(level);
  spec.name = fmt::format("decoder.{}", level);
  spec.transposed = true;
  if (level + 1 < kLevels) spec.shape.out_channels *= 2;  // the deeper level's output and the skip
  return spec;
}

ParameterLayout MscredShape::parameter_layout() const {
  ParameterLayout layout;
  for (size_t level = 0; level < kLevels; ++level) {
    const ConvLayer::Spec down = encoder(level);
    const ConvLayer::Spec up = decoder(level);
    layout.add_convolution(down.name, down.shape, down.shape.out_channels);
    AttentionConvLstm::declare(lstm(level), layout);
    layout.add_convolution(up.name, up.shape, up.shape.in_channels);
  }
  return layout;
}

size_t MscredShape::memory_bytes(Capacity capacity) const {
  // Tensors are counted in states: one value per pixel and channel of every level.
  size_t state = 0;
  for (size_t level = 0; level < kLevels; ++level) state += encoder(level).shape.output(1).size();
  const size_t frame = frames(1).size();
  const size_t per_frame = frame + state * (capacity.training ? 6 : 5);
  const size_t per_window =
      capacity.training ? 2 * frame + state * (7 * steps + 9) : frame + state * (steps + 5);
  const size_t weights = parameter_layout().size() * (capacity.training ? 10 : 4);
  const size_t gather_plans = 128 * signals * signals;
  return sizeof(float) *
         (capacity.frames * per_frame + capacity.windows * per_window + weights + gather_plans);
}

size_t MscredShape::windows_per_piece(bool training, const MemoryLimits& limits) const {
  const size_t per_window = memory_bytes({1, 1, training}) - memory_bytes({0, 0, training});
  // A run of windows has `steps` - 1 frames more than windows, and a piece may hold several runs.
  const size_t fixed = memory_bytes({2 * steps, 0, training});
  const size_t room = limits.available_bytes - std::min(fixed, limits.available_bytes);
  return std::clamp<size_t>(std::min(limits.piece_bytes, room / 2) / per_window, 1,
                            limits.piece_windows);
}

}  // namespace mscred
