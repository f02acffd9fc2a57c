#pragma once

// The CPU's version of each operation, grouped by the file that holds it.
// The `_scratch` functions give the floats of workspace that an operation needs.

#include "kernels/cpu/launch.h"
#include "kernels/operations.h"

namespace mscred::cpu {

class PackedFilter;

// signatures.cpp
void run(const Launch& launch, const Signatures& op);

// convolution.cpp
void run(const Launch& launch, const Convolution& op);

// lstm_step.cpp
void run(const Launch& launch, const LstmStep& op);
void run(const Launch& launch, const LstmStepGradient& op);
/// Enough for a plain convolution too.
size_t convolution_scratch(const PackedFilter& filter, size_t workers);

// parameter_gradients.cpp
void run(const Launch& launch, const WeightGradient& op);
void run(const Launch& launch, const BiasGradient& op);
size_t weight_scratch(const PackedFilter& filter, size_t workers);
size_t bias_scratch(size_t channels);

// attention.cpp
void run(const Launch& launch, const Attention& op);
void run(const Launch& launch, const AttentionGradient& op);

// batch_norm.cpp
void run(const Launch& launch, const BatchStatistics& op);
void run(const Launch& launch, const BatchNorm& op);
void run(const Launch& launch, const BatchNormGradient& op);

// resampling.cpp
void run(const Launch& launch, const MaxPool& op);
void run(const Launch& launch, const MaxPoolGradient& op);
void run(const Launch& launch, const Upsample& op);
void run(const Launch& launch, const UpsampleGradient& op);

// elementwise.cpp
void run(const Launch& launch, const SeluGradient& op);
void run(const Launch& launch, const LeakyRelu& op);
void run(const Launch& launch, const LeakyReluGradient& op);
void run(const Launch& launch, const Gather& op);
void run(const Launch& launch, const ChannelCopy& op);
void run(const Launch& launch, const SquaredError& op);
void run(const Launch& launch, const FocalLoss& op);
void run(const Launch& launch, const SignStep& op);
void run(const Launch& launch, const Ramps& op);
void run(const Launch& launch, const RampsGradient& op);
void run(const Launch& launch, const ResidualScores& op);
void run(const Launch& launch, const MovingAverage& op);
void run(const Launch& launch, const AdamStep& op);

}  // namespace mscred::cpu
