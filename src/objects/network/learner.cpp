#include "objects/network/learner.h"

#include <numeric>

#include "nn/memory_plan.h"

namespace mscred::objects {

Learner::Learner(Engine& engine, const Architecture& architecture, size_t batch, YoloGraph yolo)
    : engine_(engine),
      outputs_(yolo.outputs),
      images_(engine.tensor(yolo.graph.entries().front().tensor.shape(batch))),
      network_(engine, std::move(yolo.graph), {batch}, nn::Phase::training),
      heads_(architecture, batch),
      gradient_(heads_) {}

size_t Learner::bytes_needed(const Architecture& architecture, size_t batch) {
  constexpr size_t kWeightCopies = 32;
  const nn::Graph graph = architecture.graph(Norms::apart).graph;
  const nn::MemoryPlan plan(graph, std::array{batch}, nn::Phase::training);
  const size_t pixels = batch * architecture.size * architecture.size;
  // The images twice, and the outputs with their gradients, of which there is one to 48 pixels.
  const size_t on_host = 6 * pixels + pixels / 24 * (kBoxChannels + architecture.classes);
  return sizeof(float) * std::accumulate(plan.buffers.begin(), plan.buffers.end(),
                                         on_host + kWeightCopies * graph.parameter_layout().size());
}

Losses Learner::learn(std::span<const float> pixels, std::span<const std::vector<Object>> objects,
                      const Threads& threads) {
  engine_.upload(pixels, images_);
  network_.forward(images_, nn::Phase::training);
  heads_.download(engine_, network_, outputs_);
  const Losses losses = detection_loss(heads_, objects, gradient_, threads);
  gradient_.upload_as_gradient(engine_, network_, outputs_);
  network_.backward();
  return losses;
}

std::vector<float> Learner::adapted(std::span<const float> weights, std::span<const float> pixels) {
  network_.set_weights(weights);
  engine_.upload(pixels, images_);
  network_.forward(images_, nn::Phase::measuring);
  std::vector<float> result = engine_.download<float>(parameters().values);
  for (const std::string& layer : normalised_layers(parameters().layout)) {
    const auto place = [&](const char* part) {
      return parameters().layout.find(layer + ".bn." + part);
    };
    const size_t scale = place("weight")->offset;
    const size_t shift = place("bias")->offset;
    const size_t mean = place("running_mean")->offset;
    const size_t variance = place("running_var")->offset;
    for (size_t i = 0, channels = place("bias")->shape.size(); i < channels; ++i) {
      const double factor = weights[scale + i] / std::sqrt(weights[variance + i] + kNormEpsilon);
      result[scale + i] =
          static_cast<float>(factor * std::sqrt(result[variance + i] + kNormEpsilon));
      result[shift + i] += static_cast<float>(factor * (result[mean + i] - weights[mean + i]));
    }
  }
  return result;
}

}  // namespace mscred::objects
