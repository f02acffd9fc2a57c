#include "models/mscred_network.h"

#include <fmt/format.h>

#include <ranges>

#include "mscred/error.h"

namespace mscred {
namespace {

void require_memory(const MscredShape& shape, Capacity capacity, const MemoryLimits& limits) {
  const size_t needed = shape.memory_bytes(capacity);
  if (needed <= limits.available_bytes) return;
  throw InputError(
      fmt::format("{} signals at width {} need about {} MB of memory, and {} has room for {} MB. "
                  "Free some, use another --device, leave signals out (--ignore), drop --preset "
                  "paper, or train a "
                  "narrower network (--width).",
                  shape.signals, shape.width, fmt::group_digits(ceil_div(needed, 1'000'000)),
                  limits.owner, fmt::group_digits(limits.available_bytes / 1'000'000)));
}

size_t channels_of(ConstView image) {
  return image.shape()[3];
}

}  // namespace

MscredNetwork::MscredNetwork(Engine& engine, const MscredShape& shape, Capacity capacity)
    : engine_(engine), shape_(shape), capacity_(capacity) {
  require_memory(shape, capacity, engine.memory_limits());
  parameters_.layout = shape.parameter_layout();
  parameters_.values = engine.tensor({parameters_.layout.size()});
  if (capacity.training) parameters_.gradient = engine.zeros({parameters_.layout.size()});
  ends_ = engine.indices({capacity.frames});
  slots_ = engine.indices({shape.steps * capacity.windows});
  frames_ = engine.tensor(shape.frames(capacity.frames));
  for (size_t level = 0; level < MscredShape::kLevels; ++level)
    levels_.push_back(make_level(level));
}

MscredNetwork::Level MscredNetwork::make_level(size_t level) {
  const ConvLayer::Spec down = shape_.encoder(level);
  const ConvLayer::Spec up = shape_.decoder(level);
  const auto gradient = [&](Shape shape) {
    return capacity_.training ? engine_.tensor(shape) : View();
  };
  return {.encoder = ConvLayer(engine_, parameters_, down),
          .lstm = AttentionConvLstm(engine_, parameters_, shape_.lstm(level), capacity_),
          .decoder = ConvLayer(engine_, parameters_, up),
          .features = engine_.tensor(down.shape.output(capacity_.frames)),
          .joined = engine_.tensor(up.shape.output(capacity_.windows)),
          .decoded = engine_.tensor(up.shape.input(capacity_.windows)),
          .features_gradient = gradient(down.shape.output(capacity_.frames)),
          .summary_gradient = gradient(down.shape.output(capacity_.windows)),
          .joined_gradient = gradient(up.shape.output(capacity_.windows)),
          .decoded_gradient = gradient(up.shape.input(capacity_.windows))};
}

void MscredNetwork::set_weights(std::span<const float> weights) {
  engine_.upload(weights, parameters_.values);
  load_weights();
}

void MscredNetwork::load_weights() {
  for (Level& level : levels_) {
    level.encoder.load_weights();
    level.lstm.load_weights();
    level.decoder.load_weights();
  }
}

ConstView MscredNetwork::batch_slots() const {
  return slots_.first(shape_.steps * batch_).reshaped({shape_.steps, batch_});
}

void MscredNetwork::encode(ConstView series, std::span<const std::int32_t> ends,
                           size_t first_slot) {
  encoded_ = ends.size();
  engine_.upload(ends, ends_.first(encoded_));
  View below = frames_.slice(first_slot, encoded_);
  engine_.begin_stage(Stage::signatures);
  engine_.run(Signatures{series, ends_.first(encoded_), shape_.windows, below});
  for (Level& level : levels_) {
    const View features = level.features.first(encoded_);
    engine_.begin_stage(Stage::encoder);
    level.encoder.forward(below, features);
    engine_.begin_stage(Stage::conv_lstm);
    level.lstm.store_frames(features, first_slot);
    below = features;
  }
}

void MscredNetwork::rebuild(std::span<const std::int32_t> slots) {
  batch_ = slots.size() / shape_.steps;
  engine_.upload(slots, slots_.first(slots.size()));
  ConstView deeper;
  for (Level& level : std::views::reverse(levels_)) {
    engine_.begin_stage(Stage::conv_lstm);
    const ConstView summary = level.lstm.forward(batch_slots());
    engine_.begin_stage(Stage::decoder);
    const View joined = level.joined.first(batch_);
    const size_t channels = channels_of(summary);
    if (!deeper.empty()) engine_.run(ChannelCopy{deeper, 0, joined, 0, channels});
    engine_.run(ChannelCopy{summary, 0, joined, channels_of(joined) - channels, channels});
    level.decoder.forward(joined, level.decoded.first(batch_));
    deeper = level.decoded.first(batch_);
  }
}

void MscredNetwork::add_loss(double weight, View loss) {
  const View gradient = levels_.front().decoded_gradient;
  engine_.begin_stage(Stage::scoring);
  engine_.run(SquaredError{.output = rebuilt(),
                           .targets = frames_,
                           .slots = target_slots(),
                           .weight = weight,
                           .loss = loss,
                           .gradient = capacity_.training ? gradient.first(batch_) : View()});
}

void MscredNetwork::backward() {
  decoder_backward();
  encoder_backward();
}

void MscredNetwork::decoder_backward() {
  engine_.begin_stage(Stage::decoder);
  for (size_t index = 0; index < levels_.size(); ++index) {
    const Level& level = levels_[index];
    const View gradient = level.decoded_gradient.first(batch_);
    const View joined = level.joined_gradient.first(batch_);
    const View summary = level.summary_gradient.first(batch_);
    const size_t channels = channels_of(summary);
    level.decoder.backward(level.joined.first(batch_), level.decoded.first(batch_), gradient);
    level.decoder.set_input_gradient(gradient, joined);
    engine_.run(ChannelCopy{joined, channels_of(joined) - channels, summary, 0, channels});
    if (index + 1 == levels_.size()) break;
    engine_.run(
        ChannelCopy{joined, 0, levels_[index + 1].decoded_gradient.first(batch_), 0, channels});
  }
}

void MscredNetwork::encoder_backward() {
  engine_.zero(levels_.back().features_gradient.first(encoded_));
  for (size_t index = levels_.size(); index-- > 0;) {
    Level& level = levels_[index];
    const View features = level.features.first(encoded_);
    const View gradient = level.features_gradient.first(encoded_);
    const View below = index == 0 ? frames_ : levels_[index - 1].features;
    engine_.begin_stage(Stage::conv_lstm);
    level.lstm.backward(batch_slots(), level.summary_gradient.first(batch_), features, gradient);
    engine_.begin_stage(Stage::encoder);
    level.encoder.backward(below.first(encoded_), features, gradient);
    if (index == 0) break;
    level.encoder.set_input_gradient(gradient,
                                     levels_[index - 1].features_gradient.first(encoded_));
  }
}

}  // namespace mscred
