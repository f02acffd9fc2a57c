// Operations that sum many values into few. Shapes alone fix the order, so that runs repeat.

#include "kernels/classifier_math.h"
#include "kernels/cuda/launch.cuh"
#include "mscred/error.h"

namespace mscred::cuda {
namespace {

constexpr size_t kResultPlaces = 2;
constexpr size_t kMostPieces = 1024;
constexpr size_t kTermsPerThread = 16;

struct WarpTotals {
  float of[kThreads / kWarp];  // NOLINT(*-avoid-c-arrays)
};

struct Add {
  __device__ static float combine(float a, float b) { return a + b; }
};

/// Stands in for a sum, over terms that are not negative.
struct Largest {
  __device__ static float combine(float a, float b) { return fmaxf(a, b); }
};

template <class Sum, class Term, class Finish>
__global__ void __launch_bounds__(kThreads)
    sum_rows_kernel(size_t length, Term term, Finish finish) {
  float sum = 0;
  for (size_t i = threadIdx.x; i < length; i += kThreads)
    sum = Sum::combine(sum, term(blockIdx.x, i));
  for (int apart = kWarp / 2; apart > 0; apart /= 2) {
    sum = Sum::combine(sum, __shfl_xor_sync(~0U, sum, apart));
  }
  auto& totals = shared_memory<WarpTotals>();
  if (threadIdx.x % kWarp == 0) totals.of[threadIdx.x / kWarp] = sum;
  __syncthreads();  // Every warp has left its total.
  if (threadIdx.x != 0) return;
  float total = 0;
  for (const float of_warp : totals.of) total = Sum::combine(total, of_warp);
  finish(blockIdx.x, total);
}

/// For each row, a block calls finish(row, the sum of term(row, i) for i below `length`).
template <class Sum = Add, class Term, class Finish>
void sum_rows(const Launch& launch, size_t rows, size_t length, const Term& term,
              const Finish& finish) {
  if (rows == 0) return;
  start(launch, sum_rows_kernel<Sum, Term, Finish>,
        {blocks_for(rows, 1), kThreads, sizeof(WarpTotals)}, length, term, finish);
}

/// The queue's scratch, after the places kept for results.
float* partial_sums(const Launch& launch, size_t count) {
  if (kResultPlaces + count > launch.scratch.size()) {
    throw InputError("too many channels, or sequences times steps, for the GPU's reductions.");
  }
  return launch.scratch.data() + kResultPlaces;
}

/// *total = factor * the sum of term(i) for i below `count`, or that added to it.
template <class Sum = Add, class Term>
void sum_all(const Launch& launch, size_t count, const Term& term, float factor, bool accumulate,
             float* total) {
  const size_t pieces = std::clamp<size_t>(count / (kTermsPerThread * kThreads), 1, kMostPieces);
  const size_t length = round_up(ceil_div(count, pieces), kThreads);
  float* sums = partial_sums(launch, pieces);
  sum_rows<Sum>(
      launch, pieces, length,
      [=] __device__(size_t piece, size_t i) {
        return piece * length + i < count ? term(piece * length + i) : 0.0F;
      },
      [=] __device__(size_t piece, float sum) { sums[piece] = sum; });
  sum_rows<Sum>(
      launch, 1, pieces, [=] __device__(size_t, size_t piece) { return sums[piece]; },
      [=] __device__(size_t, float sum) { *total = factor * sum + (accumulate ? *total : 0); });
}

/// [batch, steps]: each state's product with its sequence's item of `with`, over the steps.
float* state_products(const Launch& launch, ConstView all_states, ConstView with) {
  const float* states = all_states.as<float>();
  const float* other = with.as<float>();
  const size_t batch = with.items();
  const size_t steps = all_states.items() / batch;
  const size_t size = with.shape().item_size();
  float* products = partial_sums(launch, batch * steps);
  sum_rows(
      launch, steps * batch, size,
      [=] __device__(size_t state, size_t i) {
        return states[state * size + i] * other[static_cast<unsigned>(state) % batch * size + i];
      },
      [=] __device__(size_t state, float sum) {
        products[state % batch * steps + state / batch] = sum / static_cast<float>(steps);
      });
  return products;
}

}  // namespace

const float* sum_of_squares(const Launch& launch, ConstView values) {
  const float* at = values.as<float>();
  float* total = launch.scratch.data();
  sum_all(
      launch, values.size(), [=] __device__(size_t i) { return at[i] * at[i]; }, 1, false, total);
  return total;
}

const float* largest_size(const Launch& launch, ConstView values, size_t place) {
  const float* at = values.as<float>();
  float* largest = &launch.scratch[place];
  sum_all<Largest>(
      launch, values.size(), [=] __device__(size_t i) { return fabsf(at[i]); }, 1, false, largest);
  return largest;
}

void run(const Launch& launch, const BiasGradient& op) {
  const float* values = op.output_gradient.as<float>();
  float* gradient = op.gradient.as<float>();
  const size_t size = op.output_gradient.size();
  const size_t channels = op.gradient.size();
  // Threads stand abreast over several pixels, so that their loads are contiguous.
  const size_t abreast =
      std::max<size_t>(std::min(size / kTermsPerThread, launch.scratch.size() / 2) / channels, 1);
  float* sums = partial_sums(launch, abreast * channels);
  for_each(launch, abreast * channels, [=] __device__(size_t first) {
    float sum = 0;
    for (size_t i = first; i < size; i += abreast * channels) sum += values[i];
    sums[first] = sum;
  });
  sum_rows(
      launch, channels, abreast,
      [=] __device__(size_t channel, size_t pixel) { return sums[pixel * channels + channel]; },
      [=] __device__(size_t channel, float sum) { gradient[channel] += sum; });
}

void run(const Launch& launch, const BatchStatistics& op) {
  const float* input = op.input.as<float>();
  float* mean = op.mean.as<float>();
  float* variance = op.variance.as<float>();
  float* running_mean = op.running_mean.as<float>();
  float* running_variance = op.running_variance.as<float>();
  const size_t columns = op.mean.size();
  const auto rows = static_cast<float>(op.input.items());
  const auto momentum = static_cast<float>(op.momentum);
  sum_rows(
      launch, columns, op.input.items(),
      [=] __device__(size_t column, size_t row) { return input[row * columns + column]; },
      [=] __device__(size_t column, float sum) {
        mean[column] = sum / rows;
        running_mean[column] += momentum * (mean[column] - running_mean[column]);
      });
  sum_rows(
      launch, columns, op.input.items(),
      [=] __device__(size_t column, size_t row) {
        const float centred = input[row * columns + column] - mean[column];
        return centred * centred;
      },
      [=] __device__(size_t column, float sum) {
        variance[column] = sum / rows;
        running_variance[column] +=
            momentum * (sum / fmaxf(rows - 1, 1) - running_variance[column]);
      });
}

void run(const Launch& launch, const BatchNormGradient& op) {
  const float* input = op.input.as<float>();
  const float* mean = op.mean.as<float>();
  const float* variance = op.variance.as<float>();
  const float* scale = op.scale.as<float>();
  float* gradient = op.gradient.as<float>();
  float* scale_gradient = op.scale_gradient.as<float>();
  float* shift_gradient = op.shift_gradient.as<float>();
  const size_t columns = op.mean.size();
  const auto rows = static_cast<float>(op.input.items());
  const auto epsilon = static_cast<float>(op.epsilon);
  if (const float* shift = op.silu_shift.as<float>(); shift != nullptr) {
    for_each(launch, op.input.size(), [=] __device__(size_t i) {
      const size_t column = i % columns;
      const float z = (input[i] - mean[column]) / sqrtf(variance[column] + epsilon);
      const float value = z * scale[column] + shift[column];
      const float gate = 1 / (1 + expf(-value));
      gradient[i] *= gate * (1 + value * (1 - gate));
    });
  }
  float* d_shift = partial_sums(launch, 2 * columns);
  float* d_scale = d_shift + columns;
  sum_rows(
      launch, columns, op.input.items(),
      [=] __device__(size_t column, size_t row) { return gradient[row * columns + column]; },
      [=] __device__(size_t column, float sum) {
        d_shift[column] = sum;
        shift_gradient[column] += sum;
      });
  sum_rows(
      launch, columns, op.input.items(),
      [=] __device__(size_t column, size_t row) {
        return gradient[row * columns + column] * (input[row * columns + column] - mean[column]);
      },
      [=] __device__(size_t column, float sum) {
        d_scale[column] = sum / sqrtf(variance[column] + epsilon);
        scale_gradient[column] += d_scale[column];
      });
  for_each(launch, op.input.size(), [=] __device__(size_t i) {
    const size_t column = i % columns;
    const float deviation = sqrtf(variance[column] + epsilon);
    const float z = (input[i] - mean[column]) / deviation;
    gradient[i] =
        (gradient[i] - (d_shift[column] + z * d_scale[column]) / rows) * scale[column] / deviation;
  });
}

void run(const Launch& launch, const Attention& op) {
  const size_t batch = op.summary.items();
  const size_t steps = op.weights.shape()[1];
  const size_t count = op.summary.size();
  const size_t size = op.summary.shape().item_size();
  const float* likeness =
      state_products(launch, op.states, op.states.slice((steps - 1) * batch, batch));
  float* weights = op.weights.as<float>();
  for_each(launch, batch, [=] __device__(size_t item) {
    const float* own = likeness + item * steps;
    float largest = own[0];
    for (size_t t = 1; t < steps; ++t) largest = fmaxf(largest, own[t]);
    float total = 0;
    for (size_t t = 0; t < steps; ++t) total += expf(own[t] - largest);
    for (size_t t = 0; t < steps; ++t) weights[item * steps + t] = expf(own[t] - largest) / total;
  });
  const float* states = op.states.as<float>();
  float* summary = op.summary.as<float>();
  for_each(launch, count, [=] __device__(size_t i) {
    float sum = 0;
    for (size_t t = 0; t < steps; ++t) sum += weights[i / size * steps + t] * states[t * count + i];
    summary[i] = sum;
  });
}

void run(const Launch& launch, const AttentionGradient& op) {
  const size_t steps = op.weights.shape()[1];
  const size_t count = op.summary_gradient.size();
  const size_t size = op.summary_gradient.shape().item_size();
  const float* all_products = state_products(launch, op.states, op.summary_gradient);
  const float* all_weights = op.weights.as<float>();
  const float* states = op.states.as<float>();
  const float* d_summary = op.summary_gradient.as<float>();
  float* d_states = op.states_gradient.as<float>();
  for_each(launch, count, [=] __device__(size_t i) {
    const float* weights = all_weights + i / size * steps;
    const float* products = all_products + i / size * steps;
    float expected = 0;
    for (size_t t = 0; t < steps; ++t) expected += weights[t] * products[t];
    const float last = states[(steps - 1) * count + i];
    float d_last = 0;  // The last state is also the other side of every likeness.
    for (size_t t = 0; t < steps; ++t) {
      const float d_likeness = weights[t] * (products[t] - expected);
      d_last += d_likeness * states[t * count + i];
      d_states[t * count + i] =
          weights[t] * d_summary[i] + d_likeness * last + (t + 1 == steps ? d_last : 0);
    }
  });
}

void run(const Launch& launch, const FocalLoss& op) {
  const float* logits = op.logits.as<float>();
  const auto* labels = op.labels.as<std::int32_t>();
  const auto* slots = op.slots.as<std::int32_t>();
  const float* class_weights = op.class_weights.as<float>();
  float* gradient = op.gradient.as<float>();
  const size_t classes = op.logits.shape().item_size();
  const auto gamma = static_cast<float>(op.gamma);
  const auto weight = static_cast<float>(op.weight);
  const auto term = [=] __device__(size_t row) {
    const auto label = static_cast<size_t>(labels[slots[row]]);
    return focal_term(logits + row * classes, classes, label, gamma, weight * class_weights[label],
                      gradient == nullptr ? nullptr : gradient + row * classes);
  };
  sum_all(launch, op.logits.items(), term, 1, true, op.loss.as<float>());
}

void run(const Launch& launch, const SquaredError& op) {
  const float* output = op.output.as<float>();
  const float* targets = op.targets.as<float>();
  const auto* slots = op.slots.as<std::int32_t>();
  float* gradient = op.gradient.as<float>();
  const size_t size = op.output.shape().item_size();
  const auto weight = static_cast<float>(op.weight);
  const auto squared_error = [=] __device__(size_t i) {
    const float error = output[i] - targets[static_cast<size_t>(slots[i / size]) * size + i % size];
    if (gradient != nullptr) gradient[i] = 2 * weight * error;
    return error * error;
  };
  sum_all(launch, op.output.size(), squared_error, weight, true, op.loss.as<float>());
}

}  // namespace mscred::cuda
