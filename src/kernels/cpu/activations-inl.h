// Vector activations. Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_ACTIVATIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_ACTIVATIONS_INL_H
#undef MSCRED_CPU_ACTIVATIONS_INL_H
#else
#define MSCRED_CPU_ACTIVATIONS_INL_H
#endif

#include <hwy/highway.h>

#include <numbers>

#include "kernels/operations.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr float kLog2E = std::numbers::log2e_v<float>;

/// 2^x to a relative 2e-7, in half the instructions of Highway's Exp. Activations are flat long
/// before the clamp, without which a big anomaly would wrap the exponent round and flip a gate.
template <class D>
HWY_INLINE hn::Vec<D> power_of_two(D d, hn::Vec<D> x) {
  x = hn::Min(hn::Max(x, hn::Set(d, -60.0F)), hn::Set(d, 60.0F));
  // Adding 1.5 * 2^23 rounds x to a whole number, and leaves that number in the lowest bits.
  const auto rounder = hn::Set(d, 0x1.8p23F);
  const auto whole = hn::Add(x, rounder);
  const auto fraction = hn::Sub(x, hn::Sub(whole, rounder));
  // The minimax polynomial of degree five on [-1/2, 1/2].
  auto power = hn::MulAdd(hn::Set(d, 0.00132647272F), fraction, hn::Set(d, 0.00967151281F));
  power = hn::MulAdd(power, fraction, hn::Set(d, 0.0555073374F));
  power = hn::MulAdd(power, fraction, hn::Set(d, 0.240222421F));
  power = hn::MulAdd(power, fraction, hn::Set(d, 0.693146978F));  // NOLINT(*-use-std-numbers)
  power = hn::MulAdd(power, fraction, hn::Set(d, 1.0F));
  const hn::RebindToUnsigned<D> bits;
  return hn::BitCast(
      d, hn::Add(hn::BitCast(bits, power), hn::ShiftLeft<23>(hn::BitCast(bits, whole))));
}

template <class D>
HWY_INLINE hn::Vec<D> sigmoid(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1.0F);
  return hn::Div(one, hn::Add(one, power_of_two(d, hn::Mul(x, hn::Set(d, -kLog2E)))));
}

template <class D>
HWY_INLINE hn::Vec<D> tanh(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1.0F);
  const auto grown = power_of_two(d, hn::Mul(x, hn::Set(d, 2 * kLog2E)));
  return hn::Div(hn::Sub(grown, one), hn::Add(grown, one));
}

/// A NaN takes the linear branch, so that it is passed on rather than clamped away.
template <class D>
HWY_INLINE hn::Vec<D> selu(D d, hn::Vec<D> x) {
  const auto floor = hn::Set(d, static_cast<float>(kSeluScale * kSeluAlpha));
  const auto curved = hn::MulSub(power_of_two(d, hn::Mul(x, hn::Set(d, kLog2E))), floor, floor);
  return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), curved,
                        hn::Mul(x, hn::Set(d, static_cast<float>(kSeluScale))));
}

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
