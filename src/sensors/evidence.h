#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "core/vectorised.h"

namespace mscred {

/// What adds up in a predictor's residuals. Files store these numbers.
enum class Symptom : std::uint8_t {
  offset,  ///< their mean, on either side
  unrest,  ///< their change from row to row
  excess,  ///< They are distances, which count at once and only if they are large.
};

constexpr float kLinearUnits = 4;

/// Beyond a few units a symptom counts by its logarithm, so that how long it lasts matters more
/// than how large it is: normal running has brief outliers too.
inline float compressed(float units) {
  const float size = std::abs(units);
  const float slowed = kLinearUnits * (1 + vector_log(greater(1, size / kLinearUnits)));
  return std::copysign(size <= kLinearUnits ? size : slowed, units);
}

inline float expanded(float size) {
  return size <= kLinearUnits ? size : kLinearUnits * std::exp(size / kLinearUnits - 1);
}

/// One symptom of one predictor, averaged over few, more and many rows.
struct EvidenceChannel {
  std::string source;  ///< the predictor's name
  Symptom symptom = Symptom::offset;
  std::vector<float> rows;  ///< behind each average, from the fewest

  /// Of each signal's symptom on normal rows.
  std::vector<float> centre;
  std::vector<float> unit;
  /// For a symptom that wandered in training, as with the seasons: the units by which its centre
  /// may go on moving in a step.
  std::vector<float> drift;
  std::vector<float> tolerance;  ///< of each average, in units; [rows, signals]
  /// From 0 to 1: the power of the model's unit that widens a signal's tolerances.
  std::vector<float> untidiness;
  /// No budget of false alarms widens a signal's tolerances beyond this, nor does its centre
  /// drift further.
  std::vector<float> widest;
};

/// Where about 99% of a signal's normal readings lie, around what one predictor expects.
struct Band {
  std::string source;
  std::vector<float> reach;  ///< to either side, in the predictor's spreads
  std::vector<float> usual;  ///< the same on an average row, in standard deviations
};

/// The smallest faults of one signal that a model catches, in its unit. 0 if it catches none.
struct Sensitivity {
  double step = 0;
  double offset = 0;
};

}  // namespace mscred
