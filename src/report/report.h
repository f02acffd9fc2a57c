#pragma once

#include <memory>
#include <string>

#include "sensors/evaluation/evaluation.h"
#include "sensors/scoring/expectation.h"

namespace mscred {

struct ReportSubject {
  std::string model_name;
  const Model& model;
  const Series& series;
  const Detection& detection;
  const Evaluation* evaluation = nullptr;  ///< if there are labels
  std::span<const Expectation> expected;   ///< [rows, signals], or none

  /// Otherwise a signal's only band is its normal range.
  bool has_bands() const { return !expected.empty() && !model.bands.empty(); }
  Expectation expected_at(size_t row, size_t signal) const {
    return expected[row * series.signals() + signal];
  }
};

/// One HTML page that needs no other file and no network.
std::string render_report(const ReportSubject& subject,
                          const std::shared_ptr<const Backend>& backend);

}  // namespace mscred
