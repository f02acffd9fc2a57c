#pragma once

#include <deque>

#include "objects/images/image.h"

namespace mscred::objects {

/// Scales an image whose rows come in order, and holds only a few of them.
class Scaler {
 public:
  /// `side` pixels become `new_side`.
  Scaler(size_t width, size_t height, size_t side, size_t new_side);

  void add_row(const std::uint8_t* row);
  /// Whole once all rows are added.
  const Image& result() const { return result_; }

 private:
  /// For each new pixel of a line, the old ones that it averages: a triangle as wide as the larger
  /// of the two pixels, so that a small bright object cannot fall between the samples.
  struct Triangles {
    Triangles(size_t from, size_t to);

    size_t length;
    std::vector<size_t> firsts;
    std::vector<float> weights;
  };

  void finish_row();

  size_t row_values_;
  Image result_;
  Triangles across_;
  Triangles down_;
  size_t added_ = 0;
  size_t finished_ = 0;
  std::deque<std::vector<float>> begun_;  ///< the next new rows, still at the old width
};

}  // namespace mscred::objects
