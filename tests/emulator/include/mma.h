#pragma once

// wmma for fragments of 16 x 16. A lane owns half a row of the sums, and loads the operands that
// those need, so no lane waits for another and a missing barrier has nothing to hide behind.
// NOLINTBEGIN

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cuda_fp16.h"
#include "cuda_runtime.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major };
namespace precision {
struct tf32;
}

using HalfRow = float __attribute__((vector_size(32)));

template <class Use, int kM, int kN, int kK, class Element, class Layout = void>
struct fragment {
  static_assert(kM == 16 && kN == 16);
  std::conditional_t<std::is_same_v<Use, matrix_a>, float, HalfRow>
      at[std::is_same_v<Use, accumulator> ? 1 : kK];
};

inline float __float_to_tf32(float value) {
  if (!std::isfinite(value) || emulator::machine().exact_tf32) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000) & ~0x1FFFU);
}

template <class Stored>
void check_access(const Stored* memory, unsigned stride) {
  if (reinterpret_cast<std::uintptr_t>(memory) % 32 != 0 || stride * sizeof(Stored) % 32 != 0) {
    emulator::fault("wmma needs rows that are aligned to 32 bytes");
  }
}

template <class Use, int kK, class Element, class Layout, class Stored>
void load_matrix_sync(fragment<Use, 16, 16, kK, Element, Layout>& to, const Stored* memory,
                      unsigned stride) {
  check_access(memory, stride);
  if (!std::is_same_v<Stored, __half> && emulator::machine().capability < 80) {
    emulator::fault("this card has neither tf32 nor bf16");
  }
  const auto at = [=](unsigned row, unsigned column) {
    return static_cast<float>(
        memory[std::is_same_v<Layout, row_major> ? row * stride + column : column * stride + row]);
  };
  const unsigned lane = emulator::lane();
  for (unsigned k = 0; k < kK; ++k) {
    if constexpr (std::is_same_v<Use, matrix_a>) {
      to.at[k] = at(lane / 2, k);
    } else {
      for (unsigned i = 0; i < 8; ++i) to.at[k][i] = at(k, lane % 2 * 8 + i);
    }
  }
}

template <class Sums>
void fill_fragment(Sums& sums, float value) {
  sums.at[0] = HalfRow{} + value;
}

template <class Sums, class A, class B>
void mma_sync(Sums& to, const A& a, const B& b, const Sums& from) {
  HalfRow sums = from.at[0];
  for (size_t k = 0; k < std::size(a.at); ++k) sums += a.at[k] * b.at[k];
  to.at[0] = sums;
}

template <class Sums>
void store_matrix_sync(float* memory, const Sums& sums, unsigned stride, layout_t) {
  check_access(memory, stride);
  std::memcpy(memory + emulator::lane() / 2 * stride + emulator::lane() % 2 * 8, sums.at,
              sizeof(HalfRow));
}

}  // namespace nvcuda::wmma

// NOLINTEND
