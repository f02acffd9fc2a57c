#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "core/state_archive.h"
#include "data/series.h"

namespace mscred {

/// A signal that wraps. Its turn is made to begin where training saw it least.
struct Angle {
  std::size_t signal = 0;
  double period = 0;
  double first = 0;  ///< where a turn begins as the user writes it
  double cut = 0;    ///< and for the members
};

/// A signal that rose or fell steadily all through training. It may go on, or level off.
struct Trend {
  std::size_t signal = 0;
  double per_step = 0;
  double last_level = 0;
  std::int64_t last_time = 0;
  double leap =
      std::numeric_limits<double>::infinity();  ///< A reading further off is not followed.
};

/// Where a trend stands.
struct TrendLevel {
  double value = 0;
  std::optional<std::int64_t> time;
  std::size_t agreeing_rows = 0;

  void follow(const Trend& trend, double reading, double steps);
};

/// What is done to readings before they are scaled.
struct Transforms {
  std::vector<Angle> angles;
  std::vector<Trend> trends;

  /// `named` are angles whatever they look like. Throws `InputError` if one fits no turn.
  static Transforms fit(const Series& series, std::span<const std::size_t> named);
  bool empty() const { return angles.empty() && trends.empty(); }
  /// A copy with every row transformed.
  Series apply(const Series& series) const;
};

/// Transforms one row after another.
class TransformTrack {
 public:
  /// The transforms must outlive it.
  TransformTrack(const Transforms& transforms, const Alignment& alignment);

  /// `taken` gets what each signal has lost, which puts an expected value beside its reading.
  void apply(std::span<double> row, std::int64_t time, TimeKind kind, std::span<double> taken);
  void serialize(StateArchive& archive);

 private:
  const Transforms& transforms_;
  std::int64_t step_;
  std::vector<TrendLevel> levels_;  ///< of the trends
};

}  // namespace mscred
