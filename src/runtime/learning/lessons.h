#pragma once

// Which incidents a training takes as normal, and how. It learns from no part of any other.

#include "runtime/learning/training_order.h"
#include "runtime/storage/incident_store.h"
#include "sensors/retraining/signal_move.h"

namespace mscred::runtime {

/// How an incident became normal. It is stored with the incident, so later trainings do the same.
struct Lesson {
  /// The database stores these numbers.
  enum class Method : std::uint8_t {
    join,     ///< Its rows count beside the earlier ones.
    relevel,  ///< The earlier readings of some signals are moved to their new level.
    restart,  ///< The earlier rows are left out.
  };

  std::string cause;       ///< "accepted", "false", "provisional", "season" or "side_effect"
  std::int64_t until = 0;  ///< What the incident does later is judged anew.
  Method method = Method::join;
  std::map<std::string, double> offsets;

  Json json() const;
  static Lesson from(const Json& stored);
};

class Lessons {
 public:
  /// `series` is the stream's history, and `pauses` are left out of it whatever is learnt.
  Lessons(const TrainingOrder& order, std::span<const Anomaly> anomalies,
          std::vector<TimeSpan> pauses, const Series& series);

  /// The ways in which a change that goes on may be learnt, the most promising first. The last
  /// one that was chosen applies to all below.
  std::vector<Lesson::Method> methods() const { return methods_; }
  void choose(Lesson::Method method);

  /// With the rows that are not normal excluded, and the earlier ones at today's levels.
  Series normal_rows() const;
  /// Brings any series of the stream to today's levels.
  void relevel(Series& series) const;
  /// Takes the changes that go on out of one, so that the version in use is not upset by them.
  void undo_changes(Series& series) const;
  /// A model that learnt so knows nothing of the state before this time.
  std::int64_t warm_from() const;
  std::optional<std::int64_t> restarted() const;

  struct Item {
    const Anomaly* incident = nullptr;
    TimeSpan span;
    std::optional<Lesson> lesson;
    bool is_new = false;  ///< No model in use has learnt it so far.

    bool is_learnt() const { return lesson && lesson->until >= incident->end; }
    /// Someone wants it gone from the alarms now.
    bool is_ongoing_change() const;
  };

  const std::vector<Item>& items() const { return items_; }
  /// The signals of the new lessons.
  std::vector<std::string> taught() const;

 private:
  void add_lesson(Item& item, const char* cause) const;
  void learn_parts_of_changes();
  void learn_regimes();
  bool is_other_regime(const Item& item, const Series& normal) const;
  void learn_seasons();
  void learn_side_effects();
  void plan_changes();
  /// The normal rows before an item, and its own: if there are enough, those outside all faults.
  std::pair<RowList, RowList> rows_around(const Item& item, const Series& normal) const;
  std::vector<size_t> suspects_of(const Item& item) const;

  const TrainingOrder& order_;
  const Series& series_;
  std::vector<TimeSpan> pauses_;
  std::vector<Item> items_;
  std::vector<Lesson::Method> methods_{Lesson::Method::join};
};

}  // namespace mscred::runtime
