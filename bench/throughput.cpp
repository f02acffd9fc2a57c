// Prints, as JSON, the windows per second that the CPU back end scores and trains.
// Batches are 16 consecutive windows and the best of three counts, as in the PyTorch reference.
// Unlike the reference, each batch also pays for its signature matrices.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <chrono>

#include "kernels/cpu/cpu_backend.h"
#include "models/mscred_objective.h"

namespace mscred {
namespace {

constexpr size_t kBatch = 16;

template <class Job>
double best_rate(size_t repeats, const Job& job) {
  double best = 0;
  for (size_t repeat = 0; repeat < repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    job();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, kBatch / time.count());
  }
  return best;
}

struct Workload {
  std::shared_ptr<const Backend> backend;
  MscredShape shape;
  std::vector<float> series;
  std::vector<float> weights;
  size_t repeats = 0;
};

double scoring_rate(const Workload& work) {
  const MscredShape& shape = work.shape;
  Engine engine(work.backend);
  MscredNetwork network(engine, shape, {.frames = kBatch + shape.steps - 1, .windows = kBatch});
  network.set_weights(work.weights);
  const View series = engine.tensor({work.series.size() / shape.signals, shape.signals});
  const View loss = engine.zeros({1});
  engine.upload(work.series, series);
  std::vector<std::int32_t> ends(network.capacity().frames);
  std::vector<std::int32_t> slots(shape.steps * kBatch);
  for (size_t i = 0; i < ends.size(); ++i) {
    ends[i] = static_cast<std::int32_t>(shape.windows.back() - 1 + i * shape.gap);
  }
  for (size_t i = 0; i < slots.size(); ++i)
    slots[i] = static_cast<std::int32_t>(i / kBatch + i % kBatch);
  return best_rate(work.repeats, [&] {
    network.encode(series, ends, 0);
    network.rebuild(slots);
    network.add_loss(1, loss);
  });
}

double training_rate(const Workload& work) {
  Engine engine(work.backend);
  const size_t fit_rows = work.shape.span() + (kBatch - 1) * work.shape.gap;
  MscredObjective objective(engine, work.shape, work.series, {fit_rows, kBatch, kBatch});
  const Parameters& parameters = objective.parameters();
  engine.upload(work.weights, parameters.values);
  objective.weights_changed();
  const View loss = engine.zeros({1});
  AdamStep adam{.weights = parameters.values,
                .gradient = parameters.gradient,
                .mean = engine.zeros(parameters.values.shape()),
                .mean_square = engine.zeros(parameters.values.shape()),
                .learning_rate = 2e-4};
  return best_rate(work.repeats, [&] {
    engine.zero(parameters.gradient);
    objective.accumulate(0, loss, {});
    engine.run(adam);
    objective.weights_changed();
    ++adam.step;
  });
}

}  // namespace
}  // namespace mscred

int main(int argc, char** argv) try {
  using namespace mscred;
  Workload work{.shape = {30, 32, {10, 30, 60}, 10, 5}, .repeats = 3};
  size_t threads = 0;
  CLI::App app("Windows per second of the CPU back end");
  app.add_option("--signals", work.shape.signals);
  app.add_option("--width", work.shape.width);
  app.add_option("--repeats", work.repeats);
  app.add_option("--threads", threads);
  CLI11_PARSE(app, argc, argv);

  Random random(0);
  work.backend = make_cpu_backend(threads);
  work.series.resize((work.shape.span() + kBatch * work.shape.gap) * work.shape.signals);
  for (float& value : work.series) value = static_cast<float>(random.uniform(0, 1));
  work.weights = work.shape.parameter_layout().initial_weights(random);
  const double scoring = scoring_rate(work);
  fmt::print("{{\"backend\": \"{}\", \"score\": {:.1f}, \"train\": {:.1f}}}\n",
             work.backend->name(), scoring, training_rate(work));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
