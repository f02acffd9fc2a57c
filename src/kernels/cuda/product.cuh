#pragma once

// Every convolution and gradient is one matrix product, result = a * b, in one of three versions.
// Read them in order: product_1_global.cu, product_2_shared.cu, product_3_tensor.cu.

#include "kernels/cuda/operands.cuh"

namespace mscred::cuda {

__device__ inline float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}

/// The extents of a product. A weight gradient sums over the rows of both operands, and over very
/// many, so that depth is cut into slices, one for each `blockIdx.z`.
struct Extents {
  int rows = 0;
  int columns = 0;
  int depth = 0;
  int slice_depth = 0;  ///< a multiple of `kSliceMultiple`, unless there is one slice
  bool transpose_a = false;

  static constexpr int kSliceMultiple = 32;

  unsigned slices() const { return static_cast<unsigned>((depth + slice_depth - 1) / slice_depth); }
  dim3 grid(int tile_rows, int tile_columns) const {
    return {static_cast<unsigned>((rows + tile_rows - 1) / tile_rows),
            static_cast<unsigned>((columns + tile_columns - 1) / tile_columns), slices()};
  }
  __device__ int slice_start() const { return static_cast<int>(blockIdx.z) * slice_depth; }
  __device__ int slice_end() const { return min(depth, slice_start() + slice_depth); }
};

/// Stores a product's sums in a row-major matrix, each slice's after the one before.
struct ToMatrix {
  float* values = nullptr;
  const float* bias = nullptr;
  bool accumulate = false;
  Activation activation = Activation::none;

  __device__ void store(const Extents& extents, int row, int column, float sum) const {
    float& target =
        values[offset(static_cast<int>(blockIdx.z) * extents.rows + row, extents.columns, column)];
    if (bias != nullptr) sum += bias[column];
    if (accumulate) sum += target;
    if (activation == Activation::silu) sum /= 1 + expf(-sum);
    if (activation == Activation::selu)
      sum = static_cast<float>(kSeluScale) *
            (sum > 0 ? sum : static_cast<float>(kSeluAlpha) * expm1f(sum));
    target = sum;
  }
};

/// Takes the sums as the hidden state's part of the gates of an `LstmStep`, and finishes the step.
struct ToCells {
  const float* frame_gates;
  const std::int32_t* slots;
  const float* previous_cell;
  float* hidden;
  float* cell;
  float* gates;
  int channels;
  Divisor pixels;

  __device__ void store(int row, int channel, float4 sums) const {
    const int frame_row = slots[pixels.quotient(row)] * pixels.value + pixels.remainder(row);
    const float* frame = frame_gates + offset(frame_row, 4 * channels, channel);
    const auto apart = static_cast<size_t>(channels);
    const float admit = sigmoid(frame[0] + sums.x);
    const float candidate = tanhf(frame[apart] + sums.y);
    const float forget = sigmoid(frame[2 * apart] + sums.z + static_cast<float>(kForgetBias));
    const float output = sigmoid(frame[3 * apart] + sums.w);
    const size_t at = offset(row, channels, channel);
    const float state =
        admit * candidate + (previous_cell == nullptr ? 0 : forget * previous_cell[at]);
    cell[at] = state;
    hidden[at] = output * tanhf(state);
    if (gates == nullptr) return;
    float* kept = gates + offset(row, 4 * channels, channel);
    kept[0] = admit;
    kept[apart] = candidate;
    kept[2 * apart] = forget;
    kept[3 * apart] = output;
  }
};

/// Writes `rows` rows of the im2col matrix, from `first_row`.
Dense im2col(const Launch& launch, const Patches& patches, size_t first_row, size_t rows,
             float* memory);

void multiply_global(const Launch& launch, const Dense& a, const Dense& b, const Extents& extents,
                     const ToMatrix& out);
void multiply_shared(const Launch& launch, const Dense& a, const Dense& b, const Extents& extents,
                     const ToMatrix& out);

constexpr int kTensorTileRows = 128;
constexpr int kTensorTileColumns = 64;

/// fp16 is too narrow for gradients, so under it each operand is scaled by its largest value.
struct TensorOperands {
  Patches a;
  Dense b;
  const float* a_largest = nullptr;
  const float* b_largest = nullptr;
};

void multiply_tensor(const Launch& launch, const TensorOperands& operands, const Extents& extents,
                     const ToMatrix& out);
void multiply_tensor(const Launch& launch, const TensorOperands& operands, const Extents& extents,
                     const ToCells& out);

}  // namespace mscred::cuda
