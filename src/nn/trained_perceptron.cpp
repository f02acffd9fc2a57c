#include "nn/trained_perceptron.h"

namespace mscred {

TrainedPerceptron::TrainedPerceptron(Engine& engine, const Perceptron::Spec& spec,
                                     std::span<const float> weights, size_t rows_per_piece)
    : engine_(engine),
      piece_(engine.tensor({rows_per_piece, spec.inputs})),
      network_(engine, spec, rows_per_piece, Phase::inference) {
  engine.upload(weights, network_.parameters().values);
  network_.load_weights();
}

std::vector<float> TrainedPerceptron::apply(std::span<const float> rows) {
  const size_t inputs = piece_.shape().item_size();
  if (rows.size() % inputs != 0) throw std::logic_error("the last row is not whole");
  std::vector<float> results;
  while (!rows.empty()) {
    const View input = piece_.first(std::min(piece_.items(), rows.size() / inputs));
    engine_.upload(rows.first(input.size()), input);
    const auto output = engine_.download<float>(network_.forward(input, Phase::inference));
    results.insert(results.end(), output.begin(), output.end());
    rows = rows.subspan(input.size());
  }
  return results;
}

}  // namespace mscred
