#include "nn/attention_conv_lstm.h"

namespace mscred {

void AttentionConvLstm::declare(const Spec& spec, ParameterLayout& layout) {
  layout.add_convolution(spec.name + ".input", spec.gate_shape(), 4 * spec.channels);
  layout.add_convolution(spec.name + ".hidden", spec.gate_shape(), 0);
}

AttentionConvLstm::AttentionConvLstm(Engine& engine, const Parameters& parameters, const Spec& spec,
                                     Capacity capacity)
    : engine_(engine),
      steps_(spec.steps),
      training_(capacity.training),
      input_(engine, parameters, {spec.name + ".input", spec.gate_shape()}),
      hidden_(engine, parameters, {spec.name + ".hidden", spec.gate_shape()}) {
  const ConvShape shape = spec.gate_shape();
  const size_t all_steps = steps_ * capacity.windows;
  frame_gates_ = engine.tensor(shape.output(capacity.frames));
  states_ = engine.tensor(shape.input(all_steps));
  cells_ = engine.tensor(shape.input(training_ ? all_steps : capacity.windows));
  attention_ = engine.tensor({capacity.windows, steps_});
  summary_ = engine.tensor(shape.input(capacity.windows));
  if (!training_) return;
  gates_ = engine.tensor(shape.output(all_steps));
  states_gradient_ = engine.tensor(shape.input(all_steps));
  cell_gradient_ = engine.tensor(shape.input(capacity.windows));
}

void AttentionConvLstm::load_weights() {
  input_.load_weights();
  hidden_.load_weights();
}

void AttentionConvLstm::store_frames(ConstView features, size_t first_slot) {
  input_.forward(features, frame_gates_.slice(first_slot, features.items()));
}

ConstView AttentionConvLstm::forward(ConstView slots) {
  const size_t batch = slots.shape()[1];
  View hidden;
  View cell;
  for (size_t t = 0; t < steps_; ++t) {
    const LstmStep step{.hidden_filter = hidden_.filter(),
                        .frame_gates = frame_gates_,
                        .slots = slots.slice(t, 1),
                        .previous_hidden = hidden,
                        .previous_cell = cell,
                        .hidden = states_.slice(t * batch, batch),
                        .cell = cells_.slice(training_ ? t * batch : 0, batch),
                        .gates = training_ ? gates_.slice(t * batch, batch) : View()};
    engine_.run(step);
    hidden = step.hidden;
    cell = step.cell;
  }
  engine_.run(
      Attention{states_.first(steps_ * batch), attention_.first(batch), summary_.first(batch)});
  return summary_.first(batch);
}

void AttentionConvLstm::backward(ConstView slots, ConstView summary_gradient, ConstView features,
                                 View features_gradient) {
  const size_t batch = slots.shape()[1];
  const auto at = [batch](View all_steps, size_t t) { return all_steps.slice(t * batch, batch); };
  // The frames' gates are not read again, so their memory takes their gradient.
  const View frame_gates_gradient = frame_gates_.first(features.items());
  engine_.zero(frame_gates_gradient);
  engine_.zero(cell_gradient_.first(batch));
  engine_.run(AttentionGradient{states_.first(steps_ * batch), attention_.first(batch),
                                summary_gradient, states_gradient_.first(steps_ * batch)});
  for (size_t t = steps_; t-- > 0;) {
    engine_.run(LstmStepGradient{.slots = slots.slice(t, 1),
                                 .previous_cell = t > 0 ? at(cells_, t - 1) : View(),
                                 .cell = at(cells_, t),
                                 .hidden_gradient = at(states_gradient_, t),
                                 .cell_gradient = cell_gradient_.first(batch),
                                 .gates = at(gates_, t),
                                 .frame_gates_gradient = frame_gates_gradient});
    if (t > 0) hidden_.add_input_gradient(at(gates_, t), at(states_gradient_, t - 1));
  }
  // Weight gradients wait until here, where all steps make one large product.
  const size_t recurrent = (steps_ - 1) * batch;
  if (recurrent > 0) hidden_.backward(states_.first(recurrent), {}, gates_.slice(batch, recurrent));
  input_.backward(features, {}, frame_gates_gradient);
  input_.add_input_gradient(frame_gates_gradient, features_gradient);
}

}  // namespace mscred
