#pragma once

#include <functional>
#include <map>
#include <memory>

#include "nn/trainer.h"
#include "sensors/fitting/training_rows.h"
#include "sensors/model.h"

namespace mscred {

/// A training run: what it is of, and how far it has come.
struct TrainingRun {
  Settings settings;
  std::string data_hash;
  std::map<std::string, TrainingState> networks;  ///< those that have been started, by name

  /// Throws `InputError` for bad settings.
  static TrainingRun start(const Series& series, const Settings& settings);
};

using ProgressSink = std::function<void(std::string_view member, const TrainingProgress&)>;

/// What a member is fitted on.
struct Training {
  const Model& model;      ///< It has its scaler and groups.
  const Series& readings;  ///< as they were read
  const TrainingRows& rows;
  std::span<const float> standard;       ///< the same rows
  std::span<const float> least_spreads;  ///< see `least_spread`
  size_t first_calibration_row = 0;
  TrainingRun& run;
  TrainingRecord& record;
  const std::shared_ptr<const Backend>& backend;
  std::function<void(const TrainingProgress&)> report;
  StopRequest stop;
};

/// Takes `run` to its end on `series`, its rows of normal operation. If this throws `Interrupted`,
/// calling it again with the same `run` gives the model that an unbroken run would have.
Model fit(const Series& series, TrainingRun& run, const std::shared_ptr<const Backend>& backend,
          const ProgressSink& on_progress = {}, StopRequest stop = {});

}  // namespace mscred
