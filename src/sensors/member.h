#pragma once

// All that fitting, fusion, the model file and the report know of a detector.

#include <functional>
#include <memory>
#include <span>

#include "core/stop.h"
#include "models/linear_maps.h"
#include "models/moving_averages.h"
#include "mscred/kinds.h"
#include "sensors/evidence.h"
#include "sensors/group.h"
#include "sensors/score_tail.h"
#include "sensors/settings.h"
#include "sensors/signal_state.h"
#include "sensors/statistic.h"

namespace mscred {

class Backend;
class ParameterLayout;
struct Model;
struct Training;

/// Rows with a value for each signal, [count, signals].
struct RowBlock {
  std::span<const float> scaled;
  std::span<const float> standard;
};

enum class Suspicion : std::uint8_t {
  none,
  surprising,  ///< The signal has just changed.
  deviating,   ///< It has not been where it was expected for some time.
};

struct TimedRow {
  std::int64_t time = 0;  ///< as ticks
  TimeKind time_kind = TimeKind::row_number;
  std::span<const float> standard;
  const MovingAverages& earlier;  ///< of the rows before it
  std::span<const Presence> presence;
  std::span<const Suspicion> suspicions;  ///< on the row before
};

/// What a predictor makes of a row, for each signal and in its standard deviations.
struct Prediction {
  std::vector<float> residuals;
  std::vector<float> expected;  ///< A signal's recent level stands in if this stays empty.
  std::vector<float> spreads;   ///< If there are any, the residuals are counted in them.

  float spread_of(std::size_t signal) const { return spreads.empty() ? 1 : spreads[signal]; }

  /// `row` and `values` are the group's columns.
  void expect(const Group& group, std::span<const float> row, std::span<const float> values) {
    expected.resize(residuals.size());
    for (std::size_t i = 0; i < group.size(); ++i) {
      expected[group.signals[i]] = values[i];
      residuals[group.signals[i]] = row[i] - values[i];
    }
  }
};

/// One of a member's ways to say what each signal should read.
struct Predictor {
  std::string_view name;  ///< unlike any other member's
  /// Otherwise a signal that wandered in training gets a wider deviation.
  bool tolerates_wander = false;
  bool uses_relations = true;
  bool uses_past = false;
  /// It has been fitted on the rows that calibrate it, but for `Settings::holdout`.
  bool has_seen_history = false;
  /// Added to a deviation, lest a signal that is easy to predict outweigh all others.
  double slack = 0.02;
  /// Its residuals are how far each reading is from what it expects.
  bool gives_band = false;
  /// What adds up as evidence. Only a predictor that never follows a fault has any.
  std::vector<Symptom> symptoms;
  /// In standard deviations: an offset that means nothing, where the residuals are untidy.
  float negligible_offset = 0;
};

/// A row's blame for each signal, with and without what has been wrong for a while.
struct RowBlame {
  std::vector<float> whole;
  std::vector<float> fresh;
};

/// A member as it follows one stream of rows.
class MemberStream {
 public:
  MemberStream() = default;
  virtual ~MemberStream() = default;
  MemberStream(const MemberStream&) = delete;
  MemberStream& operator=(const MemberStream&) = delete;

  /// Sees each row of readings first, and marks the sensors that have failed.
  virtual void check_sensors(std::span<const double> /*readings*/,
                             std::span<SignalState> /*states*/) {}
  /// Shows the next rows together, for work that is quicker so. They stay until the next call.
  virtual void load(const RowBlock& /*rows*/) {}
  /// For each of them in turn. `predictions` has one for each predictor.
  virtual void predict(const TimedRow& /*row*/, std::span<Prediction> /*predictions*/) {}
  /// A score of that row which alarms by itself. `averages` have the row in them.
  virtual float own_score(const MovingAverages& /*averages*/,
                          std::span<const Presence> /*presence*/, RowBlame& /*blame*/) const {
    return 0;
  }
  virtual Severity severity() const { return Severity::low; }
  /// Forgets the rows so far.
  virtual void restart() {}
  /// Once all loaded rows are predicted.
  virtual void serialize(StateArchive& /*archive*/) {}
};

struct StreamOptions {
  std::shared_ptr<const Backend> backend;
  std::size_t stride = 1;  ///< rows between two scores
  bool live = false;       ///< Rows come a few at a time, and memory matters more than speed.
};

/// How far the relations between signals have failed on held-out rows.
struct RelationDoubt {
  std::vector<float> widening;  ///< of each signal's deviations; may be empty
  double trust = 1;             ///< scales the weights of all that rests on relations
};

/// What calibration needs of a member that has just been fitted.
struct FitResult {
  /// Follows the training rows as if they were new. If it is empty, the usual stream does.
  std::function<std::unique_ptr<MemberStream>()> held_out_stream;
  std::size_t first_row = 0;  ///< that this stream predicts
  /// Given the model's statistics, with their deviations.
  std::function<RelationDoubt(std::span<const Statistic>)> doubt_relations;
};

/// Both saves and loads a member's part of a model file.
class ModelEntries {
 public:
  virtual void tensor(const std::string& name, std::vector<float>& values,
                      const std::vector<std::size_t>& shape) = 0;
  virtual void network(const std::string& prefix, const ParameterLayout& layout,
                       std::vector<float>& weights) = 0;
  virtual void numbers(const char* key, std::span<double> values) = 0;

 protected:
  ~ModelEntries() = default;
};

/// The products of a group's pairs of signals behind a row, each [signals, signals, windows].
struct Explanation {
  std::span<const std::size_t> signals;
  std::vector<float> observed;
  std::vector<float> rebuilt;
  std::vector<float> residual;  ///< in deviations, unless `PairExplainer::count_above` is set

  std::size_t windows() const { return residual.size() / signals.size() / signals.size(); }
};

struct PairExplainer {
  std::vector<std::size_t> windows;  ///< the rows behind each product, from the fewest
  double count_above = 0;            ///< the square of a residual that counts as broken
  /// For the last of the scaled rows. Empty if the member knows no pairs.
  std::function<Explanation(std::span<const float> scaled, std::size_t group)> explain;
  std::size_t rows = 0;  ///< that it looks at
};

/// What a member needs of the rest. A model meets the needs of all.
struct MemberNeeds {
  std::size_t warm_up_rows = MovingAverages::kWarmUpRows;
  std::size_t fewest_rows = 100;
  std::size_t rows_per_sample = 1;
  bool cross_validates = false;  ///< Its held-out stream has seen no row that it predicts.
  /// It says what is wrong with a signal from the first row on, and for as long as that lasts.
  bool judges_signals = false;
};

/// Roughly, the floating-point operations that a GPU could take over.
struct NetworkWork {
  double training = 0;
  double scoring = 0;
};

/// What a member decides if it is a model's only one.
struct Conventions {
  /// Wild values stay, the signals are one group, and scaling hardly limits them.
  bool takes_rows_as_they_are = false;
  bool rates_severity = false;          ///< Otherwise an event's peak does.
  std::size_t quiet_rows = kQuietRows;  ///< that may lie between an event's alarms
  std::size_t stride = 1;
};

/// A detector that can stand alone, or be fused with others. Once fitted or loaded it never
/// changes, so threads may share it. Each `Model` is the one that holds it.
class Member {
 public:
  Member() = default;
  virtual ~Member() = default;
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  virtual std::vector<Predictor> predictors() const = 0;
  /// Before calibration. A member with none has only its own score, and its own threshold.
  virtual std::vector<Statistic> statistics() const = 0;
  virtual FitResult fit(Training& training) = 0;
  virtual void serialize(ModelEntries& entries, const Model& model) = 0;
  virtual std::unique_ptr<MemberStream> stream(const Model& model,
                                               const StreamOptions& options) const = 0;

  virtual MemberNeeds needs() const { return {}; }
  virtual Conventions conventions() const { return {}; }
  virtual double own_threshold() const { return 1; }
  /// Whether a setting, by its key, made a difference to it.
  virtual bool uses(std::string_view /*setting*/) const { return false; }
  virtual std::size_t network_weights() const { return 0; }
  /// For one group of signals.
  virtual NetworkWork work(std::size_t /*signals*/, std::size_t /*rows*/) const { return {}; }
  /// Whitens a group's row, so that the others can stand in for a signal that is late.
  virtual const AffineMap* whitening(std::size_t /*group*/) const { return nullptr; }
  virtual PairExplainer pair_explainer(const Model& /*model*/,
                                       const std::shared_ptr<const Backend>& /*backend*/) const {
    return {};
  }
  /// What a user should know about it; empty if nothing.
  virtual std::string warning(const Model& /*model*/) const { return {}; }
};

template <class Kind>
std::shared_ptr<Member> make_member(const Settings& settings) {
  return std::make_shared<Kind>(settings);
}

}  // namespace mscred
