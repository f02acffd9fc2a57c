#pragma once

// The arguments of every back-end operation, which are also its specification.
// Images are [batch, height, width, channels]. Index tensors are i32; all others have the back
// end's element type. No output may overlap an input unless its comment says so.
// Only code that runs an operation includes this, so that a new one rebuilds little.

#include <array>
#include <variant>

#include "kernels/activation.h"
#include "kernels/backend.h"

namespace mscred {

/// frames[f, i, j, s] = mean of series[r, i] * series[r, j] over the windows[s] rows up to ends[f].
struct Signatures {
  ConstView series;  ///< [rows, signals]
  ConstView ends;    ///< [frames], each at least the longest window - 1
  std::array<size_t, kScales> windows{};
  View frames;  ///< [frames, signals, signals, kScales]
};

/// output = activation(filter applied to input + bias). Applied transposed, the filter maps its
/// output shape to its input shape: that is both the data gradient and the transposed convolution.
struct Convolution {
  const Filter& filter;
  bool transposed = false;
  ConstView input;
  ConstView bias;  ///< [output channels], or absent
  Activation activation = Activation::none;
  bool accumulate = false;  ///< Add to `output`; there is then no bias or activation.
  View output;
};

/// Adds the gradient of a convolution's weights to `gradient`.
struct WeightGradient {
  const Filter& filter;
  ConstView input;            ///< filter.shape().input(batch)
  ConstView output_gradient;  ///< filter.shape().output(batch)
  View gradient;              ///< filter.shape().weights()
};

/// Adds each channel's sum over all pixels to `gradient`.
struct BiasGradient {
  ConstView output_gradient;
  View gradient;  ///< [channels]
};

/// Turns the gradient of SELU's output into that of its input, in place.
struct SeluGradient {
  ConstView output;
  View gradient;
};

/// Multiplies the values below 0 by `leak`, in place. With no leak, this is ReLU.
struct LeakyRelu {
  View values;
  double leak = 0;
};

/// Turns the gradient of a leaky ReLU's output into that of its input, in place.
struct LeakyReluGradient {
  ConstView output;
  double leak = 0;
  View gradient;
};

/// Measures each column of a batch, and moves the running statistics towards what it finds.
struct BatchStatistics {
  ConstView input;  ///< [rows, columns], with at least one row; the others are [columns]
  View mean;
  View variance;  ///< the mean square about `mean`
  View running_mean;
  View running_variance;  ///< follows the unbiased variance, or 0 for a single row
  double momentum = 0.1;
};

/// output = (input - mean) / sqrt(variance + epsilon) * scale + shift, column by column.
struct BatchNorm {
  static constexpr double kUsualEpsilon = 1e-5;

  ConstView input;  ///< [rows, columns]
  ConstView mean;
  ConstView variance;
  ConstView scale;
  ConstView shift;
  View output;
  double epsilon = kUsualEpsilon;
  bool silu = false;  ///< Then apply SiLU, whose input thus needs no memory.
};

/// The gradients of a `BatchNorm` whose mean and variance were the `BatchStatistics` of its input.
struct BatchNormGradient {
  ConstView input;
  ConstView mean;
  ConstView variance;
  ConstView scale;
  View gradient;        ///< in: that of the output; out: that of `input`
  View scale_gradient;  ///< added to
  View shift_gradient;  ///< added to
  double epsilon = BatchNorm::kUsualEpsilon;
  ConstView silu_shift;  ///< the norm's `shift` if it applied SiLU, and else absent
};

/// Advances a ConvLSTM by one frame for a whole batch. Gates are in the order input, candidate,
/// forget, output. Both previous states are absent at the first step, where they would be zero.
struct LstmStep {
  const Filter& hidden_filter;
  ConstView frame_gates;  ///< [frames, h, w, 4c]: each frame's input convolution, with the bias
  ConstView slots;        ///< [batch]: the frame that each sequence reads
  ConstView previous_hidden;
  ConstView previous_cell;
  View hidden;  ///< [batch, h, w, c]
  View cell;    ///< [batch, h, w, c]; may be `previous_cell`
  View gates;   ///< [batch, h, w, 4c], activated, for the backward pass; or absent
};

/// The gate arithmetic of one step, backwards. The convolutions' gradients are the caller's.
struct LstmStepGradient {
  ConstView slots;          ///< [batch], all different
  ConstView previous_cell;  ///< absent at the first step
  ConstView cell;
  ConstView hidden_gradient;
  View cell_gradient;         ///< in: that of `cell` from later steps; out: that of `previous_cell`
  View gates;                 ///< in: activated gates; out: the gradient before their activation
  View frame_gates_gradient;  ///< [frames, h, w, 4c]: the same gradient is added at `slots`
};

/// summary = the states weighted by the softmax of (state . last state) / steps.
struct Attention {
  ConstView states;  ///< [steps * batch, h, w, c], step by step
  View weights;      ///< [batch, steps]
  View summary;      ///< [batch, h, w, c]
};

struct AttentionGradient {
  ConstView states;
  ConstView weights;
  ConstView summary_gradient;
  View states_gradient;  ///< overwritten
};

/// Copies `count` channels of every pixel, to join, split or add images.
struct ChannelCopy {
  ConstView from;
  size_t from_channel = 0;
  View to;
  size_t to_channel = 0;
  size_t count = 0;
  bool accumulate = false;  ///< Add to `to`.
};

/// Each channel's largest value within `reach` pixels, across and down. The size stays.
struct MaxPool {
  ConstView input;
  size_t reach = 0;
  View output;
};

/// Adds each output's gradient to that of the first input, row by row, that has its value.
struct MaxPoolGradient {
  ConstView input;
  size_t reach = 0;
  ConstView output;
  ConstView output_gradient;
  View input_gradient;
};

/// Makes four pixels of each.
struct Upsample {
  ConstView input;
  View output;
};

struct UpsampleGradient {
  ConstView output_gradient;
  View input_gradient;  ///< added to
};

/// average += share * (values - average).
struct MovingAverage {
  ConstView values;
  double share = 0;
  View average;
};

/// to[b] = from[slots[b]].
struct Gather {
  ConstView from;
  ConstView slots;
  View to;
};

/// loss += weight * sum of (output[b] - targets[slots[b]])^2.
struct SquaredError {
  ConstView output;
  ConstView targets;
  ConstView slots;
  double weight = 1;
  View loss;      ///< [1]
  View gradient;  ///< of that term with respect to `output`; or absent
};

/// With c = labels[slots[b]] and p the softmax of logits[b] at c,
/// loss += weight * sum of -class_weights[c] * (1 - p)^gamma * ln p. With no gamma, this is
/// cross-entropy.
struct FocalLoss {
  ConstView logits;  ///< [batch, classes]
  ConstView labels;
  ConstView slots;
  ConstView class_weights;
  double gamma = 0;
  double weight = 1;
  View loss;      ///< [1]
  View gradient;  ///< of that term with respect to `logits`; or absent
};

/// Moves each value by `share` of its column's reach in the direction of its gradient's sign, but
/// no further than that reach from its origin.
struct SignStep {
  ConstView gradient;  ///< [rows, columns]
  ConstView origin;
  ConstView reach;  ///< [columns]
  double share = 1;
  View values;
};

/// Spreads each column over several. With the column c for which starts[c] <= j < starts[c + 1],
/// output[b, j] = clamp((input[b, c] - centres[j]) * slopes[j], lows[j], highs[j]).
struct Ramps {
  struct Table {
    ConstView starts;  ///< [columns + 1]; the others are [ramps]
    ConstView centres;
    ConstView slopes;
    ConstView lows;
    ConstView highs;
  };

  Table table;
  ConstView input;  ///< [rows, columns]
  View output;      ///< [rows, ramps]
};

struct RampsGradient {
  Ramps::Table table;
  ConstView output;
  ConstView output_gradient;
  View input_gradient;  ///< overwritten
};

/// With z = (frames[slots[b]] - rebuilt[b] - mean) / deviation, scores[b, i, s] sums up the row
/// z[i, :, s]: its mean square, or how many of its squares exceed `count_above` if that is set.
struct ResidualScores {
  ConstView frames;
  ConstView slots;
  ConstView rebuilt;
  ConstView mean;       ///< [signals, signals, kScales]
  ConstView deviation;  ///< [signals, signals, kScales]
  double count_above = 0;
  View scores;  ///< [batch, signals, kScales]
};

/// One step of Adam, or of AdamW when there is weight decay.
struct AdamStep {
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;
  static constexpr double kClipEpsilon = 1e-6;

  View weights;
  ConstView gradient;
  View mean;
  View mean_square;
  size_t step = 1;  ///< counted from 1
  double learning_rate = 0;
  double weight_decay = 0;
  double max_norm = 0;  ///< A longer gradient is scaled down to this; 0 for no limit.
};

struct Operation
    : std::variant<Signatures, Convolution, WeightGradient, BiasGradient, SeluGradient, LeakyRelu,
                   LeakyReluGradient, BatchStatistics, BatchNorm, BatchNormGradient, LstmStep,
                   LstmStepGradient, Attention, AttentionGradient, ChannelCopy, MaxPool,
                   MaxPoolGradient, Upsample, UpsampleGradient, MovingAverage, Gather, SquaredError,
                   FocalLoss, SignStep, Ramps, RampsGradient, ResidualScores, AdamStep> {
  using variant::variant;
};

}  // namespace mscred
