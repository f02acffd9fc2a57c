#pragma once

#include <string>
#include <vector>

#include "sensors/model.h"

namespace mscred {

/// Why a model's alarms, or its silence, may mislead. Each is a sentence for the user.
std::vector<std::string> model_warnings(const Model& model);

/// Those, and what the rows that it was trained on reveal.
std::vector<std::string> training_warnings(const Model& model, const Series& series);

/// Those of the model, and the signals that it cannot judge all through the series.
std::vector<std::string> scoring_warnings(const Model& model, const Series& series);

/// Gives `scoring_warnings` for a series that comes in parts.
class ScoringWarnings {
 public:
  /// The model must outlive it.
  explicit ScoringWarnings(const Model& model);

  void add(const Series& part);
  std::vector<std::string> texts() const;

 private:
  const Model& model_;
  SignalAvailability availability_;
  std::vector<size_t> gone_rows_;
  size_t earlier_rows_ = 0;
  size_t rows_ = 0;
};

}  // namespace mscred
