#include "kernels/timed_backend.h"

#include <numeric>
#include <utility>

#include "kernels/operations.h"

namespace mscred {
namespace {

constexpr auto kOperationNames = std::to_array<std::string_view>(
    {"Signatures",      "Convolution",       "WeightGradient",    "BiasGradient",
     "SeluGradient",    "LeakyRelu",         "LeakyReluGradient", "BatchStatistics",
     "BatchNorm",       "BatchNormGradient", "LstmStep",          "LstmStepGradient",
     "Attention",       "AttentionGradient", "ChannelCopy",       "MaxPool",
     "MaxPoolGradient", "Upsample",          "UpsampleGradient",  "MovingAverage",
     "Gather",          "SquaredError",      "FocalLoss",         "SignStep",
     "Ramps",           "RampsGradient",     "ResidualScores",    "AdamStep"});
static_assert(kOperationNames.size() == std::variant_size_v<Operation::variant>);

/// Multiplications and additions of products. Activations and copies count for nothing.
struct CountFlops {
  static size_t of(const Filter& filter, size_t batch) {
    return 2 * batch * filter.shape().out_pixels() * filter.shape().weights().size();
  }

  size_t operator()(const Convolution& op) const { return of(op.filter, op.output.items()); }
  size_t operator()(const WeightGradient& op) const { return of(op.filter, op.input.items()); }
  size_t operator()(const LstmStep& op) const {
    return op.previous_hidden.empty() ? 0 : of(op.hidden_filter, op.hidden.items());
  }
  size_t operator()(const Signatures& op) const {
    return 2 * op.frames.size() / kScales *
           std::accumulate(op.windows.begin(), op.windows.end(), size_t{0});
  }
  size_t operator()(const Attention& op) const { return 4 * op.states.size(); }
  size_t operator()(const AttentionGradient& op) const { return 8 * op.states.size(); }
  size_t operator()(const SquaredError& op) const { return 3 * op.output.size(); }
  size_t operator()(const ResidualScores& op) const { return 5 * op.rebuilt.size(); }
  size_t operator()(const AdamStep& op) const { return 12 * op.weights.size(); }
  size_t operator()(const auto& /*op*/) const { return 0; }
};

}  // namespace

template <class Work>
void TimedBackend::record(std::string_view name, double flops, const Work& work) const {
  const auto now = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin_).count();
  };
  const double start = now();
  work();
  steps_.push_back({name, stage_, backward_, start, now() - start, flops});
}

std::vector<TimedStep> TimedBackend::take_steps() const {
  return std::exchange(steps_, {});
}

void TimedBackend::zero(const Context& context, View view) const {
  record("Zero", 0, [&] { timed_->zero(context, view); });
}

void TimedBackend::load_filter(const Context& context, ConstView weights, Filter& filter) const {
  record("LoadFilter", 0, [&] { timed_->load_filter(context, weights, filter); });
}

void TimedBackend::run(const Context& context, const Operation& operation) const {
  const std::string_view name = kOperationNames.at(operation.index());
  backward_ = backward_ || name.ends_with("Gradient");
  record(name, static_cast<double>(std::visit(CountFlops(), operation)),
         [&] { timed_->run(context, operation); });
}

// A backward pass lasts from its first gradient to the next frames or the optimiser.
void TimedBackend::begin_stage(Stage stage) const {
  stage_ = stage;
  if (stage == Stage::signatures || stage == Stage::optimiser) backward_ = false;
}

}  // namespace mscred
