// Max pooling and upsampling. Gradients are gathered, as atomic additions would have no fixed
// order.

#include <cmath>

#include "kernels/cuda/launch.cuh"
#include "kernels/neighbourhood.h"

namespace mscred::cuda {

void run(const Launch& launch, const MaxPool& op) {
  const Neighbourhood images(op.input.shape());
  const float* input = op.input.as<float>();
  float* output = op.output.as<float>();
  const size_t reach = op.reach;
  for_each(launch, op.input.size(), [=] __device__(size_t i) {
    const float* channel = input + i % images.channels;
    float largest = input[i];
    images.around(i / images.channels, reach, [&](size_t other) {
      largest = fmaxf(largest, channel[other * images.channels]);
    });
    output[i] = largest;
  });
}

void run(const Launch& launch, const MaxPoolGradient& op) {
  const Neighbourhood images(op.input.shape());
  const float* input = op.input.as<float>();
  const float* output = op.output.as<float>();
  const float* output_gradient = op.output_gradient.as<float>();
  float* input_gradient = op.input_gradient.as<float>();
  const size_t reach = op.reach;
  for_each(launch, op.input.size(), [=] __device__(size_t i) {
    const size_t pixel = i / images.channels;
    const auto at = [&](size_t other) { return other * images.channels + i % images.channels; };
    images.around(pixel, reach, [&](size_t reader) {
      if (output[at(reader)] != input[i]) return;
      bool is_first = true;
      images.around(reader, reach, [&](size_t other) {
        is_first = is_first && (other >= pixel || input[at(other)] != input[i]);
      });
      if (is_first) input_gradient[i] += output_gradient[at(reader)];
    });
  });
}

void run(const Launch& launch, const Upsample& op) {
  const Neighbourhood images(op.input.shape());
  const float* input = op.input.as<float>();
  float* output = op.output.as<float>();
  for_each(launch, op.input.size(), [=] __device__(size_t i) {
    float* channel = output + i % images.channels;
    for (size_t corner = 0; corner < 4; ++corner)
      channel[images.doubled(i / images.channels, corner) * images.channels] = input[i];
  });
}

void run(const Launch& launch, const UpsampleGradient& op) {
  const Neighbourhood images(op.input_gradient.shape());
  const float* output_gradient = op.output_gradient.as<float>();
  float* input_gradient = op.input_gradient.as<float>();
  for_each(launch, op.input_gradient.size(), [=] __device__(size_t i) {
    const float* channel = output_gradient + i % images.channels;
    for (size_t corner = 0; corner < 4; ++corner)
      input_gradient[i] += channel[images.doubled(i / images.channels, corner) * images.channels];
  });
}

}  // namespace mscred::cuda
