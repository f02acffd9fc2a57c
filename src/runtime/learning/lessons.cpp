#include "runtime/learning/lessons.h"

#include <set>

#include "core/lists.h"
#include "runtime/learning/fault_spans.h"
#include "runtime/learning/schedule.h"
#include "runtime/learning/training_history.h"

namespace mscred::runtime {
namespace {

using Method = Lesson::Method;

// A young model's lasting incident may be a regime once it has gone on for so long.
constexpr double kRegimeDays = 0.5;
constexpr std::int64_t kRegimesKnownSeconds = 8 * kWeek;
// A signal has moved if its level has, by so many of its deviations.
constexpr double kMovedDeviations = 2;
constexpr size_t kFewestLevelRows = 20;
// A season lasts longer.
constexpr double kSeasonDays = 3;
// One change may open several incidents, within so many steps.
constexpr std::int64_t kSameChangeSteps = 30;
// Fewer rows since a change make a poorer model than the mixed history does.
constexpr size_t kFewestRestartRows = 1000;

void exclude(Series& series, TimeSpan span) {
  for (const size_t row : rows_in(series, span)) {
    if (series.states[row] == RowState::running) series.states[row] = RowState::excluded;
  }
}

}  // namespace

Json Lesson::json() const {
  return {{"cause", cause},
          {"until", until},
          {"method", method},
          {"offsets", method == Method::relevel ? Json(offsets) : Json::object()}};
}

Lesson Lesson::from(const Json& stored) {
  return {stored.at("cause"), stored.at("until"), stored.at("method"),
          stored.at("offsets").get<std::map<std::string, double>>()};
}

bool Lessons::Item::is_ongoing_change() const {
  return is_new && incident->is_open && !incident->is_of_kind(EventKind::sensor) && lesson &&
         (lesson->cause == "accepted" || lesson->cause == "provisional");
}

Lessons::Lessons(const TrainingOrder& order, std::span<const Anomaly> anomalies,
                 std::vector<TimeSpan> pauses, const Series& series)
    : order_(order), series_(series), pauses_(std::move(pauses)) {
  const std::vector<TimeSpan> spans = fault_spans(anomalies, order.source, order.until);
  for (const Anomaly& one : anomalies) {
    Item& item = items_.emplace_back(&one, spans[items_.size()]);
    if (!one.lesson.is_null()) item.lesson = Lesson::from(one.lesson);
    if (item.lesson && item.lesson->cause == "false" && !one.is_false) item.lesson.reset();
    if (item.is_learnt()) continue;
    if (one.is_accepted || one.is_false) add_lesson(item, one.is_accepted ? "accepted" : "false");
  }
  learn_parts_of_changes();
  learn_regimes();
  learn_seasons();
  learn_side_effects();
  plan_changes();
}

void Lessons::add_lesson(Item& item, const char* cause) const {
  // An incident that has outlasted its lesson keeps that one's levels.
  item.lesson = item.lesson.value_or(Lesson());
  item.lesson->cause = cause;
  item.lesson->until = std::max(order_.until, item.incident->end);
  item.is_new = true;
}

void Lessons::learn_parts_of_changes() {
  for (const Item& change : items_) {
    if (!change.is_new || !change.incident->is_accepted || !change.incident->is_open) continue;
    for (Item& item : items_) {
      const Anomaly& one = *item.incident;
      if (one.is_open && !item.is_learnt() && !one.is_acknowledged &&
          !one.is_of_kind(EventKind::sensor) &&
          std::abs(ticks_between(change.incident->start, one.start)) <=
              kSameChangeSteps * order_.step())
        add_lesson(item, "accepted");
    }
  }
}

// What has come and gone is more likely a fault, unless the machine changed as a whole.
void Lessons::learn_regimes() {
  std::optional<Series> normal;
  for (Item& item : items_) {
    const Anomaly& one = *item.incident;
    if (!one.is_provisional || one.is_accepted || one.is_false) continue;
    const auto is_regime = [&] {
      return is_other_regime(item, normal ? *normal : normal.emplace(normal_rows()));
    };
    if (item.lesson && item.lesson->method == Method::join && !one.is_open) {
      // It may have been a fault. If it was a regime, later rows have it too.
      if (has_reached(order_.age, kRegimesKnownSeconds) && !is_regime())
        item.lesson->until = kEarliest;
    } else if (!item.is_learnt() && !one.is_acknowledged &&
               (one.is_open ? ticks_between(one.start, one.end) >= kRegimeDays * order_.day()
                            : is_regime())) {
      add_lesson(item, "provisional");
    }
  }
}

bool Lessons::is_other_regime(const Item& item, const Series& normal) const {
  const RowList earlier = running_rows(normal, {});
  const RowList later = running_rows(series_, {item.incident->start, item.incident->end});
  const std::vector<size_t> suspects = suspects_of(item);
  const auto is_explained = [&](size_t signal) {
    return move_of(normal, signal, earlier, later).is_explained();
  };
  if (later.size() < kFewestLevelRows || suspects.empty()) return false;
  if (std::ranges::all_of(suspects, is_explained)) return true;
  size_t moved = 0;
  for (size_t signal = 0; signal < normal.signals(); ++signal) {
    const Moments before = moments_of(normal, signal, earlier);
    const double level = moments_of(normal, signal, later).mean() - before.mean();
    moved += std::abs(level) > kMovedDeviations * before.deviation() ? 1U : 0U;
  }
  return moved >= 2 && 2 * moved >= normal.signals();
}

void Lessons::learn_seasons() {
  const auto may_be_season = [&](const Item& item) {
    const Anomaly& one = *item.incident;
    return !item.is_learnt() && one.is_of_kind(EventKind::lasting) && !one.is_acknowledged &&
           one.is_open && ticks_between(one.start, one.end) >= kSeasonDays * order_.day();
  };
  std::vector<Item*> candidates;
  for (Item& item : items_) {
    if (may_be_season(item)) candidates.push_back(&item);
  }
  if (candidates.empty()) return;
  const Series normal = normal_rows();
  for (Item* item : candidates) {
    const RowList earlier = rows_around(*item, normal).first;
    // One season may have opened several incidents.
    const RowList later = running_rows(series_, item->span);
    const std::vector<size_t> suspects = suspects_of(*item);
    const auto is_seasonal = [&](size_t signal) {
      const SignalMove move = move_of(normal, signal, earlier, later);
      // With nothing to check it against, only a mild move is taken for the weather.
      return move.is_seasonal() &&
             (move.has_relations || item->incident->severity == Severity::low);
    };
    if (!suspects.empty() && std::ranges::all_of(suspects, is_seasonal))
      add_lesson(*item, "season");
  }
}

// Signals that are far off upset the others' expected values.
void Lessons::learn_side_effects() {
  std::optional<Series> normal;
  for (Item& item : items_) {
    const Anomaly& one = *item.incident;
    const auto cause = std::ranges::find_if(items_, [&](const Item& other) {
      return other.is_new && other.lesson && other.lesson->cause != "false" &&
             other.span.holds(one.start);
    });
    if (cause == items_.end() || item.is_learnt() || one.is_acknowledged ||
        one.is_of_kind(EventKind::sensor))
      continue;
    if (!normal) normal = normal_rows();
    const RowList earlier = running_rows(*normal, {kEarliest, cause->span.after});
    const RowList own = running_rows(series_, {order_.source.steps_after(one.start, -2), one.end});
    const std::vector<size_t> suspects = suspects_of(item);
    const auto is_sound = [&](size_t signal) {
      return move_of(*normal, signal, earlier, own).keeps_relations;
    };
    if (!suspects.empty() && std::ranges::all_of(suspects, is_sound))
      add_lesson(item, "side_effect");
  }
}

void Lessons::plan_changes() {
  if (std::ranges::none_of(items_, &Item::is_ongoing_change)) return;
  const Series normal = normal_rows();
  std::vector<size_t> changed;
  for (const Item& item : items_) {
    if (item.is_ongoing_change()) std::ranges::copy(suspects_of(item), std::back_inserter(changed));
  }
  bool is_new_regime = true;
  bool can_restart = true;
  std::set<size_t> moved;
  for (Item& item : items_) {
    if (!item.is_ongoing_change() || !item.lesson) continue;
    Lesson& lesson = *item.lesson;
    const auto [earlier, later] = rows_around(item, normal);
    can_restart = can_restart && later.size() >= kFewestRestartRows;
    for (const size_t signal : suspects_of(item)) {
      if (!moved.insert(signal).second) continue;
      lesson.offsets[series_.names[signal]] +=
          move_of(normal, signal, earlier, later, changed).unexplained;
      is_new_regime = is_new_regime && (lesson.cause != "accepted" ||
                                        move_of(normal, signal, earlier, later).is_explained());
    }
  }
  // Where the relations hold, or nobody has said that the old state is over, it may return.
  methods_ = is_new_regime ? std::vector{Method::join, Method::relevel, Method::restart}
                           : std::vector{Method::relevel, Method::restart, Method::join};
  if (!can_restart) std::erase(methods_, Method::restart);
}

void Lessons::choose(Method method) {
  for (Item& item : items_) {
    if (item.is_ongoing_change() && item.lesson) item.lesson->method = method;
  }
}

std::vector<size_t> Lessons::suspects_of(const Item& item) const {
  std::vector<size_t> signals = mapped(item.incident->suspects(), [&](const std::string& name) {
    return place_in(series_.names, name);
  });
  std::erase(signals, series_.signals());
  return signals;
}

std::pair<RowList, RowList> Lessons::rows_around(const Item& item, const Series& normal) const {
  RowList later = running_rows(normal, {item.incident->start, item.span.until});
  if (later.size() < kFewestLevelRows)
    later = running_rows(series_, {item.incident->start, item.span.until});
  return {running_rows(normal, {kEarliest, item.span.after}), std::move(later)};
}

void Lessons::relevel(Series& series) const {
  for (const Item& item : items_) {
    if (!item.lesson || item.lesson->method != Method::relevel) continue;
    for (const auto& [name, offset] : item.lesson->offsets)
      shift_signal(series, {kEarliest, item.span.after}, name, offset);
  }
}

void Lessons::undo_changes(Series& series) const {
  for (const Item& item : items_) {
    if (!item.is_ongoing_change() || !item.lesson) continue;
    const std::int64_t after = order_.source.steps_after(item.incident->start, -2);
    for (const auto& [name, offset] : item.lesson->offsets)
      shift_signal(series, {after, kLatest}, name, -offset);
  }
}

Series Lessons::normal_rows() const {
  Series series = series_;
  relevel(series);
  for (const TimeSpan span : pauses_) exclude(series, span);
  for (const auto& [incident, span, lesson, is_new] : items_) {
    if (lesson && lesson->method != Method::join)
      exclude(series,
              {lesson->method == Method::restart ? kEarliest : span.after, incident->start});
    const TimeSpan fault{lesson ? std::max(span.after, lesson->until) : span.after, span.until};
    if (lesson && lesson->until >= incident->end) continue;
    if (!incident->is_of_kind(EventKind::sensor)) {
      exclude(series, fault);
      continue;
    }
    // The other signals are sound.
    for (const std::string& name : incident->suspects())
      shift_signal(series, fault, name, std::nan(""));
  }
  return series;
}

std::optional<std::int64_t> Lessons::restarted() const {
  std::optional<std::int64_t> time;
  for (const Item& item : items_) {
    if (item.lesson && item.lesson->method == Method::restart) time = item.incident->start;
  }
  return time;
}

std::int64_t Lessons::warm_from() const {
  std::int64_t time = kEarliest;
  for (const Item& item : items_) {
    if (item.lesson && item.lesson->method != Method::join) time = item.incident->start;
  }
  return time;
}

std::vector<std::string> Lessons::taught() const {
  std::vector<std::string> names;
  for (const Item& item : items_) {
    if (item.is_new) std::ranges::move(item.incident->suspects(), std::back_inserter(names));
  }
  return names;
}

}  // namespace mscred::runtime
