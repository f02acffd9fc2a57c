#include <cmath>

#include "kernels/cpu/operators.h"

namespace mscred::cpu {

// One task per sequence: its few states are read twice, the second time from cache.
void run(const Launch& launch, const Attention& op) {
  const size_t batch = op.summary.items();
  const size_t steps = op.weights.shape()[1];
  const size_t size = op.summary.shape().item_size();
  launch.threads.for_each(batch, [&](size_t item, size_t) {
    const auto state = [&](size_t t) { return op.states.as<float>() + (t * batch + item) * size; };
    const std::span weights(op.weights.as<float>() + item * steps, steps);
    for (size_t t = 0; t < steps; ++t) {
      weights[t] = launch.simd.dot(state(t), state(steps - 1), size) / static_cast<float>(steps);
    }
    const float largest = *std::ranges::max_element(weights);
    float total = 0;
    for (float& weight : weights) {
      weight = std::exp(weight - largest);
      total += weight;
    }
    float* summary = op.summary.as<float>() + item * size;
    std::fill_n(summary, size, 0.0F);
    for (size_t t = 0; t < steps; ++t) {
      weights[t] /= total;
      launch.simd.add_scaled(weights[t], state(t), summary, size);
    }
  });
}

void run(const Launch& launch, const AttentionGradient& op) {
  const size_t batch = op.summary_gradient.items();
  const size_t steps = op.weights.shape()[1];
  const size_t size = op.summary_gradient.shape().item_size();
  const float* states = op.states.as<float>();
  float* d_states = op.states_gradient.as<float>();
  launch.threads.for_each(batch, [&](size_t item, size_t) {
    const auto at = [&](size_t t) { return (t * batch + item) * size; };
    const float* weights = op.weights.as<float>() + item * steps;
    const float* d_summary = op.summary_gradient.as<float>() + item * size;
    float expected = 0;
    for (size_t t = 0; t < steps; ++t) {
      // Each weight's gradient waits in the place that its state's will take.
      d_states[at(t)] = launch.simd.dot(d_summary, states + at(t), size);
      expected += weights[t] * d_states[at(t)];
    }
    // Backwards, because every step also adds to the last one's gradient.
    for (size_t t = steps; t-- > 0;) {
      const float d_likeness =
          weights[t] * (d_states[at(t)] - expected) / static_cast<float>(steps);
      launch.simd.combine(weights[t], d_summary, d_likeness, states + at(steps - 1),
                          d_states + at(t), size);
      launch.simd.add_scaled(d_likeness, states + at(t), d_states + at(steps - 1), size);
    }
  });
}

}  // namespace mscred::cpu
