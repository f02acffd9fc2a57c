#pragma once

#include "nn/network.h"
#include "objects/box.h"
#include "objects/network/architecture.h"

namespace mscred::objects {

/// The place from which the network makes one guess.
struct Anchor {
  size_t level = 0;
  size_t cell = 0;  ///< in its level
  double x = 0;
  double y = 0;
  double stride = 0;
};

/// How likely each distance to one side of a box is.
struct Distances {
  explicit Distances(const float* logits);

  std::array<double, kDistanceBins> shares{};
  double log_total = 0;  ///< of the logits' exponentials
  double mean = 0;       ///< in strides
};

inline double sigmoid(double logit) {
  return 1 / (1 + std::exp(-logit));
}

/// The network's outputs for a batch on the host, or their gradients.
class Heads {
 public:
  Heads(const Architecture& architecture, size_t batch);

  void download(const Engine& engine, const nn::Network& network,
                const Levels<nn::Tensor>& outputs);
  void upload_as_gradient(const Engine& engine, const nn::Network& network,
                          const Levels<nn::Tensor>& outputs) const;
  void clear();

  /// Level by level, and row by row.
  const std::vector<Anchor>& anchors() const { return anchors_; }
  size_t classes() const { return classes_; }

  /// `kDistanceBins` each for the left, the top, the right and the bottom.
  const float* sides(size_t image, const Anchor& anchor) const {
    return &values_.boxes[anchor.level][place(image, anchor) * kBoxChannels];
  }
  float* sides(size_t image, const Anchor& anchor) {
    return &values_.boxes[anchor.level][place(image, anchor) * kBoxChannels];
  }
  const float* logits(size_t image, const Anchor& anchor) const {
    return &values_.classes[anchor.level][place(image, anchor) * classes_];
  }
  float* logits(size_t image, const Anchor& anchor) {
    return &values_.classes[anchor.level][place(image, anchor) * classes_];
  }
  /// In pixels.
  Box box(size_t image, const Anchor& anchor) const;

 private:
  size_t place(size_t image, const Anchor& anchor) const {
    return image * cells_[anchor.level] + anchor.cell;
  }

  size_t classes_;
  std::array<size_t, kStrides.size()> cells_{};
  std::vector<Anchor> anchors_;
  Levels<std::vector<float>> values_;
};

}  // namespace mscred::objects
