// Operations in which each thread makes its own outputs.

#include <cmath>

#include "kernels/classifier_math.h"
#include "kernels/cuda/launch.cuh"

namespace mscred::cuda {
namespace {

/// Well within the 4 kB that a kernel's arguments may take.
struct IndexPacket {
  static constexpr size_t kCount = 768;
  std::int32_t values[kCount];  // NOLINT(*-avoid-c-arrays)
};

__global__ void set_indices_kernel(const __grid_constant__ IndexPacket packet,
                                   std::int32_t* indices) {
  indices[threadIdx.x] = packet.values[threadIdx.x];
}

}  // namespace

void set_indices(const Launch& launch, ConstView host, View device) {
  if (host.size() != device.size()) throw std::logic_error("a copy's two sides differ in size");
  for (size_t first = 0; first < host.size(); first += IndexPacket::kCount) {
    const size_t count = std::min(IndexPacket::kCount, host.size() - first);
    IndexPacket packet{};
    std::copy_n(host.as<std::int32_t>() + first, count, packet.values);
    start(launch, set_indices_kernel, {1, blocks_for(count, 1)}, packet,
          device.as<std::int32_t>() + first);
  }
}

void run(const Launch& launch, const Signatures& op) {
  const float* series = op.series.as<float>();
  const auto* ends = op.ends.as<std::int32_t>();
  float* frames = op.frames.as<float>();
  const size_t signals = op.series.shape()[1];
  const size_t shortest = op.windows[0];
  const size_t middle = op.windows[1];
  const size_t longest = op.windows[2];
  for_each(launch, op.frames.size() / kScales, [=] __device__(size_t cell) {
    const size_t i = cell / signals % signals;
    const size_t j = cell % signals;
    const auto end = static_cast<size_t>(ends[cell / (signals * signals)]);
    for (size_t scale = 0; scale < kScales; ++scale) {
      const size_t window = scale == 0 ? shortest : scale == 1 ? middle : longest;
      float sum = 0;
      for (size_t row = end + 1 - window; row <= end; ++row)
        sum += series[row * signals + i] * series[row * signals + j];
      frames[cell * kScales + scale] = sum / static_cast<float>(window);
    }
  });
}

void run(const Launch& launch, const SeluGradient& op) {
  const float* output = op.output.as<float>();
  float* gradient = op.gradient.as<float>();
  for_each(launch, op.output.size(), [=] __device__(size_t i) {
    gradient[i] *= output[i] > 0 ? static_cast<float>(kSeluScale)
                                 : output[i] + static_cast<float>(kSeluScale * kSeluAlpha);
  });
}

void run(const Launch& launch, const LeakyRelu& op) {
  run(launch, LeakyReluGradient{op.values, op.leak, op.values});
}

void run(const Launch& launch, const LeakyReluGradient& op) {
  const float* output = op.output.as<float>();
  float* gradient = op.gradient.as<float>();
  const auto leak = static_cast<float>(op.leak);
  for_each(launch, op.output.size(),
           [=] __device__(size_t i) { gradient[i] *= output[i] > 0 ? 1 : leak; });
}

void run(const Launch& launch, const Ramps& op) {
  const RampTable table(op.table);
  const float* input = op.input.as<float>();
  float* output = op.output.as<float>();
  for_each(launch, op.input.size(), [=] __device__(size_t i) {
    table.spread(input[i], i % table.columns, output + i / table.columns * table.ramps);
  });
}

void run(const Launch& launch, const RampsGradient& op) {
  const RampTable table(op.table);
  const float* output = op.output.as<float>();
  const float* gradient = op.output_gradient.as<float>();
  float* sums = op.input_gradient.as<float>();
  for_each(launch, op.input_gradient.size(), [=] __device__(size_t i) {
    const size_t row = i / table.columns * table.ramps;
    sums[i] = table.gather(i % table.columns, output + row, gradient + row);
  });
}

void run(const Launch& launch, const SignStep& op) {
  const float* gradient = op.gradient.as<float>();
  const float* origin = op.origin.as<float>();
  const float* reach = op.reach.as<float>();
  float* values = op.values.as<float>();
  const size_t columns = op.reach.size();
  const auto share = static_cast<float>(op.share);
  for_each(launch, op.values.size(), [=] __device__(size_t i) {
    values[i] = sign_step(values[i], gradient[i], origin[i], reach[i % columns], share);
  });
}

void run(const Launch& launch, const BatchNorm& op) {
  const float* input = op.input.as<float>();
  const float* mean = op.mean.as<float>();
  const float* variance = op.variance.as<float>();
  const float* scale = op.scale.as<float>();
  const float* shift = op.shift.as<float>();
  float* output = op.output.as<float>();
  const size_t columns = op.mean.size();
  const auto epsilon = static_cast<float>(op.epsilon);
  const bool silu = op.silu;
  for_each(launch, op.input.size(), [=] __device__(size_t i) {
    const size_t column = i % columns;
    const float deviation = sqrtf(variance[column] + epsilon);
    const float value = (input[i] - mean[column]) / deviation * scale[column] + shift[column];
    output[i] = silu ? value / (1 + expf(-value)) : value;
  });
}

void run(const Launch& launch, const Gather& op) {
  const float* from = op.from.as<float>();
  const auto* slots = op.slots.as<std::int32_t>();
  float* to = op.to.as<float>();
  const size_t size = op.to.shape().item_size();
  for_each(launch, op.to.size(), [=] __device__(size_t i) {
    to[i] = from[static_cast<size_t>(slots[i / size]) * size + i % size];
  });
}

void run(const Launch& launch, const LstmStepGradient& op) {
  const auto* slots = op.slots.as<std::int32_t>();
  const float* previous_cell = op.previous_cell.as<float>();
  const float* cell = op.cell.as<float>();
  const float* hidden_gradient = op.hidden_gradient.as<float>();
  float* cell_gradient = op.cell_gradient.as<float>();
  float* all_gates = op.gates.as<float>();
  float* frame_gates = op.frame_gates_gradient.as<float>();
  const size_t channels = op.cell.shape()[3];
  const size_t size = op.cell.shape().item_size();
  for_each(launch, op.cell.size(), [=] __device__(size_t i) {
    const size_t within = 4 * (i % size) - 3 * (i % channels);
    float* gates = all_gates + i / size * 4 * size + within;
    float* frame = frame_gates + static_cast<size_t>(slots[i / size]) * 4 * size + within;
    const float admit = gates[0];
    const float candidate = gates[channels];
    const float forget = gates[2 * channels];
    const float output = gates[3 * channels];
    const float previous = previous_cell == nullptr ? 0 : previous_cell[i];
    const float squashed = tanhf(cell[i]);
    const float d_cell = cell_gradient[i] + hidden_gradient[i] * output * (1 - squashed * squashed);
    const auto set = [&](size_t gate, float gradient) {
      gates[gate * channels] = gradient;
      frame[gate * channels] += gradient;
    };
    set(3, hidden_gradient[i] * squashed * output * (1 - output));
    set(0, d_cell * candidate * admit * (1 - admit));
    set(1, d_cell * admit * (1 - candidate * candidate));
    set(2, d_cell * previous * forget * (1 - forget));
    cell_gradient[i] = d_cell * forget;
  });
}

void run(const Launch& launch, const ChannelCopy& op) {
  if (op.from.empty()) return;
  const float* from = op.from.as<float>() + op.from_channel;
  float* to = op.to.as<float>() + op.to_channel;
  const size_t from_channels = op.from.shape()[3];
  const size_t to_channels = op.to.shape()[3];
  const size_t count = op.count;
  const bool accumulate = op.accumulate;
  for_each(launch, op.from.size() / from_channels * count, [=] __device__(size_t i) {
    float& target = to[i / count * to_channels + i % count];
    target = from[i / count * from_channels + i % count] + (accumulate ? target : 0);
  });
}

void run(const Launch& launch, const ResidualScores& op) {
  const float* frames = op.frames.as<float>();
  const auto* slots = op.slots.as<std::int32_t>();
  const float* rebuilt = op.rebuilt.as<float>();
  const float* mean = op.mean.as<float>();
  const float* deviation = op.deviation.as<float>();
  float* scores = op.scores.as<float>();
  const size_t signals = op.rebuilt.shape()[1];
  const size_t size = op.rebuilt.shape().item_size();
  const auto count_above = static_cast<float>(op.count_above);
  for_each(launch, op.scores.size(), [=] __device__(size_t index) {
    const size_t item = index / (signals * kScales);
    const size_t first = index / kScales % signals * signals * kScales + index % kScales;
    const float* observed = frames + static_cast<size_t>(slots[item]) * size;
    float sum = 0;
    for (size_t cell = first; cell < first + signals * kScales; cell += kScales) {
      const float z = (observed[cell] - rebuilt[item * size + cell] - mean[cell]) / deviation[cell];
      sum += count_above == 0 ? z * z : static_cast<float>(z * z > count_above);
    }
    scores[index] = count_above == 0 ? sum / static_cast<float>(signals) : sum;
  });
}

void run(const Launch& launch, const MovingAverage& op) {
  const float* values = op.values.as<float>();
  float* average = op.average.as<float>();
  const auto share = static_cast<float>(op.share);
  for_each(launch, op.average.size(),
           [=] __device__(size_t i) { average[i] += share * (values[i] - average[i]); });
}

void run(const Launch& launch, const AdamStep& op) {
  float* weights = op.weights.as<float>();
  const float* gradient = op.gradient.as<float>();
  float* mean = op.mean.as<float>();
  float* mean_square = op.mean_square.as<float>();
  const float* squares = op.max_norm > 0 ? sum_of_squares(launch, op.gradient) : nullptr;
  const auto max_norm = static_cast<float>(op.max_norm);
  const auto step = static_cast<double>(op.step);
  const auto rate = static_cast<float>(op.learning_rate / (1 - std::pow(AdamStep::kBeta1, step)));
  const auto unbias = static_cast<float>(1 / (1 - std::pow(AdamStep::kBeta2, step)));
  const auto decay = static_cast<float>(op.learning_rate * op.weight_decay);
  for_each(launch, op.weights.size(), [=] __device__(size_t i) {
    float slope = gradient[i];
    if (squares != nullptr)
      slope *= fminf(1, max_norm / (sqrtf(*squares) + static_cast<float>(AdamStep::kClipEpsilon)));
    mean[i] += static_cast<float>(1 - AdamStep::kBeta1) * (slope - mean[i]);
    mean_square[i] += static_cast<float>(1 - AdamStep::kBeta2) * (slope * slope - mean_square[i]);
    const float spread = sqrtf(mean_square[i] * unbias) + static_cast<float>(AdamStep::kEpsilon);
    weights[i] -= decay * weights[i] + rate * mean[i] / spread;
  });
}

}  // namespace mscred::cuda
