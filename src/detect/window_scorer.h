#pragma once

#include <functional>
#include <memory>
#include <span>

#include "detect/model.h"
#include "models/mscred_stream.h"

namespace mscred {

struct WindowScore {
  size_t end = 0;                        ///< the window's last row
  std::array<float, kScales> scales{};   ///< each scale's score
  std::span<const float> contributions;  ///< each signal's part of the shortest scale's
};

/// Turns scaled rows into MSCRED's scores of every `stride`th window, from the one that ends on
/// the first row after the model's warm-up.
class WindowScorer {
 public:
  using Sink = std::function<void(const WindowScore&)>;

  WindowScorer(const Model& model, std::shared_ptr<const Backend> backend, size_t stride);

  /// `scaled` is [count, signals].
  void push(std::span<const float> scaled, const Sink& sink);
  /// Forgets the rows so far, and counts from 0 again.
  void restart();

 private:
  Engine engine_;
  MscredStream stream_;
  size_t unread_rows_;  ///< at the start, where other members need longer to warm up
  size_t rows_to_skip_;
  double count_above_;
  View mean_;
  View deviation_;
  View scores_;
  std::vector<float> contributions_;
};

}  // namespace mscred
