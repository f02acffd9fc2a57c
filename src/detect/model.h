#pragma once

#include <array>
#include <string>
#include <vector>

#include "detect/scaler.h"
#include "detect/settings.h"

namespace mscred {

/// How residuals become scores and alarms.
struct Calibration {
  size_t stride = 1;       ///< rows between two scores, unless the user asks otherwise
  double count_above = 0;  ///< as in `ResidualScores`
  /// Of each residual cell on normal rows, [signals, signals, kScales]; 0 and 1 when counting.
  std::vector<float> mean;
  std::vector<float> deviation;
  /// A scale fires when its score exceeds its threshold. The shortest raises the alarm.
  std::array<double, kScales> thresholds{};
};

/// How a model was made. It holds no date, so that the same run gives the same bytes.
struct TrainingRecord {
  std::string program_version;
  std::string backend;
  std::string data_hash;  ///< SHA-256 of the signals' names and values
  size_t rows = 0;
  size_t held_out_rows = 0;
  double step_seconds = 0;              ///< 0 if the rows had no dates
  std::vector<double> training_losses;  ///< one per epoch
  std::vector<double> held_out_losses;
  size_t best_epoch = 0;  ///< from 1: the one whose weights were kept
};

/// Everything that scoring needs.
struct Model {
  std::vector<std::string> signals;
  Settings settings;
  Scaler scaler;
  /// Each signal's normal range in its own unit: the middle 99% of its training values.
  std::vector<double> normal_low;
  std::vector<double> normal_high;
  std::vector<float> weights;
  Calibration calibration;
  TrainingRecord record;

  MscredShape shape() const { return settings.shape(signals.size()); }
  double threshold() const { return calibration.thresholds.front(); }
};

}  // namespace mscred
