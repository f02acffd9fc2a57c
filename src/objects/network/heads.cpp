#include "objects/network/heads.h"

namespace mscred::objects {

Distances::Distances(const float* logits) {
  const float top = *std::max_element(logits, logits + kDistanceBins);
  double total = 0;
  for (size_t bin = 0; bin < kDistanceBins; ++bin)
    total += shares[bin] = std::exp(logits[bin] - top);
  log_total = top + std::log(total);
  for (size_t bin = 0; bin < kDistanceBins; ++bin)
    mean += static_cast<double>(bin) * (shares[bin] /= total);
}

Heads::Heads(const Architecture& architecture, size_t batch) : classes_(architecture.classes) {
  for (size_t level = 0; level < kStrides.size(); ++level) {
    const size_t side = architecture.size / kStrides[level];
    const auto stride = static_cast<double>(kStrides[level]);
    const auto centre = [&](size_t index) { return (static_cast<double>(index) + 0.5) * stride; };
    cells_[level] = side * side;
    for (size_t cell = 0; cell < cells_[level]; ++cell)
      anchors_.push_back({level, cell, centre(cell % side), centre(cell / side), stride});
    values_.boxes[level].resize(batch * cells_[level] * kBoxChannels);
    values_.classes[level].resize(batch * cells_[level] * classes_);
  }
}

void Heads::download(const Engine& engine, const nn::Network& network,
                     const Levels<nn::Tensor>& outputs) {
  for (size_t level = 0; level < kStrides.size(); ++level) {
    engine.download(network.value(outputs.boxes[level]), values_.boxes[level]);
    engine.download(network.value(outputs.classes[level]), values_.classes[level]);
  }
}

void Heads::upload_as_gradient(const Engine& engine, const nn::Network& network,
                               const Levels<nn::Tensor>& outputs) const {
  for (size_t level = 0; level < kStrides.size(); ++level) {
    engine.upload(values_.boxes[level], network.gradient(outputs.boxes[level]));
    engine.upload(values_.classes[level], network.gradient(outputs.classes[level]));
  }
}

void Heads::clear() {
  for (std::vector<float>& values : values_.boxes) std::ranges::fill(values, 0.0F);
  for (std::vector<float>& values : values_.classes) std::ranges::fill(values, 0.0F);
}

Box Heads::box(size_t image, const Anchor& anchor) const {
  const auto reach = [&](size_t side) {
    return Distances(sides(image, anchor) + side * kDistanceBins).mean * anchor.stride;
  };
  return {anchor.x - reach(0), anchor.y - reach(1), anchor.x + reach(2), anchor.y + reach(3)};
}

}  // namespace mscred::objects
