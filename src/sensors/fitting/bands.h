#pragma once

#include "sensors/fitting/row_samples.h"
#include "sensors/model.h"

namespace mscred {

/// Measures a model's bands on its held-out rows.
class BandFit {
 public:
  BandFit(Model& model, size_t rows) : model_(model), samples_(rows, model.signals.size()) {}

  void add(size_t row, std::span<const Prediction> predictions) {
    if (!samples_.begin_row(row)) return;
    for (size_t place = 0; place < predictions.size(); ++place) {
      if (!model_.predictors[place].gives_band) continue;
      for (size_t signal = 0; signal < model_.signals.size(); ++signal) {
        samples_.add(std::abs(predictions[place].residuals[signal]));
        samples_.add(predictions[place].spread_of(signal));
      }
    }
  }

  void set_bands() {
    // A little over 99%, as later rows are further from the fit.
    constexpr double kBandShare = 0.993;
    size_t next = 0;
    for (const Predictor& predictor : model_.predictors) {
      if (!predictor.gives_band) continue;
      Band& band = model_.bands.emplace_back(Band{std::string(predictor.name)});
      for (size_t signal = 0; signal < model_.signals.size(); ++signal) {
        const auto errors = samples_.of(next++);
        band.reach.push_back(quantile(std::vector(errors.begin(), errors.end()), kBandShare));
        band.usual.push_back(band.reach.back() * samples_.mean(next++));
      }
    }
  }

 private:
  Model& model_;
  RowSamples samples_;
};

}  // namespace mscred
