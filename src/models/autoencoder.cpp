#include "models/autoencoder.h"

namespace mscred {
namespace {

constexpr size_t kRebuiltRowsPerPiece = 2048;

}  // namespace

Autoencoder::Autoencoder(Engine& engine, const AutoencoderShape& shape,
                         std::span<const float> weights)
    : engine_(engine),
      piece_(engine.tensor({kRebuiltRowsPerPiece, shape.inputs})),
      network_(engine, shape.network(), piece_.items(), Phase::inference) {
  engine.upload(weights, network_.parameters().values);
  network_.load_weights();
}

std::vector<float> Autoencoder::rebuild(std::span<const float> rows) {
  const size_t inputs = piece_.shape().item_size();
  if (rows.size() % inputs != 0) throw std::logic_error("the last row to rebuild is not whole");
  std::vector<float> rebuilt;
  rebuilt.reserve(rows.size());
  while (!rows.empty()) {
    const View input = piece_.first(std::min(piece_.items(), rows.size() / inputs));
    engine_.upload(rows.first(input.size()), input);
    const auto output = engine_.download<float>(network_.forward(input, Phase::inference));
    rebuilt.insert(rebuilt.end(), output.begin(), output.end());
    rows = rows.subspan(input.size());
  }
  return rebuilt;
}

}  // namespace mscred
