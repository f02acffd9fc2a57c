#include "runtime/learning/promotion.h"

#include <fmt/format.h>

#include <numeric>

#include "core/text.h"
#include "runtime/learning/training_history.h"
#include "sensors/retraining/trial_run.h"

namespace mscred::runtime {
namespace {

// A simulated fault is so many times the smallest that the version in use catches, and at least
// this share of the signal's normal range. It is put into the last rows for so long.
constexpr double kSimulatedGrowth = 3;
constexpr double kSimulatedShareOfRange = 0.5;
constexpr std::int64_t kSimulatedSteps = 1000;
constexpr std::int64_t kSimulatedStepSteps = 10;
// Of the signals on which its own tests did worst.
constexpr size_t kMostSimulated = 8;
// The latest real incidents are replayed, from before their onset and for at most so long.
constexpr size_t kMostReplayed = 20;
constexpr std::int64_t kLeadSteps = 300;
constexpr std::int64_t kReplayedSteps = 3000;
// A mild incident that is shorter proves nothing.
constexpr std::int64_t kBlipSteps = 100;
// Nor does it after so long, or against a model that has learnt from so many times the rows.
constexpr double kMildIncidentDays = 21;
constexpr size_t kFarMoreRows = 2;
// An incident with fewer rows in alarm may be missed, unless it is severe or confirmed.
constexpr double kClearRows = 8;
// Of the rows that the version in use has in alarm.
constexpr double kCaughtShare = 1.0 / 3;
// Noise may differ by chance: by a quarter, and by an event and ten alarms in so many rows.
constexpr double kNoisierEvents = 1.25;
constexpr double kRowsPerChanceEvent = 1000;
constexpr double kNoisierShare = 0.01;
// An accepted change is learnt if less than this share of its last rows is in alarm.
constexpr double kStillAlarmingShare = 0.2;

using Objection = std::optional<std::string>;

class Trials {
 public:
  explicit Trials(const PromotionTrial& trial)
      : trial_(trial),
        source_(trial.order.source),
        old_(*source_.model),
        new_(trial.candidate),
        taught_(trial.lessons.taught()),
        recent_{source_.steps_after(trial.order.until, -kWarmUpSteps), trial.order.until} {}

  Promotion run() {
    Objection objection = blindness();
    if (!objection) objection = recent_rows();
    if (!objection) objection = past_incidents();
    if (objection) return {false, *objection};
    return {true,
            fmt::format("It catches the simulated faults{}, and is no noisier than version {}.",
                        caught_ > 0 ? " and " + counted(caught_, "past incident") : "",
                        source_.version.value_or(0))};
  }

 private:
  /// A mild incident that nobody has confirmed may well be a false alarm, unless a relation has
  /// stayed broken of late. So may a young model's regime.
  bool is_real(const Lessons::Item& item) const {
    const Anomaly& one = *item.incident;
    if (item.lesson || one.silenced == "maintenance" || one.silenced == "false_alarm") return false;
    if (one.is_acknowledged) return true;
    if (one.is_provisional) return one.severity == Severity::high;
    if (one.severity > Severity::low) return true;
    const bool knows_more = new_.record.rows >= kFarMoreRows * old_.record.rows;
    return !knows_more && one.end > trial_.order.days_back(kMildIncidentDays) &&
           one.end > source_.steps_after(one.start, kBlipSteps) && has_relations(one.leader());
  }

  bool has_relations(const std::string& name) const {
    const size_t signal = place_in(trial_.normal.names, name);
    const auto [known, is_new] = related_.try_emplace(name);
    if (is_new && signal < trial_.normal.signals())
      known->second = move_of(trial_.normal, signal, rows_, rows_).has_relations;
    return known->second;
  }

  /// `prepare` may be null.
  TrialRun replay(const Model& model, TimeSpan span,
                  void (Lessons::*prepare)(Series&) const) const {
    Series series = load_series(trial_.database, source_, model, span);
    if (prepare != nullptr) (trial_.lessons.*prepare)(series);
    return {model, series, trial_.backend, trial_.stop};
  }

  /// One fault may upset other signals too, and open further incidents.
  bool lies_within_fault(const Lessons::Item& item) const {
    return std::ranges::any_of(trial_.lessons.items(), [&](const Lessons::Item& other) {
      return is_real(other) && other.incident->start < item.incident->start &&
             other.incident->end >= item.incident->end;
    });
  }

  bool watches(const std::string& name) const {
    const size_t signal = place_in(new_.signals, name);
    return signal < new_.signals.size() && !new_.is_condition(signal);
  }

  struct Fault {
    double growth = 0;  ///< of the smallest that is caught
    std::string signal;
    double size = 0;
    std::int64_t steps = 0;
  };

  /// Each model has tried itself on every signal, though on other rows. These are the faults that
  /// the candidate may miss.
  std::vector<Fault> doubtful_faults() const {
    std::vector<Fault> faults;
    for (size_t own = 0; own < old_.signals.size(); ++own) {
      const std::string& name = old_.signals[own];
      // An angle has no size of fault that is plainly one.
      if (!watches(name) || old_.is_condition(own) ||
          std::ranges::count(old_.transforms.angles, own, &Angle::signal) > 0)
        continue;
      // What explained a signal may be gone, or a second state of it be normal now.
      const bool may_grow = trial_.has_lost_signals || is_listed(taught_, name);
      const Model& ranged = may_grow ? new_ : old_;
      const size_t place = place_in(ranged.signals, name);
      const double range = (may_grow ? kSimulatedGrowth : kSimulatedShareOfRange) *
                           (ranged.normal_high[place] - ranged.normal_low[place]);
      const Sensitivity before = old_.sensitivity.empty() ? Sensitivity() : old_.sensitivity[own];
      const Sensitivity now =
          new_.sensitivity.empty() ? Sensitivity() : new_.sensitivity[place_in(new_.signals, name)];
      for (const auto& [smallest, steps] : {std::pair(&Sensitivity::step, kSimulatedStepSteps),
                                            std::pair(&Sensitivity::offset, kSimulatedSteps)}) {
        const double size = std::max(kSimulatedGrowth * before.*smallest, range);
        // A constant has no size to go by, and nothing is lost where it was all but blind before.
        if (range > 0 && before.*smallest <= old_.normal_high[own] - old_.normal_low[own] &&
            (now.*smallest == 0 || now.*smallest > size))
          faults.push_back(
              {now.*smallest == 0 ? HUGE_VAL : now.*smallest / size, name, size, steps});
      }
    }
    std::ranges::sort(faults, std::greater(),
                      [](const Fault& one) { return std::tie(one.growth, one.signal, one.steps); });
    faults.resize(std::min(faults.size(), kMostSimulated));
    return faults;
  }

  /// Both models get them on the same normal rows.
  Objection blindness() const {
    const std::int64_t until = trial_.normal.times.tick(rows_.back());
    for (const auto& [growth, name, size, steps] : doubtful_faults()) {
      const TimeSpan span{source_.steps_after(until, -steps - kLeadSteps), until};
      const TimeSpan faulty{source_.steps_after(until, -steps), until};
      const auto alarms_of = [&, &signal = name](const Model& model, auto prepare, double offset) {
        Series series = load_series(trial_.database, source_, model, span);
        (trial_.lessons.*prepare)(series);
        shift_signal(series, faulty, signal, offset);
        return static_cast<double>(
            TrialRun(model, series, trial_.backend, trial_.stop).alarm_rows([&](std::int64_t time) {
              return faulty.holds(time);
            }));
      };
      for (const double offset : {size, -size}) {
        const double before = alarms_of(old_, &Lessons::undo_changes, offset);
        if (before < kCaughtShare * static_cast<double>(steps) ||
            alarms_of(new_, &Lessons::relevel, offset) >= kCaughtShare * before)
          continue;
        return fmt::format(
            "It misses a simulated fault of {:+.3g} in {} for {}, which version {} catches.",
            offset, quote(name), counted(static_cast<size_t>(steps), "row"),
            source_.version.value_or(0));
      }
    }
    return std::nullopt;
  }

  /// It sees them as it would on taking over.
  Objection recent_rows() const {
    const TimeSpan span{std::max(recent_.after, trial_.warm_from), recent_.until};
    const TrialRun now = replay(new_, span, nullptr);
    const TrialRun before = replay(old_, recent_, &Lessons::undo_changes);
    const bool has_change =
        std::ranges::any_of(trial_.lessons.items(), &Lessons::Item::is_ongoing_change);
    std::vector<TimeSpan> faults = trial_.doubtful;
    for (const Lessons::Item& item : trial_.lessons.items()) {
      const Anomaly& one = *item.incident;
      if (!item.is_learnt() && (is_real(item) || one.is_open || !one.silenced.empty()))
        faults.push_back(item.span);
      const bool goes_on =
          one.is_open && one.end >= source_.steps_after(recent_.until, -kLeadSteps);
      if (goes_on && !item.lesson && !one.is_provisional && !one.is_of_kind(EventKind::sudden) &&
          watches(one.leader()) && !now.ends_with_event_about(one.leader()) &&
          !lies_within_fault(item) && (!has_change || before.ends_with_event_about(one.leader())))
        return fmt::format("It would close incident {}, which goes on.", one.id);
    }
    const auto is_normal = [&](std::int64_t time) {
      return span.holds(time) &&
             std::ranges::none_of(faults, [&](TimeSpan one) { return one.holds(time); });
    };
    if (const Objection objection = unlearnt_change(now, is_normal)) return objection;
    const auto real = [](size_t count) { return static_cast<double>(count); };
    const size_t rows = now.scored_rows(is_normal);
    if (real(now.events(is_normal)) <= kNoisierEvents * real(before.events(is_normal)) +
                                           std::max(1.0, real(rows) / kRowsPerChanceEvent) &&
        real(now.alarm_rows(is_normal)) <=
            real(before.alarm_rows(is_normal)) + kNoisierShare * real(rows))
      return std::nullopt;
    return fmt::format(
        "On {} of late it raises {} with {} in alarm, where version {} has {} with {}.",
        counted(rows, "normal row"), counted(now.events(is_normal), "event"),
        counted(now.alarm_rows(is_normal), "row"), source_.version.value_or(0),
        before.events(is_normal), before.alarm_rows(is_normal));
  }

  Objection unlearnt_change(const TrialRun& now, const TrialRun::TimeTest& is_normal) const {
    for (const Lessons::Item& item : trial_.lessons.items()) {
      if (!item.is_ongoing_change()) continue;
      const std::int64_t middle = std::midpoint(item.incident->start, recent_.until);
      const auto is_late_part = [&](std::int64_t time) { return time > middle && is_normal(time); };
      if (static_cast<double>(now.alarm_rows(is_late_part)) >
          kStillAlarmingShare * static_cast<double>(now.scored_rows(is_late_part)))
        return fmt::format("It still alarms on the state of incident {}.", item.incident->id);
    }
    return std::nullopt;
  }

  Objection past_incidents() {
    size_t replayed = 0;
    for (const Lessons::Item& item : trial_.lessons.items() | std::views::reverse) {
      const Anomaly& one = *item.incident;
      if (!is_real(item) || !watches(one.leader()) || one.start <= trial_.lessons.restarted())
        continue;
      if (++replayed > kMostReplayed) break;
      const TimeSpan span{
          std::max(source_.steps_after(item.span.after, -kLeadSteps),
                   source_.steps_after(one.start, -kReplayedSteps)),
          std::min(item.span.until, source_.steps_after(one.start, kReplayedSteps))};
      const auto signal = lies_within_fault(item) ? std::nullopt : std::optional(one.leader());
      const auto alarms_of = [&](const TrialRun& run) {
        return static_cast<double>(
            run.alarm_rows([&](std::int64_t time) { return item.span.holds(time); }, signal));
      };
      const double before = alarms_of(replay(old_, span, &Lessons::undo_changes));
      const double now = alarms_of(replay(new_, span, &Lessons::relevel));
      const bool is_clear =
          before >= kClearRows || one.is_acknowledged || one.severity == Severity::high;
      if (is_clear && now < kCaughtShare * before) {
        return fmt::format(
            "It misses incident {}: it has {} of its rows in alarm, where version {} has {}.",
            one.id, now, source_.version.value_or(0), before);
      }
      caught_ += now > 0 ? 1 : 0;
    }
    return std::nullopt;
  }

  const PromotionTrial& trial_;
  const RowSource& source_;
  const Model& old_;
  const Model& new_;
  std::vector<std::string> taught_;
  TimeSpan recent_;
  RowList rows_ = running_rows(trial_.normal, {});
  mutable std::map<std::string, bool> related_;
  size_t caught_ = 0;
};

}  // namespace

Promotion try_candidate(const PromotionTrial& trial) {
  return Trials(trial).run();
}

}  // namespace mscred::runtime
