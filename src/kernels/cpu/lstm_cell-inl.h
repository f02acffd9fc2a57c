// The LSTM's gate arithmetic, forward and backward.
// Highway includes this file once per instruction set.
#if defined(MSCRED_CPU_LSTM_CELL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MSCRED_CPU_LSTM_CELL_INL_H
#undef MSCRED_CPU_LSTM_CELL_INL_H
#else
#define MSCRED_CPU_LSTM_CELL_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/cpu/activations-inl.h"
#include "kernels/cpu/columns-inl.h"
#include "kernels/cpu/simd_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace mscred::cpu::HWY_NAMESPACE {

inline void update_cells(const CellUpdate& update) {
  with_vector_dividing(update.count, [op = update](auto d) HWY_ATTR {
    const size_t channels = op.channels;
    const auto forget_bias = hn::Set(d, static_cast<float>(kForgetBias));
    for (size_t row = 0; row < op.pixels.size(); ++row) {
      for (size_t channel = 0; channel < op.count; channel += hn::Lanes(d)) {
        const float* sums = op.sums[row] + channel;
        const size_t at = op.pixels[row] * channels + op.first_channel + channel;
        const auto admit = sigmoid(d, hn::LoadU(d, sums));
        const auto candidate = tanh(d, hn::LoadU(d, sums + op.count));
        const auto forget = sigmoid(d, hn::Add(hn::LoadU(d, sums + 2 * op.count), forget_bias));
        const auto output = sigmoid(d, hn::LoadU(d, sums + 3 * op.count));
        const auto previous = op.previous_cell ? hn::LoadU(d, op.previous_cell + at) : hn::Zero(d);
        hn::StoreU(hn::MulAdd(previous, forget, hn::Mul(admit, candidate)), d, op.cell + at);
        hn::StoreU(output, d, op.hidden + at);
        if (op.gates == nullptr) continue;
        float* gates = op.gates + op.pixels[row] * 4 * channels + op.first_channel + channel;
        hn::StoreU(admit, d, gates);
        hn::StoreU(candidate, d, gates + channels);
        hn::StoreU(forget, d, gates + 2 * channels);
        hn::StoreU(output, d, gates + 3 * channels);
      }
    }
    // A loop of its own: after the gates, this tanh would make a chain too long to overlap.
    for (const size_t pixel : op.pixels) {
      for (size_t at = pixel * channels + op.first_channel;
           at < pixel * channels + op.first_channel + op.count; at += hn::Lanes(d)) {
        const auto squashed = tanh(d, hn::LoadU(d, op.cell + at));
        hn::StoreU(hn::Mul(hn::LoadU(d, op.hidden + at), squashed), d, op.hidden + at);
      }
    }
  });
}

inline void cell_gradient(const CellGradient& gradient) {
  with_vector_dividing(gradient.channels, [op = gradient](auto d) HWY_ATTR {
    const size_t channels = op.channels;
    const auto one = hn::Set(d, 1.0F);
    const auto sigmoid_slope = [](auto y) HWY_ATTR { return hn::NegMulAdd(y, y, y); };
    const auto tanh_slope = [one](auto y) HWY_ATTR { return hn::NegMulAdd(y, y, one); };
    for (size_t pixel = 0; pixel < op.pixels; ++pixel) {
      for (size_t channel = 0; channel < channels; channel += hn::Lanes(d)) {
        const size_t at = pixel * channels + channel;
        float* gates = op.gates + pixel * 4 * channels + channel;
        float* total = op.frame_gates_gradient + pixel * 4 * channels + channel;
        const auto store = [&](size_t gate, auto value) HWY_ATTR {
          const size_t offset = gate * channels;
          hn::StoreU(value, d, gates + offset);
          hn::StoreU(hn::Add(value, hn::LoadU(d, total + offset)), d, total + offset);
        };
        const auto admit = hn::LoadU(d, gates);
        const auto candidate = hn::LoadU(d, gates + channels);
        const auto forget = hn::LoadU(d, gates + 2 * channels);
        const auto output = hn::LoadU(d, gates + 3 * channels);
        const auto previous = op.previous_cell ? hn::LoadU(d, op.previous_cell + at) : hn::Zero(d);
        const auto squashed = tanh(d, hn::LoadU(d, op.cell + at));
        const auto d_hidden = hn::LoadU(d, op.hidden_gradient + at);
        const auto d_cell = hn::MulAdd(hn::Mul(d_hidden, output), tanh_slope(squashed),
                                       hn::LoadU(d, op.cell_gradient + at));
        store(0, hn::Mul(hn::Mul(d_cell, candidate), sigmoid_slope(admit)));
        store(1, hn::Mul(hn::Mul(d_cell, admit), tanh_slope(candidate)));
        store(2, hn::Mul(hn::Mul(d_cell, previous), sigmoid_slope(forget)));
        store(3, hn::Mul(hn::Mul(d_hidden, squashed), sigmoid_slope(output)));
        hn::StoreU(hn::Mul(d_cell, forget), d, op.cell_gradient + at);
      }
    }
  });
}

}  // namespace mscred::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
