// Prints, as JSON, the samples per second at which one back end trains the autoencoder.
// autoencoder.py runs it beside autoencoder_torch.py, which takes the same arguments.

#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <ctime>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/cuda/cuda_backend.h"
#include "models/autoencoder_objective.h"

namespace mscred {
namespace {

constexpr size_t kBatch = 2048;
constexpr size_t kHeldOutRows = 2048;

std::shared_ptr<const Backend> backend_named(const std::string& device) {
  if (device == "cpu") return make_cpu_backend(0);
  const auto* const name = std::ranges::find(kPrecisionNames, device);
  if (name == kPrecisionNames.end()) throw std::runtime_error("there is no device " + device);
  return make_cuda_backend({.precision = static_cast<Precision>(name - kPrecisionNames.begin())});
}

/// Waves of four periods, each signal at its own phase, which a code of eight can hold.
std::vector<float> waves(size_t rows, size_t signals) {
  std::vector<float> values;
  values.reserve(rows * signals);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t signal = 0; signal < signals; ++signal) {
      const double angle = static_cast<double>(row) / static_cast<double>(7 + 6 * (signal % 4));
      values.push_back(static_cast<float>(std::sin(angle + static_cast<double>(signal))));
    }
  }
  return values;
}

void time_training(const std::shared_ptr<const Backend>& backend, size_t rows, size_t signals,
                   size_t epochs) {
  const AutoencoderShape shape{signals};
  Engine engine(backend);
  AutoencoderObjective objective(engine, shape, waves(rows + kHeldOutRows, signals),
                                 {rows, kBatch});
  const auto train_for = [&](size_t count) {
    TrainingState state{.weights = shape.parameter_layout().initial_weights(Random(0))};
    const TrainingPlan plan{.epochs = count, .learning_rate = 1e-3, .weight_decay = 1e-4};
    run_training(engine, objective, plan, state, [](const TrainingProgress&) {}, {});
    return state.held_out_losses.back();
  };
  train_for(1);  // warms up
  const std::clock_t cpu_start = std::clock();
  const auto start = std::chrono::steady_clock::now();
  const double loss = train_for(epochs);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print(R"({{"name": "mscred, {}", "rate": {:.0f}, "cpu_seconds": {}, "loss": {}}}{})",
             backend->name(), static_cast<double>(rows * epochs) / time.count(),
             static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC, loss, '\n');
}

}  // namespace
}  // namespace mscred

int main(int argc, char** argv) try {
  if (argc != 5)
    throw std::runtime_error("give cpu or a GPU's precision, rows, signals and epochs");
  const auto count = [&](int place) { return std::max<size_t>(std::stoul(argv[place]), 1); };
  mscred::time_training(mscred::backend_named(argv[1]), count(2), count(3), count(4));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
