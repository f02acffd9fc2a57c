#pragma once

#include <optional>

#include "objects/network/architecture.h"
#include "objects/network/loss.h"

namespace mscred::objects {

enum class Flips : std::uint8_t { none, horizontal, both };
inline constexpr std::array<const char*, 3> kFlipNames{"none", "horizontal", "both"};

struct Settings {
  Variant variant = Variant::n;
  size_t size = 640;
  size_t epochs = 0;  ///< 0 chooses by the number of images
  size_t batch = 0;   ///< 0 for 16, or fewer if memory is short
  double learning_rate = 0.002;
  double holdout = 0.1;  ///< if the data has no validation part
  Flips flips = Flips::horizontal;
  std::uint64_t seed = 0;
  size_t white =
      0;  ///< as for `ImageReader`; 0 chooses one for all training images, if any have 16 bits

  /// Throws `InputError`.
  void validate() const;
};

struct Epoch {
  Losses losses;
  double map50 = 0;  ///< Both are 0 with no validation images.
  double map50_95 = 0;
};

struct Model {
  Settings settings;  ///< with nothing left to choose
  std::vector<std::string> classes;
  size_t image_side = 0;  ///< the median longer side of the images that it learnt from
  size_t whole_side = 0;  ///< A longer image is cut into tiles of that side.
  size_t training_images = 0;
  size_t validation_images = 0;
  std::vector<Epoch> history;
  size_t epoch = 0;  ///< that the weights are from, counted from 1
  std::vector<float> weights;

  Architecture architecture() const { return {settings.variant, settings.size, classes.size()}; }
};

}  // namespace mscred::objects
