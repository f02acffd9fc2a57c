// Max pooling and upsampling.

#include "kernels/cpu/operators.h"
#include "kernels/neighbourhood.h"

namespace mscred::cpu {

void run(const Launch& launch, const MaxPool& op) {
  const Neighbourhood images(op.input.shape());
  const size_t channels = images.channels;
  const float* input = op.input.as<float>();
  launch.for_each_share(images.pixels, 1, [&](size_t first, size_t end) {
    for (size_t pixel = first; pixel < end; ++pixel) {
      float* __restrict largest = op.output.as<float>() + pixel * channels;
      std::copy_n(input + pixel * channels, channels, largest);
      images.around(pixel, op.reach, [=](size_t other) {
        const float* values = input + other * channels;
        for (size_t i = 0; i < channels; ++i)
          largest[i] = largest[i] > values[i] ? largest[i] : values[i];
      });
    }
  });
}

void run(const Launch& launch, const MaxPoolGradient& op) {
  constexpr size_t kPooledChannels = 64;
  const Neighbourhood images(op.input.shape());
  const size_t pixels = images.height * images.width;
  const size_t bands = ceil_div(images.channels, kPooledChannels);
  launch.threads.for_each(op.input.items() * bands, [&](size_t task, size_t) {
    const size_t first = task % bands * kPooledChannels;
    const size_t count = std::min(kPooledChannels, images.channels - first);
    const auto at = [&](auto view, size_t pixel) {
      return view.template as<float>() + pixel * images.channels + first;
    };
    std::array<float, kPooledChannels> unclaimed{};
    for (size_t pixel = task / bands * pixels, end = pixel + pixels; pixel < end; ++pixel) {
      const float* largest = at(op.output, pixel);
      std::copy_n(at(op.output_gradient, pixel), count, unclaimed.begin());
      images.around(pixel, op.reach, [&](size_t other) {
        const float* values = at(op.input, other);
        float* __restrict sums = at(op.input_gradient, other);
        for (size_t i = 0; i < count; ++i) {
          const float offered = unclaimed[i];
          const float claimed = values[i] == largest[i] ? offered : 0;
          sums[i] += claimed;
          unclaimed[i] = offered - claimed;
        }
      });
    }
  });
}

void run(const Launch& launch, const Upsample& op) {
  const Neighbourhood images(op.input.shape());
  launch.for_each_share(images.pixels, 1, [&](size_t first, size_t end) {
    for (size_t i = 4 * first; i < 4 * end; ++i) {
      std::copy_n(op.input.as<float>() + i / 4 * images.channels, images.channels,
                  op.output.as<float>() + images.doubled(i / 4, i % 4) * images.channels);
    }
  });
}

void run(const Launch& launch, const UpsampleGradient& op) {
  const Neighbourhood images(op.input_gradient.shape());
  launch.for_each_share(images.pixels, 1, [&](size_t first, size_t end) {
    for (size_t i = 4 * first; i < 4 * end; ++i) {
      launch.simd.add_scaled(
          1, op.output_gradient.as<float>() + images.doubled(i / 4, i % 4) * images.channels,
          op.input_gradient.as<float>() + i / 4 * images.channels, images.channels);
    }
  });
}

}  // namespace mscred::cpu
