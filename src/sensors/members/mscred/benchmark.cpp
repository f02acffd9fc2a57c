#include "sensors/members/mscred/benchmark.h"

#include <chrono>

#include "data/synth.h"
#include "kernels/operations.h"
#include "models/mscred_objective.h"
#include "sensors/fitting/fit.h"
#include "sensors/scoring/detection.h"
#include "sensors/scoring/monitor.h"

namespace mscred {
namespace {

template <class Job>
double seconds_of(const Job& job) {
  const auto start = std::chrono::steady_clock::now();
  job();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Job>
TimedBatch fastest_of(size_t repeats, const TimedBackend& backend, const Job& job) {
  TimedBatch best;
  backend.take_steps();
  for (size_t repeat = 0; repeat < repeats; ++repeat) {
    TimedBatch batch{seconds_of(job), backend.take_steps()};
    if (repeat == 0 || batch.seconds < best.seconds) best = std::move(batch);
  }
  return best;
}

std::vector<float> random_rows(const MscredShape& shape) {
  Random random(0);
  std::vector<float> rows((shape.span() + kBenchmarkBatch * shape.gap) * shape.signals);
  for (float& value : rows) value = static_cast<float>(random.uniform(0, 1));
  return rows;
}

}  // namespace

TimedBatch time_scoring(const MscredShape& shape, size_t repeats,
                        const std::shared_ptr<const TimedBackend>& backend) {
  Engine engine(backend);
  MscredNetwork network(engine, shape,
                        {.frames = kBenchmarkBatch + shape.steps - 1, .windows = kBenchmarkBatch});
  network.set_weights(shape.parameter_layout().initial_weights(Random(0)));
  const std::vector<float> rows = random_rows(shape);
  const View series = engine.tensor({rows.size() / shape.signals, shape.signals});
  const View mean = engine.zeros({shape.signals, shape.signals, kScales});
  const View deviation = engine.tensor(mean.shape());
  const View scores = engine.tensor({kBenchmarkBatch, shape.signals, kScales});
  engine.upload(rows, series);
  engine.upload(std::vector<float>(deviation.size(), 1), deviation);
  std::vector<std::int32_t> ends(network.capacity().frames);
  std::vector<std::int32_t> slots(shape.steps * kBenchmarkBatch);
  for (size_t i = 0; i < ends.size(); ++i)
    ends[i] = static_cast<std::int32_t>(shape.windows.back() - 1 + i * shape.gap);
  for (size_t i = 0; i < slots.size(); ++i)
    slots[i] = static_cast<std::int32_t>(i / kBenchmarkBatch + i % kBenchmarkBatch);
  return fastest_of(repeats, *backend, [&] {
    network.encode(series, ends, 0);
    network.rebuild(slots);
    engine.begin_stage(Stage::scoring);
    engine.run(ResidualScores{network.frames(), network.target_slots(), network.rebuilt(), mean,
                              deviation, 0, scores});
  });
}

TimedBatch time_training(const MscredShape& shape, size_t repeats,
                         const std::shared_ptr<const TimedBackend>& backend) {
  Engine engine(backend);
  const size_t fit_rows = shape.span() + (kBenchmarkBatch - 1) * shape.gap;
  MscredObjective objective(engine, shape, random_rows(shape),
                            {fit_rows, kBenchmarkBatch, kBenchmarkBatch});
  const Parameters& parameters = objective.parameters();
  engine.upload(parameters.layout.initial_weights(Random(0)), parameters.values);
  objective.weights_changed();
  const View loss = engine.zeros({1});
  AdamStep adam{.weights = parameters.values,
                .gradient = parameters.gradient,
                .mean = engine.zeros(parameters.values.shape()),
                .mean_square = engine.zeros(parameters.values.shape()),
                .learning_rate = 2e-4};
  return fastest_of(repeats, *backend, [&] {
    objective.accumulate(0, loss, {});
    engine.begin_stage(Stage::optimiser);
    engine.run(adam);
    objective.weights_changed();
    engine.zero(parameters.gradient);
    ++adam.step;
  });
}

RowCosts time_rows(size_t signals, Settings settings,
                   const std::shared_ptr<const Backend>& backend) {
  constexpr size_t kRows = 2000;
  settings.set("epochs", {1}).set("batch", {1});
  const Series series = synthesize({.signals = signals, .rows = kRows}).series;
  TrainingRun run = TrainingRun::start(series, settings);
  const Model model = fit(series, run, backend);
  const auto detect_all = [&] { detect(model, series, backend, 0, [](const RowScore&) {}); };
  RowCosts times{.in_file = std::min(seconds_of(detect_all), seconds_of(detect_all)) / kRows};
  Monitor monitor(model, backend);
  for (size_t row = 0; row < kRows; ++row) {
    SampleBatch batch{.kind = series.times.kind, .samples = {{.time = series.times.ticks[row]}}};
    for (size_t signal = 0; signal < signals; ++signal)
      batch.samples[0].readings.push_back({signal, series.values[row * signals + signal]});
    const double seconds = seconds_of([&] {
      monitor.add(std::move(batch), [](const LiveRow& /*row*/) {});
      monitor.take_events();
    });
    if (row >= model.warm_up_rows()) times.live.push_back(seconds);
  }
  return times;
}

}  // namespace mscred
