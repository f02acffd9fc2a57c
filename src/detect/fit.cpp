#include "detect/fit.h"

#include <fmt/format.h>

#include "core/sha256.h"
#include "core/text.h"
#include "core/version.h"
#include "detect/calibration.h"
#include "detect/statistics.h"

namespace mscred {
namespace {

constexpr double kNormalTail = 0.005;

std::string hash_of(const Series& series) {
  std::string parts = sha256_of(series.values);
  for (const std::string& name : series.names) parts += sha256_of(name);
  return sha256_of(parts);
}

void require_rows(const Series& series, size_t usable, const Settings& settings) {
  if (usable >= settings.rows_needed()) return;
  throw InputError(fmt::format(
      "{} has {}{}, and training needs at least {}. Use a longer history, or shorter --windows "
      "and --gap.",
      series.source, counted(usable, "row"), usable < series.rows() ? " with values" : "",
      counted(settings.rows_needed(), "row")));
}

/// Blank rows are left out: filled in, an outage would pass for a very steady machine.
std::vector<float> usable_rows(const Series& series, const Scaler& scaler) {
  RowFiller filler(scaler);
  std::vector<float> scaled;
  scaled.reserve(series.values.size());
  for (size_t row = 0; row < series.rows(); ++row) {
    if (!is_blank(series.slice(row, 1))) filler.append(series.slice(row, 1), scaled);
  }
  return scaled;
}

void train_network(const MscredShape& shape, std::span<const float> scaled, TrainingRun& run,
                   const std::shared_ptr<const Backend>& backend,
                   const std::function<void(const TrainingProgress&)>& on_progress,
                   StopRequest stop) {
  Engine engine(backend);
  MscredObjective objective(engine, shape, scaled,
                            run.settings.sampling(scaled.size() / shape.signals));
  if (run.state.weights.empty()) {
    run.state.weights = objective.parameters().layout.initial_weights(Random(run.settings.seed));
  }
  run_training(engine, objective, run.settings.plan(), run.state, on_progress, stop);
}

}  // namespace

TrainingRun TrainingRun::start(const Series& series, const Settings& settings) {
  settings.validate();
  return {.settings = settings, .data_hash = hash_of(series)};
}

Model fit(const Series& series, TrainingRun& run, const std::shared_ptr<const Backend>& backend,
          const std::function<void(const TrainingProgress&)>& on_progress, StopRequest stop) {
  require_rows(series, series.rows(), run.settings);
  Model model{.signals = series.names,
              .settings = run.settings,
              .scaler = Scaler::fit(series, run.settings)};
  const std::vector<float> scaled = usable_rows(series, model.scaler);
  const size_t rows = scaled.size() / series.signals();
  require_rows(series, rows, run.settings);

  train_network(model.shape(), scaled, run, backend, on_progress, stop);
  model.weights = run.state.best_weights;
  calibrate(model, scaled, backend, stop);
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    const std::vector<double> values = series.present_values(signal);
    model.normal_low.push_back(quantile(values, kNormalTail));
    model.normal_high.push_back(quantile(values, 1 - kNormalTail));
  }
  model.record = {.program_version = std::string(program_version()),
                  .backend = backend->name(),
                  .data_hash = run.data_hash,
                  .rows = rows,
                  .held_out_rows = rows - run.settings.fit_rows(rows),
                  .step_seconds = series.times.step_seconds(),
                  .training_losses = run.state.training_losses,
                  .held_out_losses = run.state.held_out_losses,
                  .best_epoch = run.state.best_epoch() + 1};
  return model;
}

}  // namespace mscred
