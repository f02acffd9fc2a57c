#pragma once

#include <limits>
#include <vector>

#include "sensors/scoring/scorer.h"

namespace mscred {

/// What one signal should read on one row, small enough to keep for every reading that a chart may
/// show. The server's database stores these bytes.
struct Expectation {
  float value = std::numeric_limits<float>::quiet_NaN();
  float reach = 0;  ///< of the band, to either side
};

/// Appends one for each signal: NaN for a condition, or a row without a score. A model whose only
/// band is the normal range appends none.
inline void append_expectations(const Model& model, const RowScore& score,
                                std::vector<Expectation>& list) {
  if (model.bands.empty()) return;
  const size_t first = list.size();
  list.resize(first + model.signals.size());
  for (size_t signal = 0; signal < score.expected.size(); ++signal) {
    if (model.is_condition(signal)) continue;
    list[first + signal] = {static_cast<float>(score.expected[signal]),
                            static_cast<float>(score.high[signal] - score.expected[signal])};
  }
}

}  // namespace mscred
