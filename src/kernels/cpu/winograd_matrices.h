#pragma once

// The matrices of Winograd's F(side, kernel) along one axis, by the Toom-Cook construction:
// polynomials are evaluated at side + kernel - 2 finite points and at infinity, and interpolated
// from there.

#include <array>
#include <cstddef>

namespace mscred::cpu {

/// Of the simple binary fractions, which keep the matrices nearly exact, these amplify rounding
/// least.
template <std::size_t kFinite>
constexpr std::array<float, kFinite> finite_points() {
  if constexpr (kFinite == 3) {
    return {0, 1, -1};
  } else if constexpr (kFinite == 4) {
    return {0.375F, -0.375F, 1.25F, -1.25F};
  } else {
    return {0, 0.625F, -0.625F, 1.5F, -1.5F};
  }
}

template <std::size_t kRows, std::size_t kColumns>
using Coefficients = std::array<std::array<float, kColumns>, kRows>;

/// Takes `kTerms` values to the points: the taps of a filter, or the gradients of a tile.
template <std::size_t kFinite, std::size_t kTerms>
constexpr Coefficients<kFinite + 1, kTerms> evaluation() {
  Coefficients<kFinite + 1, kTerms> matrix{};
  for (std::size_t point = 0; point < kFinite; ++point) {
    matrix[point][0] = 1;
    for (std::size_t term = 1; term < kTerms; ++term) {
      matrix[point][term] = matrix[point][term - 1] * finite_points<kFinite>()[point];
    }
  }
  matrix[kFinite][kTerms - 1] = 1;
  return matrix;
}

/// Takes the inputs of a tile to the points. Each row is its point's Lagrange polynomial.
template <std::size_t kFinite>
constexpr Coefficients<kFinite + 1, kFinite + 1> interpolation() {
  Coefficients<kFinite + 1, kFinite + 1> matrix{};
  for (std::size_t point = 0; point <= kFinite; ++point) {
    auto& row = matrix[point];
    row[0] = 1;
    float scale = 1;
    for (std::size_t other = 0; other < kFinite; ++other) {
      if (other == point) continue;
      const float root = finite_points<kFinite>()[other];
      for (std::size_t term = kFinite; term > 0; --term)
        row[term] = row[term - 1] - root * row[term];
      row[0] *= -root;
      if (point < kFinite) scale *= finite_points<kFinite>()[point] - root;
    }
    for (float& term : row) term /= scale;
  }
  return matrix;
}

/// Coming back from the points is the transpose of an evaluation.
template <std::size_t kRows, std::size_t kColumns>
constexpr Coefficients<kColumns, kRows> transposed(const Coefficients<kRows, kColumns>& matrix) {
  Coefficients<kColumns, kRows> result{};
  for (std::size_t row = 0; row < kRows; ++row) {
    for (std::size_t column = 0; column < kColumns; ++column) {
      result[column][row] = matrix[row][column];
    }
  }
  return result;
}

/// What takes a tile's inputs, a filter's taps and a tile's gradients to the points.
template <std::size_t kPoints, std::size_t kSide, std::size_t kKernel>
struct TileMatrices {
  Coefficients<kPoints, kPoints> input{};
  Coefficients<kPoints, kKernel> filter{};
  Coefficients<kPoints, kSide> output{};
};

template <std::size_t kSide, std::size_t kKernel, std::size_t kFinite = kSide + kKernel - 2>
constexpr TileMatrices<kFinite + 1, kSide, kKernel> tile_matrices() {
  return {interpolation<kFinite>(), evaluation<kFinite, kKernel>(), evaluation<kFinite, kSide>()};
}

/// Three taps at a stride of two: the outer ones are a filter of two over the even inputs, and the
/// middle one multiplies each odd input, which takes a point of its own.
template <std::size_t kSide>
constexpr TileMatrices<2 * kSide + 1, kSide, 3> strided_tile_matrices() {
  constexpr auto kEven = tile_matrices<kSide, 2>();
  TileMatrices<2 * kSide + 1, kSide, 3> both;
  for (std::size_t point = 0; point <= kSide; ++point) {
    for (std::size_t i = 0; i <= kSide; ++i) both.input[point][2 * i] = kEven.input[point][i];
    both.filter[point] = {kEven.filter[point][0], 0, kEven.filter[point][1]};
    both.output[point] = kEven.output[point];
  }
  for (std::size_t i = 0; i < kSide; ++i) {
    const std::size_t point = kSide + 1 + i;
    both.input[point][2 * i + 1] = both.filter[point][1] = both.output[point][i] = 1;
  }
  return both;
}

}  // namespace mscred::cpu
