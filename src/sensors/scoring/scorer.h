#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "sensors/scoring/fusion.h"
#include "sensors/scoring/row_filler.h"

namespace mscred {

std::string_view name_of(Status status);

/// What is known about one row. All but `row` and `status` are set only when the status is ok;
/// `Assessment` explains them.
struct RowScore {
  size_t row = 0;
  Status status = Status::warming_up;
  bool alarm = false;
  float score = 0;
  float fresh_score = 0;
  Severity severity = Severity::low;  ///< for `Conventions::rates_severity`
  std::span<const float> members;
  std::span<const float> contributions;
  std::span<const float> fresh_contributions;
  std::span<const double> observed;  ///< NaN where a value is missing
  std::span<const double> expected;
  /// About 99% of normal readings lie between these.
  std::span<const double> low;
  std::span<const double> high;
  std::span<const float> evidence;  ///< empty unless the model judges signals
  std::span<const SignalState> states;
  /// As the members got it, also while they warm up. Empty if they did not.
  std::span<const float> scaled;
};

/// The one scoring path. A row's result depends only on the model and the rows up to it, however
/// they are divided among calls.
class Scorer {
 public:
  using Sink = std::function<void(const RowScore&)>;

  /// The model must outlive the scorer. A stride of 0 takes the model's.
  Scorer(const Model& model, const StreamOptions& options);

  /// Scores `count` rows from `first` on, in which NaN is no reading. `sink` is called once for
  /// each, in order. A blank row repeats the last score, which counts toward an alarm. After rows
  /// that are `off` or `no_data`, a model that needs to warms up again.
  void push(const Series& series, size_t first, size_t count, const Sink& sink);
  /// As `push`, for rows that are not counted.
  void warm_up(const Series& series, const Sink& sink = [](const RowScore& /*unwanted*/) {});
  /// Between two pushes.
  void serialize(StateArchive& archive);
  /// The result that a blank row would repeat.
  const RowScore& last() const { return last_; }

 private:
  /// The rows hold no outage, and `scaled_` and `presence_` have those that are not blank.
  void score_stretch(const Series& series, size_t first, size_t end, const Sink& sink);
  /// Gets a row ready for the members, and returns whether it can be scored.
  bool prepare(const Series& series, size_t row);
  RowScore score_row(std::span<const double> values, const RowCondition& row);
  RowScore standing_result();
  void restart();

  const Model& model_;
  size_t stride_;
  SignalAvailability availability_;
  TransformTrack transforms_;
  RowFiller filler_;
  Ensemble ensemble_;
  Fusion fusion_;
  AlarmGate gate_;
  std::vector<float> scaled_;
  std::vector<Presence> presence_;  ///< likewise [rows, signals]
  std::vector<SignalState> sensors_;
  std::vector<double> sound_readings_;
  std::vector<double> taken_;
  std::vector<double> readings_;  ///< of the row that is being prepared
  Assessment assessment_;         ///< stands until the next, like the values below
  std::vector<double> observed_;
  std::vector<double> low_;
  std::vector<double> high_;
  RowScore last_;
  size_t next_row_ = 0;
  size_t rows_since_restart_ = 0;  ///< blank ones aside
};

}  // namespace mscred
