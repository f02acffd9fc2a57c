#pragma once

// The GPU's version of each operation, grouped by the file that holds it.

#include "kernels/cuda/cuda_backend.h"
#include "kernels/cuda/runtime.h"
#include "kernels/operations.h"

namespace mscred::cuda {

/// What an operation runs with.
struct Launch {
  const CudaOptions& options;
  cudaStream_t stream;
  std::span<float> scratch;  ///< the queue's, for reductions
  std::span<std::byte> workspace;
};

/// A filter's weights as the right-hand matrix of each product that it takes part in.
class DeviceFilter final : public Filter {
 public:
  DeviceFilter(const ConvShape& shape, const CudaOptions& options);

  size_t workspace_bytes() const override { return 2 * scratch_floats_ * sizeof(float); }
  size_t scratch_floats() const { return scratch_floats_; }

  float* forward() const { return matrix(0); }   ///< [taps * inputs, outputs]
  float* backward() const { return matrix(1); }  ///< [taps * outputs, inputs]
  /// As `forward`, but with a channel's four gates side by side. Null unless it has that shape.
  float* gates() const { return has_gates(shape()) ? matrix(2) : nullptr; }

 private:
  static bool has_gates(const ConvShape& shape) {
    return shape.out_channels == 4 * shape.in_channels;
  }
  float* matrix(size_t index) const {
    return reinterpret_cast<float*>(weights_.get()) + index * stride_;
  }

  size_t scratch_floats_;
  size_t stride_;
  Memory weights_;
};

// convolution.cu
void load_filter(const Launch& launch, ConstView weights, const DeviceFilter& filter);
void run(const Launch& launch, const Convolution& op);
void run(const Launch& launch, const LstmStep& op);
void run(const Launch& launch, const WeightGradient& op);

// reductions.cu
void run(const Launch& launch, const BiasGradient& op);
void run(const Launch& launch, const BatchStatistics& op);
void run(const Launch& launch, const BatchNormGradient& op);
void run(const Launch& launch, const Attention& op);
void run(const Launch& launch, const AttentionGradient& op);
void run(const Launch& launch, const SquaredError& op);
void run(const Launch& launch, const FocalLoss& op);
void run(const Launch& launch, const SignStep& op);
void run(const Launch& launch, const Ramps& op);
void run(const Launch& launch, const RampsGradient& op);
/// Both leave their result in the queue's scratch, at `place` 0 or 1, and return where that is.
const float* sum_of_squares(const Launch& launch, ConstView values);
const float* largest_size(const Launch& launch, ConstView values, size_t place);

// resampling.cu
void run(const Launch& launch, const MaxPool& op);
void run(const Launch& launch, const MaxPoolGradient& op);
void run(const Launch& launch, const Upsample& op);
void run(const Launch& launch, const UpsampleGradient& op);

// elementwise.cu
/// Indices travel as arguments of a kernel, so that a graph holds no copy from the host.
void set_indices(const Launch& launch, ConstView host, View device);
void run(const Launch& launch, const Signatures& op);
void run(const Launch& launch, const SeluGradient& op);
void run(const Launch& launch, const LeakyRelu& op);
void run(const Launch& launch, const LeakyReluGradient& op);
void run(const Launch& launch, const BatchNorm& op);
void run(const Launch& launch, const Gather& op);
void run(const Launch& launch, const LstmStepGradient& op);
void run(const Launch& launch, const ChannelCopy& op);
void run(const Launch& launch, const ResidualScores& op);
void run(const Launch& launch, const MovingAverage& op);
void run(const Launch& launch, const AdamStep& op);

}  // namespace mscred::cuda
