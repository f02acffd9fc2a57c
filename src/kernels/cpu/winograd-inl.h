// The transforms of Winograd's F(3 x 3, 2 x 2), from the points 0, 1, -1 and infinity.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_WINOGRAD_INL_H
#undef MSCRED_CPU_WINOGRAD_INL_H
#else
#define MSCRED_CPU_WINOGRAD_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/cpu/simd_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FullTag = hn::ScalableTag<float>;
/// A row or column of a patch. Shorter ones leave the end unused.
struct Line {
  hn::Vec<FullTag> at[kPatchSide];  // NOLINT(*-avoid-c-arrays)
};

template <PatchTransform kKind>
HWY_INLINE Line transform_line(const Line& line) {
  const auto& [a, b, c, d] = line.at;
  const auto half = hn::Set(FullTag(), 0.5F);
  if constexpr (kKind == PatchTransform::input) {
    return {{hn::Sub(a, c), hn::Add(b, c), hn::Sub(c, b), hn::Sub(d, b)}};
  } else if constexpr (kKind == PatchTransform::filter) {
    return {{a, hn::Mul(half, hn::Add(a, b)), hn::Mul(half, hn::Sub(a, b)), b}};
  } else if constexpr (kKind == PatchTransform::output) {
    return {{hn::Add(a, hn::Add(b, c)), hn::Sub(b, c), hn::Add(d, hn::Add(b, c))}};
  } else if constexpr (kKind == PatchTransform::output_gradient) {
    return {{a, hn::Add(hn::Add(a, c), b), hn::Sub(hn::Add(a, c), b), c}};
  } else {
    return {{hn::MulAdd(half, hn::Add(b, c), a), hn::MulAdd(half, hn::Sub(b, c), d)}};
  }
}

/// One vector of every element: down the columns, then along the rows.
template <PatchTransform kKind, size_t kFrom, size_t kTo>
HWY_INLINE void transform_vector(const Patch& patch, size_t from, size_t to) {
  const FullTag d;
  std::array<Line, kFrom> columns;
#pragma GCC unroll 4
  for (size_t x = 0; x < kFrom; ++x) {
    Line column{};
    for (size_t y = 0; y < kFrom; ++y)
      column.at[y] = hn::LoadU(d, patch.from[y * kFrom + x] + from);
    columns[x] = transform_line<kKind>(column);
  }
#pragma GCC unroll 4
  for (size_t y = 0; y < kTo; ++y) {
    Line row{};
    for (size_t x = 0; x < kFrom; ++x) row.at[x] = columns[x].at[y];
    row = transform_line<kKind>(row);
    for (size_t x = 0; x < kTo; ++x) {
      if constexpr (kTo < kPatchSide) {
        row.at[x] = hn::Add(row.at[x], hn::LoadU(d, patch.start[y * kTo + x] + to));
      }
      hn::StoreU(row.at[x], d, patch.to[y * kTo + x] + to);
    }
  }
}

template <PatchTransform kKind, size_t kFrom, size_t kTo>
HWY_NOINLINE void transform_patch(const Patch& patch) {
  for (size_t group = 0; group < patch.groups; ++group) {
    for (size_t i = 0; i < patch.count; i += hn::Lanes(FullTag())) {
      transform_vector<kKind, kFrom, kTo>(patch, group * patch.count + i,
                                          group * patch.group_stride + i);
    }
  }
}

inline void transform(PatchTransform kind, const Patch& patch) {
  using enum PatchTransform;
  switch (kind) {
    case input:
      return transform_patch<input, kPatchSide, kPatchSide>(patch);
    case filter:
      return transform_patch<filter, 2, kPatchSide>(patch);
    case output:
      return transform_patch<output, kPatchSide, kTileSide>(patch);
    case output_gradient:
      return transform_patch<output_gradient, kTileSide, kPatchSide>(patch);
    case filter_gradient:
      return transform_patch<filter_gradient, kPatchSide, 2>(patch);
  }
}

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
