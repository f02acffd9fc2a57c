#pragma once

// The two kinds of matrix that products read. Outside its bounds, each reads as zero.

#include <bit>
#include <cstdint>

#include "kernels/cuda/launch.cuh"
#include "mscred/error.h"

namespace mscred::cuda {

/// Kernels count rows and columns in 32 bits, which is much the faster, and address in 64.
inline int extent(size_t count) {
  if (count >= size_t{1} << 30U)
    throw InputError("a batch on the GPU must have under 2^30 pixels.");
  return static_cast<int>(count);
}

/// Divides numbers from 0 to 2^31 by a multiplication, as a GPU has no integer divider.
struct Divisor {
  explicit Divisor(size_t divisor)
      : value(extent(divisor)),
        shift(31 + static_cast<unsigned>(std::bit_width(divisor - 1))),
        multiplier(static_cast<unsigned>(ceil_div(size_t{1} << shift, divisor))) {}

  __device__ int quotient(int number) const {
    return static_cast<int>(std::uint64_t{static_cast<unsigned>(number)} * multiplier >> shift);
  }
  __device__ int remainder(int number) const { return number - quotient(number) * value; }

  int value;
  unsigned shift;
  unsigned multiplier;
};

__host__ __device__ inline size_t offset(int row, int columns, int column) {
  return static_cast<size_t>(row) * static_cast<size_t>(columns) + static_cast<size_t>(column);
}

/// Whether every fourth value of rows of `length` can start a 16-byte access.
inline bool in_fours(const float* values, size_t length) {
  return length % 4 == 0 && reinterpret_cast<std::uintptr_t>(values) % sizeof(float4) == 0;
}

/// A row-major matrix in memory.
struct Dense {
  Dense(const float* first, size_t row_count, size_t column_count)
      : values(first),
        rows(extent(row_count)),
        columns(extent(column_count)),
        aligned(in_fours(first, column_count)) {}

  __device__ const float* find(int row, int column) const {
    return row < rows && column < columns ? values + offset(row, columns, column) : nullptr;
  }

  const float* values;
  int rows;
  int columns;
  bool aligned;
};

/// The im2col matrix of a batch of images, without the memory: a row for each target pixel, and a
/// column for each tap and source channel.
struct Patches {
  Patches(const ConvShape& shape, bool transposed, ConstView source)
      : values(source.as<float>()),
        rows(extent(source.items() * (transposed ? shape.in_pixels() : shape.out_pixels()))),
        columns(extent(shape.taps() * source.shape()[3])),
        aligned(in_fours(values, source.shape()[3])),
        height(extent(source.shape()[1])),
        width(extent(source.shape()[2])),
        target_height(transposed ? shape.height : shape.out_height()),
        target_width(transposed ? shape.width : shape.out_width()),
        channels(source.shape()[3]),
        kernel(shape.kernel),
        spacing(transposed ? shape.stride : 1),
        stride(transposed ? 1 : extent(shape.stride)),
        direction(transposed ? -1 : 1),
        top(extent(shape.padding_before(shape.height))),
        left(extent(shape.padding_before(shape.width))) {
    extent(source.items() * shape.in_pixels());
  }

  __device__ const float* find(int row, int column) const {
    const int line = target_width.quotient(row);
    const int tap = channels.quotient(column);
    const int y = target_height.remainder(line) * stride + direction * (kernel.quotient(tap) - top);
    const int x = target_width.remainder(row) * stride + direction * (kernel.remainder(tap) - left);
    if (row >= rows || column >= columns || y < 0 || x < 0) return nullptr;
    // A transposed filter sees the source spread out by the stride, with zeros between.
    if (spacing.remainder(y) != 0 || spacing.remainder(x) != 0) return nullptr;
    if (spacing.quotient(y) >= height || spacing.quotient(x) >= width) return nullptr;
    const int pixel =
        (target_height.quotient(line) * height + spacing.quotient(y)) * width + spacing.quotient(x);
    return values + offset(pixel, channels.value, channels.remainder(column));
  }

  const float* values;
  int rows;
  int columns;
  bool aligned;
  int height;
  int width;
  Divisor target_height;
  Divisor target_width;
  Divisor channels;
  Divisor kernel;
  Divisor spacing;
  int stride;
  int direction;
  int top;
  int left;
};

template <class Matrix>
__device__ float read(const Matrix& matrix, int row, int column) {
  const float* value = matrix.find(row, column);
  return value == nullptr ? 0.0F : *value;
}

/// Four columns from a multiple of four.
template <class Matrix>
__device__ float4 read_four(const Matrix& matrix, int row, int column) {
  if (!matrix.aligned) {
    return {read(matrix, row, column), read(matrix, row, column + 1), read(matrix, row, column + 2),
            read(matrix, row, column + 3)};
  }
  const float* values = matrix.find(row, column);
  return values == nullptr ? float4{} : *reinterpret_cast<const float4*>(values);
}

}  // namespace mscred::cuda
