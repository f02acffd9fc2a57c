// Vector activations. Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_ACTIVATIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_ACTIVATIONS_INL_H
#undef MSCRED_CPU_ACTIVATIONS_INL_H
#else
#define MSCRED_CPU_ACTIVATIONS_INL_H
#endif

#include <hwy/highway.h>

#include <numbers>

#include "kernels/activation.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
struct Ratio {
  hn::Vec<D> above;
  hn::Vec<D> below;
};

/// e^(kRate x) as a ratio, since sigmoid and tanh divide anyway; its chain of operations is shorter
/// than a polynomial's. Activations are flat long before the clamp, without which a big anomaly
/// would wrap the exponent round and flip a gate.
template <int kRate, class D>
HWY_INLINE Ratio<D> exponential(D d, hn::Vec<D> x) {
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  x = hn::Min(hn::Max(x, hn::Set(d, -40.0F / kRate)), hn::Set(d, 40.0F / kRate));
  const auto doublings = hn::Set(d, kRate * std::numbers::log2e_v<float>);
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves that number in the lowest bits.
  const auto rounder = hn::Set(d, 0x1.8p23F);
  const auto whole = hn::MulAdd(x, doublings, rounder);
  const auto fraction = hn::MulSub(x, doublings, hn::Sub(whole, rounder));
  // The Pade approximant of degree three to 2^fraction, which is within 1e-8 on [-1/2, 1/2].
  const auto square = hn::Mul(fraction, fraction);
  const auto even = hn::Add(square, hn::Set(d, 10 / (kLn2 * kLn2)));
  const auto odd = hn::MulAdd(square, hn::Set(d, kLn2 / 12), hn::Set(d, 5 / kLn2));
  const hn::RebindToUnsigned<D> bits;
  const auto above = hn::Add(hn::BitCast(bits, hn::MulAdd(fraction, odd, even)),
                             hn::ShiftLeft<23>(hn::BitCast(bits, whole)));
  return {hn::BitCast(d, above), hn::NegMulAdd(fraction, odd, even)};
}

template <class D>
HWY_INLINE hn::Vec<D> sigmoid(D d, hn::Vec<D> x) {
  const auto [above, below] = exponential<1>(d, x);
  return hn::Div(above, hn::Add(above, below));
}

template <class D>
HWY_INLINE hn::Vec<D> tanh(D d, hn::Vec<D> x) {
  const auto [above, below] = exponential<2>(d, x);
  return hn::Div(hn::Sub(above, below), hn::Add(above, below));
}

/// A NaN takes the linear branch, so that it is passed on rather than clamped away.
template <class D>
HWY_INLINE hn::Vec<D> selu(D d, hn::Vec<D> x) {
  const auto floor = hn::Set(d, static_cast<float>(kSeluScale * kSeluAlpha));
  const auto [above, below] = exponential<1>(d, x);
  const auto curved = hn::MulSub(hn::Div(above, below), floor, floor);
  return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), curved,
                        hn::Mul(x, hn::Set(d, static_cast<float>(kSeluScale))));
}

template <class D>
HWY_INLINE hn::Vec<D> silu(D d, hn::Vec<D> x) {
  return hn::Mul(x, sigmoid(d, x));
}

template <class D>
HWY_INLINE hn::Vec<D> activated(D d, Activation activation, hn::Vec<D> x) {
  if (activation == Activation::none) return x;
  return activation == Activation::selu ? selu(d, x) : silu(d, x);
}

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
