#pragma once

#include <deque>

#include "runtime/history/row_source.h"
#include "runtime/storage/row_store.h"
#include "sensors/scoring/monitor.h"

namespace mscred::runtime {

/// Since the server started.
struct StreamCounts {
  std::int64_t rows = 0;
  std::int64_t alarms = 0;
  std::int64_t late = 0;  ///< lines that came behind the newest, and were kept
  std::int64_t refused =
      0;  ///< lines that were not kept; a batch that cannot be read counts as one
};

/// How a stream stands, for readers that must not wait for it.
struct StreamSnapshot {
  static constexpr size_t kRecentRows = 60;

  std::string name;
  RowSource source;
  bool in_use = false;
  std::optional<std::int64_t> head;  ///< Its first reading settled `source.kind`.
  bool silent = false;
  bool is_rescoring = false;
  std::int64_t rows = 0;
  StreamCounts counts;
  std::optional<std::int64_t> received;
  std::optional<RowResult> last;
  std::deque<std::optional<float>> recent;
  std::vector<Blame> blame;
  std::optional<bool> warm_alarm;
  std::int64_t open_incidents = 0;

  double usual_gap = 0;       ///< in ticks
  std::vector<double> waits;  ///< likewise, for each of the stream's signals
  /// In seconds: its history, and how much its first training needs.
  std::int64_t age = 0;
  std::int64_t needed_age = 0;

  size_t drift_rows = 0;
  size_t needed_drift_rows = 0;
  std::vector<double> drift;  ///< each signal's index
  std::vector<size_t> drifted;

  std::string_view state() const {
    if (silent) return "silent";
    if (!source.model) return "learning";
    if (!last) return head ? "warming_up" : "waiting";
    // A new version has judged no row yet, but has warmed up on the last ones.
    if (warm_alarm) return *warm_alarm ? "alarm" : "ok";
    return last->alarm ? "alarm" : name_of(last->status);
  }

  void add(const RowResult& result) {
    last = result;
    recent.push_back(result.score);
    if (recent.size() > kRecentRows) recent.pop_front();
  }

  /// The monitor is of the source's model, or null. `is_new` if it has only warmed up.
  void follow(const Monitor* monitor, bool is_new) {
    constexpr size_t kBlamed = 5;
    blame.clear();
    drift.clear();
    drifted.clear();
    warm_alarm.reset();
    if (monitor == nullptr) return;
    if (is_new && monitor->last_score().status == Status::ok)
      warm_alarm = monitor->last_score().alarm;
    blame = leading_blame(monitor->last_score(), kBlamed);
    drift_rows = monitor->drift().rows();
    needed_drift_rows = monitor->drift().needed_rows();
    for (size_t signal = 0; signal < source.model->signals.size(); ++signal)
      drift.push_back(monitor->drift().index(signal));
    drifted = monitor->drift().drifted();
  }
};

}  // namespace mscred::runtime
