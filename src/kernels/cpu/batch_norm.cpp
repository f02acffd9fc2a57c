// Batch normalisation. Rows are cut into pieces by shape alone, and the pieces' sums are added in
// order, so the result does not depend on the threads.

#include <cmath>

#include "kernels/cpu/operators.h"

namespace mscred::cpu {
namespace {

// Columns go a band at a time, so that their sums and coefficients fit on the stack.
constexpr size_t kBandColumns = 128;
constexpr size_t kMostRowPieces = 16;
constexpr size_t kLeastPieceRows = 256;

using PerColumn = std::array<float, kBandColumns>;
using PerPiece = std::array<PerColumn, kMostRowPieces>;

/// Some columns of a matrix, in pieces of rows.
struct Band {
  size_t first_column;
  Submatrix whole;

  size_t piece_rows() const {
    return std::max(kLeastPieceRows, ceil_div(whole.rows, kMostRowPieces));
  }
  size_t pieces() const { return ceil_div(whole.rows, piece_rows()); }
  Submatrix piece(size_t index) const {
    return {std::min(piece_rows(), whole.rows - index * piece_rows()), whole.columns, whole.stride};
  }

  /// Where a piece starts in a matrix; or, with no piece, where the band does in a vector.
  template <class AnyView>
  auto* in(AnyView view, size_t index = 0) const {
    return view.template as<float>() + index * piece_rows() * whole.stride + first_column;
  }
};

template <class Body>
void for_each_band(ConstView matrix, const Body& body) {
  const size_t columns = matrix.shape().item_size();
  for (size_t first = 0; first < columns; first += kBandColumns) {
    body(Band{first, {matrix.items(), std::min(kBandColumns, columns - first), columns}});
  }
}

/// What a norm multiplies each column by.
PerColumn factors(const Band& band, const auto& op) {
  PerColumn factor;
  for (size_t column = 0; column < band.whole.columns; ++column) {
    factor[column] = static_cast<float>(band.in(op.scale)[column] *
                                        (1 / std::sqrt(band.in(op.variance)[column] + op.epsilon)));
  }
  return factor;
}

}  // namespace

// A piece is summed about its first row, so that a large mean does not swamp a small variance.
void run(const Launch& launch, const BatchStatistics& op) {
  const auto move_towards = [&](double measured, float& running) {
    running += static_cast<float>(op.momentum * (measured - running));
  };
  for_each_band(op.input, [&](const Band& band) {
    PerPiece sums;
    PerPiece squares;
    launch.threads.for_each_in_shares(band.pieces(), [&](size_t piece, size_t) {
      const float* input = band.in(op.input, piece);
      launch.simd.sum_columns({band.piece(piece), input, input, input, input, sums[piece].data(),
                               squares[piece].data()});
    });
    const auto rows = static_cast<double>(band.whole.rows);
    for (size_t column = 0; column < band.whole.columns; ++column) {
      const auto centre = [&](size_t piece) -> double { return band.in(op.input, piece)[column]; };
      const auto count = [&](size_t piece) { return static_cast<double>(band.piece(piece).rows); };
      double mean = 0;
      for (size_t piece = 0; piece < band.pieces(); ++piece) {
        mean += count(piece) * centre(piece) + sums[piece][column];
      }
      mean /= rows;
      double spread = 0;
      for (size_t piece = 0; piece < band.pieces(); ++piece) {
        const double apart = centre(piece) - mean;
        spread += squares[piece][column] + apart * (2 * sums[piece][column] + count(piece) * apart);
      }
      band.in(op.mean)[column] = static_cast<float>(mean);
      band.in(op.variance)[column] = static_cast<float>(spread / rows);
      move_towards(mean, band.in(op.running_mean)[column]);
      move_towards(spread / std::max(rows - 1, 1.0), band.in(op.running_variance)[column]);
    }
  });
}

void run(const Launch& launch, const BatchNorm& op) {
  for_each_band(op.input, [&](const Band& band) {
    const PerColumn factor = factors(band, op);
    launch.threads.for_each_in_shares(band.pieces(), [&](size_t piece, size_t) {
      launch.simd.map_columns(
          {.result = op.silu ? ColumnMap::Result::silu : ColumnMap::Result::plain,
           .part = band.piece(piece),
           .from = band.in(op.input, piece),
           .centre = band.in(op.mean),
           .factor = factor.data(),
           .offset = band.in(op.shift),
           .to = band.in(op.output, piece)});
    });
  });
}

void run(const Launch& launch, const BatchNormGradient& op) {
  for_each_band(op.input, [&](const Band& band) {
    static constexpr PerColumn kOrigin{};
    PerPiece sums;
    PerPiece products;
    const PerColumn keep = factors(band, op);
    launch.threads.for_each_in_shares(band.pieces(), [&](size_t piece, size_t) {
      if (!op.silu_shift.empty()) {
        launch.simd.map_columns({ColumnMap::Result::silu_gradient, band.piece(piece),
                                 band.in(op.input, piece), band.in(op.mean), keep.data(),
                                 band.in(op.silu_shift), nullptr, band.in(op.gradient, piece)});
      }
      launch.simd.sum_columns({band.piece(piece), band.in(op.gradient, piece), kOrigin.data(),
                               band.in(op.input, piece), band.in(op.mean), sums[piece].data(),
                               products[piece].data()});
    });
    const auto rows = static_cast<double>(band.whole.rows);
    PerColumn factor;
    PerColumn offset;
    for (size_t column = 0; column < band.whole.columns; ++column) {
      const double inverse = 1 / std::sqrt(band.in(op.variance)[column] + op.epsilon);
      const double gain = band.in(op.scale)[column] * inverse;
      double d_shift = 0;
      double d_scale = 0;
      for (size_t piece = 0; piece < band.pieces(); ++piece) {
        d_shift += sums[piece][column];
        d_scale += products[piece][column] * inverse;
      }
      band.in(op.shift_gradient)[column] += static_cast<float>(d_shift);
      band.in(op.scale_gradient)[column] += static_cast<float>(d_scale);
      factor[column] = static_cast<float>(-gain * inverse * d_scale / rows);
      offset[column] = static_cast<float>(-gain * d_shift / rows);
    }
    launch.threads.for_each_in_shares(band.pieces(), [&](size_t piece, size_t) {
      launch.simd.map_columns({ColumnMap::Result::added, band.piece(piece),
                               band.in(op.input, piece), band.in(op.mean), factor.data(),
                               offset.data(), keep.data(), band.in(op.gradient, piece)});
    });
  });
}

}  // namespace mscred::cpu
