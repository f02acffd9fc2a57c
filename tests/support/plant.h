#pragma once

#include <cmath>
#include <string>

#include "core/moments.h"
#include "kernels/cpu/cpu_backend.h"
#include "sensors/fitting/fit.h"
#include "sensors/scoring/detection.h"

namespace mscred::testing {

/// Signals s0, s1... that follow one load, each with its own level, gain and noise.
inline Series plant(size_t signals, size_t rows, std::uint64_t seed) {
  Series series{.source = "plant.csv"};
  for (size_t signal = 0; signal < signals; ++signal) {
    series.names.push_back(std::string("s").append(std::to_string(signal)));
  }
  Random random(seed);
  for (size_t row = 0; row < rows; ++row) {
    const double load = std::sin(static_cast<double>(row) / 20);
    for (size_t signal = 0; signal < signals; ++signal) {
      const auto gain = static_cast<double>(signal + 1);
      series.values.push_back(500 + gain * (load + 0.1 * random.normal()));
    }
  }
  return series;
}

inline double& cell(Series& series, size_t row, size_t signal) {
  return series.values[row * series.signals() + signal];
}

/// Adds so many of the signal's standard deviations to it, in the rows [first, end).
inline void shift(Series& series, size_t signal, double deviations, size_t first, size_t end) {
  Moments moments;
  for (const double value : series.present_values(signal)) moments.add(value);
  for (size_t row = first; row < end; ++row) {
    cell(series, row, signal) += deviations * moments.deviation();
  }
}

/// The defaults, with as few epochs as will do.
inline Settings brief(size_t epochs = 2) {
  return Settings().set("epochs", {static_cast<double>(epochs)});
}

/// The members that warm up, and have no evidence.
inline Settings with_networks(size_t epochs = 2) {
  return Settings("mscred,linear,pca,autoencoder").set("epochs", {static_cast<double>(epochs)});
}

/// Those of them that need no training loop.
inline Settings linear_only() {
  return Settings("linear,pca");
}

inline Model trained(const Series& series, const Settings& settings = brief()) {
  TrainingRun run = TrainingRun::start(series, settings);
  return fit(series, run, make_cpu_backend(1));
}

inline Detection detected(const Model& model, const Series& series) {
  return detect(model, series, make_cpu_backend(1), 0, [](const RowScore& /*score*/) {});
}

}  // namespace mscred::testing
