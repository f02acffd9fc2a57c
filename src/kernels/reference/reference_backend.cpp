#include "kernels/reference/reference_backend.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "kernels/host_backend.h"
#include "kernels/operations.h"

namespace mscred {
namespace {

struct ReferenceFilter final : Filter {
  using Filter::Filter;
  size_t workspace_bytes() const override { return 0; }
  const double* weights = nullptr;
};

const double* weights_of(const Filter& filter) {
  return dynamic_cast<const ReferenceFilter&>(filter).weights;
}

double sigmoid(double x) {
  return 1 / (1 + std::exp(-x));
}

double selu(double x) {
  return kSeluScale * (x > 0 ? x : kSeluAlpha * std::expm1(x));
}

double silu(double x) {
  return x * sigmoid(x);
}

double silu_slope(double x) {
  return sigmoid(x) * (1 + x * sigmoid(-x));
}

/// The element of `images` that max pooling takes for the element `at`.
size_t first_largest(ConstView images, size_t reach, size_t at) {
  const Shape& shape = images.shape();
  const auto apart = [](size_t a, size_t b) { return std::max(a, b) - std::min(a, b); };
  const size_t pixel = at % shape.item_size() / shape[3];
  std::optional<size_t> best;
  for (size_t other = 0; other < shape[1] * shape[2]; ++other) {
    if (apart(other / shape[2], pixel / shape[2]) > reach ||
        apart(other % shape[2], pixel % shape[2]) > reach)
      continue;
    const size_t i = at + (other - pixel) * shape[3];
    if (!best || images.as<double>()[i] > images.as<double>()[*best]) best = i;
  }
  return best.value_or(at);
}

/// The element that upsampling copies to the element `at` of images of this shape.
size_t upsampled_from(const Shape& shape, size_t at) {
  const size_t pixel = at / shape[3];
  return (pixel / shape[2] / 2 * (shape[2] / 2) + pixel % shape[2] / 2) * shape[3] + at % shape[3];
}

double dot(const double* a, const double* b, size_t count) {
  return std::inner_product(a, a + count, b, 0.0);
}

size_t index_at(ConstView indices, size_t position) {
  return static_cast<size_t>(indices.as<std::int32_t>()[position]);
}

/// Calls visit(input index, weight index, output index) for every product of a convolution.
template <class Visit>
void for_each_product(const ConvShape& shape, size_t batch, const Visit& visit) {
  for (size_t image = 0; image < batch; ++image) {
    for (size_t pixel = 0; pixel < shape.out_pixels(); ++pixel) {
      for (size_t tap = 0; tap < shape.taps(); ++tap) {
        const auto source = shape.input_pixel(pixel, tap);
        if (!source) continue;
        const size_t input = (image * shape.in_pixels() + *source) * shape.in_channels;
        const size_t output = (image * shape.out_pixels() + pixel) * shape.out_channels;
        for (size_t in = 0; in < shape.in_channels; ++in) {
          for (size_t out = 0; out < shape.out_channels; ++out) {
            visit(input + in, (tap * shape.in_channels + in) * shape.out_channels + out,
                  output + out);
          }
        }
      }
    }
  }
}

/// A gate of an LSTM step before its activation.
double gate_sum(const LstmStep& op, size_t image, size_t pixel, size_t gate) {
  const ConvShape& shape = op.hidden_filter.shape();
  const size_t frame_pixel = index_at(op.slots, image) * shape.out_pixels() + pixel;
  double sum = op.frame_gates.as<double>()[frame_pixel * shape.out_channels + gate];
  const double* hidden = op.previous_hidden.as<double>();
  const double* weights = weights_of(op.hidden_filter);
  for (size_t tap = 0; hidden != nullptr && tap < shape.taps(); ++tap) {
    const auto source = shape.input_pixel(pixel, tap);
    if (!source) continue;
    for (size_t in = 0; in < shape.in_channels; ++in) {
      sum += hidden[(image * shape.in_pixels() + *source) * shape.in_channels + in] *
             weights[(tap * shape.in_channels + in) * shape.out_channels + gate];
    }
  }
  return sum;
}

class ReferenceBackend final : public HostBackend {
 public:
  std::string name() const override { return "reference"; }
  ElementType element_type() const override { return ElementType::f64; }

  std::unique_ptr<Filter> make_filter(const ConvShape& shape) const override {
    return std::make_unique<ReferenceFilter>(shape);
  }

  void load_filter(const Context&, ConstView weights, Filter& filter) const override {
    dynamic_cast<ReferenceFilter&>(filter).weights = weights.as<double>();
  }

  void run(const Context& context, const Operation& operation) const override {
    std::visit([&](const auto& op) { apply(context, op); }, operation);
  }

 private:
  void apply(const Context&, const Signatures& op) const {
    const size_t signals = op.series.shape()[1];
    const double* series = op.series.as<double>();
    const std::span cells(op.frames.as<double>(), op.frames.size());
    auto cell = cells.begin();
    for (size_t frame = 0; frame < op.frames.items(); ++frame) {
      const size_t end = index_at(op.ends, frame);
      for (size_t pair = 0; pair < signals * signals; ++pair) {
        for (const size_t window : op.windows) {
          double sum = 0;
          for (size_t row = end + 1 - window; row <= end; ++row) {
            sum += series[row * signals + pair / signals] * series[row * signals + pair % signals];
          }
          *cell++ = sum / static_cast<double>(window);
        }
      }
    }
  }

  void apply(const Context&, const Convolution& op) const {
    const double* input = op.input.as<double>();
    const double* weights = weights_of(op.filter);
    double* output = op.output.as<double>();
    for (size_t i = 0; !op.accumulate && i < op.output.size(); ++i) {
      output[i] = op.bias.empty() ? 0 : op.bias.as<double>()[i % op.bias.size()];
    }
    for_each_product(op.filter.shape(), op.input.items(), [&](size_t in, size_t w, size_t out) {
      if (op.transposed) std::swap(in, out);
      output[out] += input[in] * weights[w];
    });
    if (op.activation != Activation::none) {
      std::transform(output, output + op.output.size(), output,
                     op.activation == Activation::selu ? selu : silu);
    }
  }

  void apply(const Context&, const WeightGradient& op) const {
    const double* input = op.input.as<double>();
    const double* output_gradient = op.output_gradient.as<double>();
    double* gradient = op.gradient.as<double>();
    for_each_product(op.filter.shape(), op.input.items(), [&](size_t in, size_t w, size_t out) {
      gradient[w] += input[in] * output_gradient[out];
    });
  }

  void apply(const Context&, const BiasGradient& op) const {
    for (size_t i = 0; i < op.output_gradient.size(); ++i) {
      op.gradient.as<double>()[i % op.gradient.size()] += op.output_gradient.as<double>()[i];
    }
  }

  void apply(const Context&, const SeluGradient& op) const {
    for (size_t i = 0; i < op.output.size(); ++i) {
      const double output = op.output.as<double>()[i];
      op.gradient.as<double>()[i] *= output > 0 ? kSeluScale : output + kSeluScale * kSeluAlpha;
    }
  }

  void apply(const Context&, const LeakyRelu& op) const {
    for (double& value : std::span(op.values.as<double>(), op.values.size())) {
      value *= value > 0 ? 1 : op.leak;
    }
  }

  void apply(const Context&, const LeakyReluGradient& op) const {
    for (size_t i = 0; i < op.output.size(); ++i) {
      op.gradient.as<double>()[i] *= op.output.as<double>()[i] > 0 ? 1 : op.leak;
    }
  }

  void apply(const Context&, const BatchStatistics& op) const {
    const double* input = op.input.as<double>();
    const size_t columns = op.mean.size();
    const auto rows = static_cast<double>(op.input.items());
    for (size_t column = 0; column < columns; ++column) {
      double mean = 0;
      double squares = 0;
      for (size_t i = column; i < op.input.size(); i += columns) mean += input[i] / rows;
      for (size_t i = column; i < op.input.size(); i += columns) {
        squares += (input[i] - mean) * (input[i] - mean);
      }
      op.mean.as<double>()[column] = mean;
      op.variance.as<double>()[column] = squares / rows;
      double& running_mean = op.running_mean.as<double>()[column];
      double& running_variance = op.running_variance.as<double>()[column];
      running_mean = std::lerp(running_mean, mean, op.momentum);
      running_variance =
          std::lerp(running_variance, squares / std::max(rows - 1, 1.0), op.momentum);
    }
  }

  void apply(const Context&, const BatchNorm& op) const {
    for (size_t i = 0; i < op.input.size(); ++i) {
      const size_t column = i % op.mean.size();
      const double deviation = std::sqrt(op.variance.as<double>()[column] + op.epsilon);
      const double z = (op.input.as<double>()[i] - op.mean.as<double>()[column]) / deviation;
      const double value = z * op.scale.as<double>()[column] + op.shift.as<double>()[column];
      op.output.as<double>()[i] = op.silu ? silu(value) : value;
    }
  }

  void apply(const Context&, const BatchNormGradient& op) const {
    double* gradient = op.gradient.as<double>();
    const size_t columns = op.mean.size();
    const auto rows = static_cast<double>(op.input.items());
    for (size_t column = 0; column < columns; ++column) {
      const double deviation = std::sqrt(op.variance.as<double>()[column] + op.epsilon);
      const auto z = [&](size_t i) {
        return (op.input.as<double>()[i] - op.mean.as<double>()[column]) / deviation;
      };
      double d_shift = 0;
      double d_scale = 0;
      for (size_t i = column; i < op.input.size(); i += columns) {
        if (const double* shift = op.silu_shift.as<double>())
          gradient[i] *= silu_slope(z(i) * op.scale.as<double>()[column] + shift[column]);
        d_shift += gradient[i];
        d_scale += gradient[i] * z(i);
      }
      for (size_t i = column; i < op.input.size(); i += columns) {
        gradient[i] -= (d_shift + z(i) * d_scale) / rows;
        gradient[i] *= op.scale.as<double>()[column] / deviation;
      }
      op.scale_gradient.as<double>()[column] += d_scale;
      op.shift_gradient.as<double>()[column] += d_shift;
    }
  }

  void apply(const Context&, const LstmStep& op) const {
    const size_t channels = op.hidden.shape()[3];
    const size_t pixels = op.hidden.shape().item_size() / channels;
    for (size_t i = 0; i < op.hidden.size(); ++i) {
      const size_t channel = i % channels;
      const size_t pixel = i / channels;
      const auto sum = [&](size_t gate) {
        return gate_sum(op, pixel / pixels, pixel % pixels, gate * channels + channel);
      };
      const std::array gates{sigmoid(sum(0)), std::tanh(sum(1)), sigmoid(sum(2) + kForgetBias),
                             sigmoid(sum(3))};
      const double previous = op.previous_cell.empty() ? 0 : op.previous_cell.as<double>()[i];
      const double cell = previous * gates[2] + gates[0] * gates[1];
      op.cell.as<double>()[i] = cell;
      op.hidden.as<double>()[i] = gates[3] * std::tanh(cell);
      for (size_t gate = 0; !op.gates.empty() && gate < 4; ++gate) {
        op.gates.as<double>()[(pixel * 4 + gate) * channels + channel] = gates[gate];
      }
    }
  }

  void apply(const Context&, const LstmStepGradient& op) const {
    const size_t channels = op.cell.shape()[3];
    for (size_t i = 0; i < op.cell.size(); ++i) {
      double* gates = op.gates.as<double>() + i / channels * 4 * channels + i % channels;
      const double admit = gates[0];
      const double candidate = gates[channels];
      const double forget = gates[2 * channels];
      const double output = gates[3 * channels];
      const double previous = op.previous_cell.empty() ? 0 : op.previous_cell.as<double>()[i];
      const double squashed = std::tanh(op.cell.as<double>()[i]);
      const double d_hidden = op.hidden_gradient.as<double>()[i];
      const double d_cell =
          op.cell_gradient.as<double>()[i] + d_hidden * output * (1 - squashed * squashed);
      gates[0] = d_cell * candidate * admit * (1 - admit);
      gates[channels] = d_cell * admit * (1 - candidate * candidate);
      gates[2 * channels] = d_cell * previous * forget * (1 - forget);
      gates[3 * channels] = d_hidden * squashed * output * (1 - output);
      op.cell_gradient.as<double>()[i] = d_cell * forget;
    }
    const size_t size = op.gates.shape().item_size();
    for (size_t i = 0; i < op.gates.size(); ++i) {
      op.frame_gates_gradient.as<double>()[index_at(op.slots, i / size) * size + i % size] +=
          op.gates.as<double>()[i];
    }
  }

  void apply(const Context& context, const Attention& op) const {
    const size_t batch = op.summary.items();
    const size_t steps = op.weights.shape()[1];
    const size_t size = op.summary.shape().item_size();
    zero(context, op.summary);
    for (size_t item = 0; item < batch; ++item) {
      const auto state = [&](size_t t) {
        return op.states.as<double>() + (t * batch + item) * size;
      };
      double* weights = op.weights.as<double>() + item * steps;
      for (size_t t = 0; t < steps; ++t) {
        weights[t] = dot(state(t), state(steps - 1), size) / static_cast<double>(steps);
      }
      const double largest = *std::max_element(weights, weights + steps);
      for (size_t t = 0; t < steps; ++t) weights[t] = std::exp(weights[t] - largest);
      const double total = std::accumulate(weights, weights + steps, 0.0);
      for (size_t t = 0; t < steps; ++t) {
        weights[t] /= total;
        for (size_t i = 0; i < size; ++i) {
          op.summary.as<double>()[item * size + i] += weights[t] * state(t)[i];
        }
      }
    }
  }

  void apply(const Context& context, const AttentionGradient& op) const {
    const size_t batch = op.summary_gradient.items();
    const size_t steps = op.weights.shape()[1];
    const size_t size = op.summary_gradient.shape().item_size();
    const double* states = op.states.as<double>();
    double* d_states = op.states_gradient.as<double>();
    zero(context, op.states_gradient);
    for (size_t item = 0; item < batch; ++item) {
      const auto at = [&](size_t t) { return (t * batch + item) * size; };
      const double* weights = op.weights.as<double>() + item * steps;
      const double* d_summary = op.summary_gradient.as<double>() + item * size;
      double expected = 0;
      for (size_t t = 0; t < steps; ++t)
        expected += weights[t] * dot(d_summary, states + at(t), size);
      for (size_t t = 0; t < steps; ++t) {
        const double d_likeness = weights[t] * (dot(d_summary, states + at(t), size) - expected) /
                                  static_cast<double>(steps);
        for (size_t i = 0; i < size; ++i) {
          d_states[at(t) + i] += weights[t] * d_summary[i] + d_likeness * states[at(steps - 1) + i];
          d_states[at(steps - 1) + i] += d_likeness * states[at(t) + i];
        }
      }
    }
  }

  void apply(const Context&, const ChannelCopy& op) const {
    const size_t from_channels = op.from.shape()[3];
    for (size_t pixel = 0; pixel < op.from.size() / from_channels; ++pixel) {
      const double* from = op.from.as<double>() + pixel * from_channels + op.from_channel;
      double* to = op.to.as<double>() + pixel * op.to.shape()[3] + op.to_channel;
      for (size_t i = 0; i < op.count; ++i) to[i] = from[i] + (op.accumulate ? to[i] : 0);
    }
  }

  void apply(const Context&, const MaxPool& op) const {
    for (size_t i = 0; i < op.output.size(); ++i)
      op.output.as<double>()[i] = op.input.as<double>()[first_largest(op.input, op.reach, i)];
  }

  void apply(const Context&, const MaxPoolGradient& op) const {
    for (size_t i = 0; i < op.output.size(); ++i) {
      op.input_gradient.as<double>()[first_largest(op.input, op.reach, i)] +=
          op.output_gradient.as<double>()[i];
    }
  }

  void apply(const Context&, const Upsample& op) const {
    for (size_t i = 0; i < op.output.size(); ++i)
      op.output.as<double>()[i] = op.input.as<double>()[upsampled_from(op.output.shape(), i)];
  }

  void apply(const Context&, const UpsampleGradient& op) const {
    for (size_t i = 0; i < op.output_gradient.size(); ++i) {
      op.input_gradient.as<double>()[upsampled_from(op.output_gradient.shape(), i)] +=
          op.output_gradient.as<double>()[i];
    }
  }

  void apply(const Context&, const MovingAverage& op) const {
    double* average = op.average.as<double>();
    for (size_t i = 0; i < op.average.size(); ++i)
      average[i] = std::lerp(average[i], op.values.as<double>()[i], op.share);
  }

  void apply(const Context&, const Gather& op) const {
    for (size_t item = 0; item < op.to.items(); ++item) {
      convert(op.from.slice(index_at(op.slots, item), 1), op.to.slice(item, 1));
    }
  }

  void apply(const Context&, const SquaredError& op) const {
    const size_t size = op.output.shape().item_size();
    for (size_t i = 0; i < op.output.size(); ++i) {
      const double error = op.output.as<double>()[i] -
                           op.targets.as<double>()[index_at(op.slots, i / size) * size + i % size];
      *op.loss.as<double>() += op.weight * error * error;
      if (!op.gradient.empty()) op.gradient.as<double>()[i] = 2 * op.weight * error;
    }
  }

  void apply(const Context&, const FocalLoss& op) const {
    const size_t classes = op.logits.shape().item_size();
    for (size_t row = 0; row < op.logits.items(); ++row) {
      const std::span logits(op.logits.as<double>() + row * classes, classes);
      const size_t label = index_at(op.labels, index_at(op.slots, row));
      const double top = std::ranges::max(logits);
      double total = 0;
      for (const double logit : logits) total += std::exp(logit - top);
      const double log_p = logits[label] - top - std::log(total);
      const double miss = -std::expm1(log_p);
      const double weight = op.weight * op.class_weights.as<double>()[label];
      *op.loss.as<double>() -= weight * std::pow(miss, op.gamma) * log_p;
      const double by_focus =
          miss > 0 ? op.gamma * std::pow(miss, op.gamma - 1) * std::exp(log_p) * log_p : 0;
      const double by_log_p = weight * (by_focus - std::pow(miss, op.gamma));
      for (size_t i = 0; i < classes && !op.gradient.empty(); ++i) {
        op.gradient.as<double>()[row * classes + i] =
            by_log_p * ((i == label ? 1 : 0) - std::exp(logits[i] - top) / total);
      }
    }
  }

  /// Calls visit(place of the input, place of the output, ramp).
  template <class Visit>
  static void for_each_ramp(const Ramps::Table& table, size_t rows, const Visit& visit) {
    const size_t columns = table.starts.size() - 1;
    const auto start = [&](size_t column) {
      return static_cast<size_t>(table.starts.as<std::int32_t>()[column]);
    };
    for (size_t i = 0; i < rows * columns; ++i) {
      for (size_t j = start(i % columns); j < start(i % columns + 1); ++j)
        visit(i, i / columns * table.centres.size() + j, j);
    }
  }

  void apply(const Context&, const Ramps& op) const {
    const Ramps::Table& table = op.table;
    for_each_ramp(table, op.input.items(), [&](size_t from, size_t to, size_t j) {
      op.output.as<double>()[to] =
          std::clamp((op.input.as<double>()[from] - table.centres.as<double>()[j]) *
                         table.slopes.as<double>()[j],
                     table.lows.as<double>()[j], table.highs.as<double>()[j]);
    });
  }

  void apply(const Context& context, const RampsGradient& op) const {
    const Ramps::Table& table = op.table;
    zero(context, op.input_gradient);
    for_each_ramp(table, op.output.items(), [&](size_t from, size_t to, size_t j) {
      const double value = op.output.as<double>()[to];
      if (value > table.lows.as<double>()[j] && value < table.highs.as<double>()[j])
        op.input_gradient.as<double>()[from] +=
            op.output_gradient.as<double>()[to] * table.slopes.as<double>()[j];
    });
  }

  void apply(const Context&, const SignStep& op) const {
    for (size_t i = 0; i < op.values.size(); ++i) {
      const double reach = op.reach.as<double>()[i % op.reach.size()];
      const double origin = op.origin.as<double>()[i];
      double& value = op.values.as<double>()[i];
      if (const double slope = op.gradient.as<double>()[i]; slope != 0)
        value += std::copysign(op.share * reach, slope);
      value = std::clamp(value, origin - reach, origin + reach);
    }
  }

  void apply(const Context& context, const ResidualScores& op) const {
    const size_t signals = op.rebuilt.shape()[1];
    const size_t size = op.rebuilt.shape().item_size();
    zero(context, op.scores);
    for (size_t i = 0; i < op.rebuilt.size(); ++i) {
      const size_t cell = i % size;
      const double residual = op.frames.as<double>()[index_at(op.slots, i / size) * size + cell] -
                              op.rebuilt.as<double>()[i];
      const double z = (residual - op.mean.as<double>()[cell]) / op.deviation.as<double>()[cell];
      double& score = op.scores.as<double>()[i / (signals * kScales) * kScales + i % kScales];
      if (op.count_above == 0) {
        score += z * z / static_cast<double>(signals);
      } else if (z * z > op.count_above) {
        score += 1;
      }
    }
  }

  void apply(const Context&, const AdamStep& op) const {
    const double* gradient = op.gradient.as<double>();
    const double norm = std::sqrt(dot(gradient, gradient, op.gradient.size()));
    const double clip =
        op.max_norm > 0 ? std::min(1.0, op.max_norm / (norm + AdamStep::kClipEpsilon)) : 1.0;
    const auto step = static_cast<double>(op.step);
    for (size_t i = 0; i < op.weights.size(); ++i) {
      const double slope = gradient[i] * clip;
      double& mean = op.mean.as<double>()[i];
      double& mean_square = op.mean_square.as<double>()[i];
      mean = std::lerp(slope, mean, AdamStep::kBeta1);
      mean_square = std::lerp(slope * slope, mean_square, AdamStep::kBeta2);
      const double direction = mean / (1 - std::pow(AdamStep::kBeta1, step));
      const double spread = std::sqrt(mean_square / (1 - std::pow(AdamStep::kBeta2, step)));
      double& weight = op.weights.as<double>()[i];
      weight -=
          op.learning_rate * (op.weight_decay * weight + direction / (spread + AdamStep::kEpsilon));
    }
  }
};

}  // namespace

std::shared_ptr<const Backend> make_reference_backend() {
  return std::make_shared<ReferenceBackend>();
}

}  // namespace mscred
