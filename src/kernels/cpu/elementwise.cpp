// Operations that pass over their tensors once. Memory bounds them, so plain loops do.

#include <cmath>
#include <numeric>

#include "kernels/classifier_math.h"
#include "kernels/cpu/operators.h"

namespace mscred::cpu {
namespace {

// Elements per task: enough to dwarf the cost of handing it out.
constexpr size_t kStretch = 8192;
// Less is worth a worker's while where the elements are already in its cache.
constexpr size_t kLeastShare = 2048;

/// Adds up term(first, end) over fixed pieces of [0, count), in a fixed order.
template <class Term>
double sum_in_pieces(const Launch& launch, size_t count, const Term& term) {
  std::array<double, 64> sums{};
  const size_t length = ceil_div(count, sums.size());
  launch.threads.for_each_in_shares(ceil_div(count, length), [&](size_t piece, size_t) {
    sums[piece] = term(piece * length, std::min(count, (piece + 1) * length));
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double clip_factor(const Launch& launch, const AdamStep& op) {
  if (op.max_norm == 0) return 1;
  const float* gradient = op.gradient.as<float>();
  const double squares = sum_in_pieces(launch, op.gradient.size(), [&](size_t first, size_t end) {
    return launch.simd.dot(gradient + first, gradient + first, end - first);
  });
  return std::min(1.0, op.max_norm / (std::sqrt(squares) + AdamStep::kClipEpsilon));
}

}  // namespace

void run(const Launch& launch, const SeluGradient& op) {
  launch.for_each_stretch(op.output.size(), kStretch, [&](size_t first, size_t end) {
    constexpr auto kFloor = static_cast<float>(kSeluScale * kSeluAlpha);
    const float* output = op.output.as<float>();
    float* gradient = op.gradient.as<float>();
    for (size_t i = first; i < end; ++i) {
      gradient[i] *= output[i] > 0 ? static_cast<float>(kSeluScale) : output[i] + kFloor;
    }
  });
}

void run(const Launch& launch, const LeakyRelu& op) {
  run(launch, LeakyReluGradient{op.values, op.leak, op.values});
}

void run(const Launch& launch, const LeakyReluGradient& op) {
  launch.for_each_share(op.output.size(), kLeastShare, [&](size_t first, size_t end) {
    const auto leak = static_cast<float>(op.leak);
    const float* output = op.output.as<float>();
    float* gradient = op.gradient.as<float>();
    for (size_t i = first; i < end; ++i) gradient[i] *= output[i] > 0 ? 1 : leak;
  });
}

void run(const Launch& launch, const Gather& op) {
  // Shuffled rows come from main memory, so several must be on their way at once.
  constexpr size_t kAhead = 16;
  const size_t size = op.to.shape().item_size();
  const float* from = op.from.as<float>();
  float* to = op.to.as<float>();
  launch.for_each_share(op.to.items(), ceil_div(kLeastShare, size), [&](size_t first, size_t end) {
    for (size_t item = first; item < end; ++item) {
      const float* later = from + index_at(op.slots, std::min(item + kAhead, end - 1)) * size;
      __builtin_prefetch(later);
      __builtin_prefetch(later + size - 1);
      std::copy_n(from + index_at(op.slots, item) * size, size, to + item * size);
    }
  });
}

void run(const Launch& launch, const ChannelCopy& op) {
  const size_t from_channels = op.from.shape()[3];
  const size_t to_channels = op.to.shape()[3];
  const size_t pixels = op.from.size() / from_channels;
  launch.for_each_stretch(pixels, ceil_div(kStretch, op.count), [&](size_t first, size_t end) {
    const float* from = op.from.as<float>() + first * from_channels + op.from_channel;
    float* to = op.to.as<float>() + first * to_channels + op.to_channel;
    (op.accumulate ? launch.simd.add_rows : launch.simd.copy_rows)(
        from, from_channels, to, to_channels, end - first, op.count);
  });
}

void run(const Launch& launch, const SquaredError& op) {
  const size_t size = op.output.shape().item_size();
  const auto slope = static_cast<float>(2 * op.weight);
  float* gradient = op.gradient.as<float>();
  const double squares = sum_in_pieces(launch, op.output.items(), [&](size_t first, size_t end) {
    double sum = 0;
    for (size_t item = first; item < end; ++item) {
      const float* output = op.output.as<float>() + item * size;
      const float* target = op.targets.as<float>() + index_at(op.slots, item) * size;
      for (size_t i = 0; i < size; i += kStretch) {
        sum += launch.simd.squared_error(output + i, target + i, slope,
                                         gradient == nullptr ? nullptr : gradient + item * size + i,
                                         std::min(kStretch, size - i));
      }
    }
    return sum;
  });
  *op.loss.as<float>() += static_cast<float>(op.weight * squares);
}

void run(const Launch& launch, const FocalLoss& op) {
  const size_t classes = op.logits.shape().item_size();
  float* gradient = op.gradient.as<float>();
  const double total = sum_in_pieces(launch, op.logits.items(), [&](size_t first, size_t end) {
    double sum = 0;
    for (size_t row = first; row < end; ++row) {
      const size_t label = index_at(op.labels, index_at(op.slots, row));
      sum += focal_term(op.logits.as<float>() + row * classes, classes, label,
                        static_cast<float>(op.gamma),
                        static_cast<float>(op.weight) * op.class_weights.as<float>()[label],
                        gradient == nullptr ? nullptr : gradient + row * classes);
    }
    return sum;
  });
  *op.loss.as<float>() += static_cast<float>(total);
}

void run(const Launch& launch, const Ramps& op) {
  const RampTable table(op.table);
  launch.for_each_stretch(op.input.items(), ceil_div(kStretch, table.ramps),
                          [&](size_t first, size_t end) {
                            for (size_t row = first; row < end; ++row) {
                              const float* input = op.input.as<float>() + row * table.columns;
                              float* output = op.output.as<float>() + row * table.ramps;
                              for (size_t column = 0; column < table.columns; ++column)
                                table.spread(input[column], column, output);
                            }
                          });
}

void run(const Launch& launch, const RampsGradient& op) {
  const RampTable table(op.table);
  launch.for_each_stretch(
      op.output.items(), ceil_div(kStretch, table.ramps), [&](size_t first, size_t end) {
        for (size_t row = first; row < end; ++row) {
          const float* output = op.output.as<float>() + row * table.ramps;
          const float* gradient = op.output_gradient.as<float>() + row * table.ramps;
          float* sums = op.input_gradient.as<float>() + row * table.columns;
          for (size_t column = 0; column < table.columns; ++column)
            sums[column] = table.gather(column, output, gradient);
        }
      });
}

void run(const Launch& launch, const SignStep& op) {
  const size_t columns = op.reach.size();
  launch.for_each_stretch(
      op.values.items(), ceil_div(kStretch, columns), [&](size_t first, size_t end) {
        const float* gradient = op.gradient.as<float>();
        const float* origin = op.origin.as<float>();
        const float* reach = op.reach.as<float>();
        float* values = op.values.as<float>();
        for (size_t start = first * columns; start < end * columns; start += columns) {
          for (size_t i = start; i < start + columns; ++i)
            values[i] = sign_step(values[i], gradient[i], origin[i], reach[i - start],
                                  static_cast<float>(op.share));
        }
      });
}

void run(const Launch& launch, const ResidualScores& op) {
  const size_t signals = op.rebuilt.shape()[1];
  const size_t length = signals * kScales;
  const auto limit = static_cast<float>(op.count_above);
  launch.threads.for_each(op.rebuilt.items() * signals, [&](size_t row, size_t) {
    const size_t signal = row % signals;
    const size_t frame_row = index_at(op.slots, row / signals) * signals + signal;
    const float* observed = op.frames.as<float>() + frame_row * length;
    const float* rebuilt = op.rebuilt.as<float>() + row * length;
    const float* mean = op.mean.as<float>() + signal * length;
    const float* deviation = op.deviation.as<float>() + signal * length;
    std::array<float, kScales> sums{};
    for (size_t pair = 0; pair < length; pair += kScales) {
      for (size_t scale = 0; scale < kScales; ++scale) {
        const size_t i = pair + scale;
        const float z = (observed[i] - rebuilt[i] - mean[i]) / deviation[i];
        sums[scale] += limit == 0 ? z * z : static_cast<float>(z * z > limit);
      }
    }
    for (size_t scale = 0; scale < kScales; ++scale) {
      op.scores.as<float>()[row * kScales + scale] =
          limit == 0 ? sums[scale] / static_cast<float>(signals) : sums[scale];
    }
  });
}

void run(const Launch& launch, const MovingAverage& op) {
  const float* values = op.values.as<float>();
  float* average = op.average.as<float>();
  const auto share = static_cast<float>(op.share);
  launch.for_each_stretch(op.average.size(), kStretch, [=](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) average[i] += share * (values[i] - average[i]);
  });
}

void run(const Launch& launch, const AdamStep& op) {
  constexpr auto kMeanRate = static_cast<float>(1 - AdamStep::kBeta1);
  constexpr auto kSquareRate = static_cast<float>(1 - AdamStep::kBeta2);
  constexpr auto kEpsilon = static_cast<float>(AdamStep::kEpsilon);
  const auto step = static_cast<double>(op.step);
  const auto clip = static_cast<float>(clip_factor(launch, op));
  const auto keep = static_cast<float>(1 - op.learning_rate * op.weight_decay);
  const auto rate = static_cast<float>(op.learning_rate / (1 - std::pow(AdamStep::kBeta1, step)));
  const auto unbias = static_cast<float>(1 / (1 - std::pow(AdamStep::kBeta2, step)));
  const float* gradient = op.gradient.as<float>();
  float* weights = op.weights.as<float>();
  float* mean = op.mean.as<float>();
  float* mean_square = op.mean_square.as<float>();
  launch.for_each_stretch(op.weights.size(), kStretch, [=](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) {
      const float slope = gradient[i] * clip;
      mean[i] += kMeanRate * (slope - mean[i]);
      mean_square[i] += kSquareRate * (slope * slope - mean_square[i]);
      weights[i] =
          keep * weights[i] - rate * mean[i] / (std::sqrt(mean_square[i] * unbias) + kEpsilon);
    }
  });
}

}  // namespace mscred::cpu
