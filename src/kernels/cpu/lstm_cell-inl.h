// The LSTM's gate arithmetic, forward and backward.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_LSTM_CELL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_LSTM_CELL_INL_H
#undef MSCRED_CPU_LSTM_CELL_INL_H
#else
#define MSCRED_CPU_LSTM_CELL_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/cpu/activations-inl.h"
#include "kernels/cpu/columns-inl.h"
#include "kernels/cpu/simd_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

/// Fills a vector from the channels of one pixel. Loads and stores are given two, and use the
/// first.
template <class D>
struct OnePixel {
  static constexpr size_t kPixels = 1;
  static constexpr size_t kChannels = hn::MaxLanes(D());
  using Tag = D;
  static HWY_INLINE hn::Vec<D> load(const float* first, const float*) {
    return hn::LoadU(D(), first);
  }
  static HWY_INLINE void store(hn::Vec<D> value, float* first, float*) {
    hn::StoreU(value, D(), first);
  }
};

#if HWY_MAX_BYTES >= 32
/// Four channels would leave half of a vector empty. An odd pixel is paired with itself.
struct TwoPixels {
  static constexpr size_t kPixels = 2;
  static constexpr size_t kChannels = 4;
  using Tag = hn::FixedTag<float, 8>;
  using Half = hn::Half<Tag>;
  static HWY_INLINE hn::Vec<Tag> load(const float* first, const float* second) {
    return hn::Combine(Tag(), hn::LoadU(Half(), second), hn::LoadU(Half(), first));
  }
  static HWY_INLINE void store(hn::Vec<Tag> value, float* first, float* second) {
    hn::StoreU(hn::LowerHalf(Half(), value), Half(), first);
    hn::StoreU(hn::UpperHalf(Half(), value), Half(), second);
  }
};
#else
using TwoPixels = OnePixel<hn::CappedTag<float, 4>>;
#endif

/// Calls `use` with the way to fill vectors from pixels of `channels`.
template <class Use>
HWY_INLINE void with_pixels_of(size_t channels, const Use& use) {
  if (channels % 16 == 0) return use(OnePixel<hn::CappedTag<float, 16>>());
  if (channels % 8 == 0) return use(OnePixel<hn::CappedTag<float, 8>>());
  if (channels % 4 == 0) return use(TwoPixels());
  use(OnePixel<hn::CappedTag<float, 1>>());
}

/// Calls visit(pixel, partner, channel) for each vector.
template <class P, class Visit>
HWY_INLINE void for_each_vector(size_t pixels, size_t channels, const Visit& visit) {
  for (size_t pixel = 0; pixel < pixels; pixel += P::kPixels) {
    const size_t partner = std::min(pixel + 1, pixels - 1);
    for (size_t channel = 0; channel < channels; channel += P::kChannels) {
      visit(pixel, partner, channel);
    }
  }
}

template <class P>
HWY_NOINLINE void update_cells_as(const CellUpdate& update) {
  const CellUpdate op = update;  // A local copy cannot be aliased by the stores.
  const typename P::Tag d;
  const auto state_at = [&](size_t row, size_t channel) {
    return op.pixels[row] * op.channels + op.first_channel + channel;
  };
  for_each_vector<P>(
      op.pixels.size(), op.count, [&](size_t row, size_t partner, size_t channel) HWY_ATTR {
        const auto sum = [&](size_t gate) HWY_ATTR {
          const size_t at = gate * op.count + channel;
          return P::load(op.sums[row] + at, op.sums[partner] + at);
        };
        const size_t a = state_at(row, channel);
        const size_t b = state_at(partner, channel);
        const auto admit = sigmoid(d, sum(0));
        const auto candidate = tanh(d, sum(1));
        const auto forget =
            sigmoid(d, hn::Add(sum(2), hn::Set(d, static_cast<float>(kForgetBias))));
        const auto output = sigmoid(d, sum(3));
        const auto previous =
            op.previous_cell ? P::load(op.previous_cell + a, op.previous_cell + b) : hn::Zero(d);
        P::store(hn::MulAdd(previous, forget, hn::Mul(admit, candidate)), op.cell + a, op.cell + b);
        P::store(output, op.hidden + a, op.hidden + b);
        if (op.gates == nullptr) return;
        const auto keep = [&](size_t gate, auto value) HWY_ATTR {
          float* gates = op.gates + gate * op.channels + op.first_channel + channel;
          P::store(value, gates + 4 * op.channels * op.pixels[row],
                   gates + 4 * op.channels * op.pixels[partner]);
        };
        keep(0, admit);
        keep(1, candidate);
        keep(2, forget);
        keep(3, output);
      });
  // A loop of its own: after the gates, this tanh would make a chain too long to overlap.
  for_each_vector<P>(op.pixels.size(), op.count,
                     [&](size_t row, size_t partner, size_t channel) HWY_ATTR {
                       const size_t a = state_at(row, channel);
                       const size_t b = state_at(partner, channel);
                       const auto squashed = tanh(d, P::load(op.cell + a, op.cell + b));
                       P::store(hn::Mul(P::load(op.hidden + a, op.hidden + b), squashed),
                                op.hidden + a, op.hidden + b);
                     });
}

inline void update_cells(const CellUpdate& update) {
  with_pixels_of(update.count, [&]<class P>(P) HWY_ATTR { update_cells_as<P>(update); });
}

template <class P>
HWY_NOINLINE void cell_gradient_as(const CellGradient& gradient) {
  const CellGradient op = gradient;
  const typename P::Tag d;
  const auto sigmoid_slope = [](auto y) HWY_ATTR { return hn::NegMulAdd(y, y, y); };
  const auto tanh_slope = [d](auto y) HWY_ATTR { return hn::NegMulAdd(y, y, hn::Set(d, 1.0F)); };
  for_each_vector<P>(
      op.pixels, op.channels, [&](size_t pixel, size_t partner, size_t channel) HWY_ATTR {
        const size_t a = pixel * op.channels + channel;
        const size_t b = partner * op.channels + channel;
        const auto state = [&](const float* values)
                               HWY_ATTR { return P::load(values + a, values + b); };
        const auto gate_at = [&](size_t of, size_t gate) {
          return (4 * of + gate) * op.channels + channel;
        };
        const auto load = [&](const float* gates, size_t gate) HWY_ATTR {
          return P::load(gates + gate_at(pixel, gate), gates + gate_at(partner, gate));
        };
        const auto store = [&](size_t gate, auto value) HWY_ATTR {
          float* total = op.frame_gates_gradient;
          P::store(value, op.gates + gate_at(pixel, gate), op.gates + gate_at(partner, gate));
          P::store(hn::Add(value, load(total, gate)), total + gate_at(pixel, gate),
                   total + gate_at(partner, gate));
        };
        const auto admit = load(op.gates, 0);
        const auto candidate = load(op.gates, 1);
        const auto forget = load(op.gates, 2);
        const auto output = load(op.gates, 3);
        const auto previous = op.previous_cell ? state(op.previous_cell) : hn::Zero(d);
        const auto squashed = tanh(d, state(op.cell));
        const auto d_hidden = state(op.hidden_gradient);
        const auto d_cell =
            hn::MulAdd(hn::Mul(d_hidden, output), tanh_slope(squashed), state(op.cell_gradient));
        store(0, hn::Mul(hn::Mul(d_cell, candidate), sigmoid_slope(admit)));
        store(1, hn::Mul(hn::Mul(d_cell, admit), tanh_slope(candidate)));
        store(2, hn::Mul(hn::Mul(d_cell, previous), sigmoid_slope(forget)));
        store(3, hn::Mul(hn::Mul(d_hidden, squashed), sigmoid_slope(output)));
        P::store(hn::Mul(d_cell, forget), op.cell_gradient + a, op.cell_gradient + b);
      });
}

inline void cell_gradient(const CellGradient& gradient) {
  with_pixels_of(gradient.channels, [&]<class P>(P) HWY_ATTR { cell_gradient_as<P>(gradient); });
}

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
