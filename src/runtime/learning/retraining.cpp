#include "runtime/learning/retraining.h"

#include <fmt/format.h>

#include "core/text.h"
#include "data/align/condition.h"
#include "runtime/learning/fault_spans.h"
#include "runtime/learning/promotion.h"
#include "runtime/learning/schedule.h"
#include "runtime/learning/training_history.h"
#include "runtime/storage/job_store.h"
#include "sensors/fitting/fit.h"
#include "sensors/retraining/hidden_faults.h"
#include "store/model_file.h"

namespace mscred::runtime {
namespace {

// With so much history the last week is left out. It then tests the candidate fairly, and a slow
// fault has a week to show before anything is learnt from it.
constexpr std::int64_t kHoldingOutSeconds = 8 * kWeek;
constexpr double kHeldOutDays = 7;
// A creep counts from this share of the smallest offset that the version in use catches, or else
// from the signal's deviation.
constexpr double kCreptShare = 0.25;
// A signal is new if it lacks more than this share of the history.
constexpr double kNewSignalShare = 0.1;

/// A column that came beside a person's model from the start was left out of it on purpose.
std::vector<std::string> unused_columns(Sql& sql, const TrainingOrder& order) {
  const std::vector<StoredSignal> signals = load_signals(sql, order.source.stream);
  std::int64_t since = load_periods(sql, order.source.stream).back().since;
  if (since == kEarliest) {
    since = kLatest;
    for (const StoredSignal& signal : signals)
      since = std::min(since, signal.first.value_or(kLatest));
  }
  std::vector<std::string> names;
  for (size_t place = 0; place < signals.size(); ++place) {
    const size_t input = place_in(order.source.inputs->places(), place);
    const bool is_switch = input < order.source.inputs->places().size();
    if (input >= order.source.model->signals.size() &&
        (is_switch ||
         signals[place].first.value_or(kLatest) <= order.source.steps_after(since, kPatienceRows)))
      names.push_back(signals[place].name);
  }
  return names;
}

/// Returns the names that the stream has no signal for.
std::vector<std::string> spell_as_stored(Json& settings, std::span<const StoredSignal> signals) {
  std::vector<std::string> unknown;
  for (const char* list : {"conditions", "angles", "ignore", "as_level"}) {
    if (!settings.contains(list)) continue;
    for (Json& name : settings.at(list)) {
      const std::optional<size_t> place = find_signal(signals, name);
      if (place) name = signals[*place].name;
      if (!place) unknown.push_back(name);
    }
  }
  for (const std::string& text : settings.value("off_when", std::vector<std::string>())) {
    const std::string name = Condition(text).column();
    if (!find_switch(signals, name)) unknown.push_back(name);
  }
  return unknown;
}

/// Stored readings from before an upgrade lack the column that said so.
std::vector<TimeSpan> off_spans(Sql& sql, const TrainingOrder& order) {
  const RowSource& source = order.source;
  if (!source.model || source.model->alignment.off_when.empty()) return {};
  const auto first = load_signals(sql, source.stream)[source.inputs->places().back()].first;
  const auto grace = static_cast<std::int64_t>(source.model->alignment.grace_rows);
  return mapped(
      off_times(sql, source.stream, {kEarliest, first.value_or(order.until)}),
      [&](std::int64_t time) { return TimeSpan{time - 1, source.steps_after(time, grace)}; });
}

/// Returns the time after which all have come.
std::int64_t fill_new_signals(Series& series) {
  RowList normal;
  for (size_t row = 0; row < series.rows(); ++row) {
    if (series.state(row) == RowState::running && !is_blank(series.slice(row, 1)))
      normal.push_back(row);
  }
  std::vector<size_t> signals;
  std::int64_t complete_after = kEarliest;
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    const auto first = std::ranges::find_if(
        normal, [&](size_t row) { return !std::isnan(series.at(row, signal)); });
    const auto lacking = static_cast<size_t>(first - normal.begin());
    if (first == normal.end() || lacking <= series.alignment.hold(signal) + kPatienceRows) continue;
    complete_after = std::max(complete_after, series.times.tick(*first - 1));
    if (static_cast<double>(lacking) > kNewSignalShare * static_cast<double>(normal.size()))
      signals.push_back(signal);
  }
  for (const size_t signal : signals) fill_past(series, signal, normal, signals);
  return complete_after;
}

struct Doubts {
  std::vector<TimeSpan> spans;
  std::vector<std::string> creeping;
};

class Retraining {
 public:
  Retraining(Database& database, const TrainingOrder& order, std::shared_ptr<const Backend> backend,
             StopRequest stop)
      : database_(database), order_(order), backend_(std::move(backend)), stop_(stop) {
    const RowSource& source = order.source;
    database.read([&](Sql& sql) {
      if (source.version)
        in_use_ = find_version(sql, source.stream, *source.version).value_or(Version()).facts;
      if (in_use_.from_file) {
        in_use_.inherited = TrainingSettings::of(*source.model);
        in_use_.inherited["ignore"] = unused_columns(sql, order);
      }
      fields_ = in_use_.inherited;
      fields_.update(training_settings_for(sql, order.name));
      const std::vector<StoredSignal> signals = load_signals(sql, source.stream);
      unknown_names_ = spell_as_stored(fields_, signals);
      for (const StoredSignal& signal : signals) {
        const double days =
            ticks_between(signal.first.value_or(order.until), order.until) / order.day();
        lifetime_ = std::max<std::int64_t>(lifetime_, std::llround(days * kDay));
      }
      anomalies_ = all_anomalies(sql, source);
      pauses_ = maintenance_spans(sql, source.stream, order.until);
      std::ranges::move(off_spans(sql, order), std::back_inserter(pauses_));
    });
  }

  Candidate run(const std::function<void(double)>& on_progress) {
    const TrainingSettings settings(fields_);
    const TrainingHistory history =
        load_training_history(database_, order_, settings, anomalies_, stop_);
    Lessons lessons(order_, anomalies_, pauses_, history.series);
    std::optional<Candidate> first;
    double done = 0.1;
    for (const Lesson::Method method : lessons.methods()) {
      on_progress(done);
      done += (1 - done) / 2;
      lessons.choose(method);
      try {
        Candidate candidate = train(settings, history, lessons, [&] { on_progress(done); });
        if (candidate.version.promoted) return candidate;
        if (!first) first = std::move(candidate);
      } catch (const InputError&) {
        if (!first && method == lessons.methods().back()) throw;
      }
    }
    return first.value_or(Candidate());
  }

 private:
  Candidate train(const TrainingSettings& settings, const TrainingHistory& history,
                  const Lessons& lessons, const std::function<void()>& on_fitted) const {
    Series normal = lessons.normal_rows();
    const std::int64_t warm_from = std::max(fill_new_signals(normal), lessons.warm_from());
    Candidate candidate{.learnt_until = order_.until};
    VersionFacts& facts = candidate.version.facts;
    facts = {.history_seconds = order_.age, .warm_from = warm_from, .inherited = in_use_.inherited};
    if (const std::optional<std::int64_t> restart = lessons.restarted()) {
      facts.history_seconds = std::min<std::int64_t>(
          order_.age, std::llround(ticks_between(*restart, order_.until) / order_.day() * kDay));
    }
    facts.is_young = (!order_.source.model || in_use_.is_young) &&
                     !has_reached(std::max(order_.age, lifetime_), kMatureSeconds);
    const Doubts doubts = exclude_hidden_faults(normal, lessons, facts.history_seconds);
    const Model* const old = order_.source.model.get();
    if (old != nullptr && has_reached(facts.history_seconds, kHoldingOutSeconds) &&
        lessons.taught().empty() && old->signals == normal.names)
      candidate.learnt_until = order_.days_back(kHeldOutDays);
    {
      Series learnt = normal;
      for (const size_t row : rows_in(learnt, {candidate.learnt_until, kLatest}))
        learnt.states[row] = RowState::excluded;
      TrainingRun run = TrainingRun::start(learnt, settings.settings(learnt.names));
      candidate.bytes = model_bytes(fit(learnt, run, backend_, {}, stop_));
    }
    candidate.model = std::make_shared<const Model>(model_from(candidate.bytes, "the new model"));
    candidate.version.checksum = candidate.model->checksum;
    on_fitted();
    const Promotion promotion =
        old == nullptr
            ? Promotion{true, "It is the stream's first."}
            : try_candidate({database_, order_, lessons, normal, doubts.spans, *candidate.model,
                             warm_from, !history.vanished.empty(), backend_, stop_});
    candidate.version.promoted = promotion.is_earned;
    candidate.version.reason = promotion.reason + news_of(candidate, history, lessons);
    if (!doubts.creeping.empty()) {
      candidate.version.reason += fmt::format(" It leaves out the last weeks, as {} crept in them.",
                                              name_list(doubts.creeping));
    }
    for (const Lessons::Item& item : lessons.items()) {
      candidate.last_incident = std::max(candidate.last_incident, item.incident->id);
      if (item.is_new && item.lesson) candidate.lessons[item.incident->id] = item.lesson->json();
    }
    return candidate;
  }

  std::string news_of(const Candidate& candidate, const TrainingHistory& history,
                      const Lessons& lessons) const {
    const Model& model = *candidate.model;
    std::string news = fmt::format(" It learnt from {}", counted(model.record.rows, "row"));
    const auto learnt = std::ranges::count_if(lessons.items(), &Lessons::Item::is_new);
    news += learnt > 0 ? fmt::format(", and takes {} as normal.",
                                     counted(static_cast<size_t>(learnt), "more incident"))
                       : ".";
    std::vector<std::string> added;
    std::vector<std::string> unwatched;
    for (size_t signal = 0; signal < model.signals.size(); ++signal) {
      const std::string& name = model.signals[signal];
      if (order_.source.model && !is_listed(order_.source.model->signals, name))
        added.push_back(name);
      if (signal < model.sensitivity.size() && model.sensitivity[signal].step == 0 &&
          !model.is_condition(signal))
        unwatched.push_back(name);
    }
    if (!added.empty()) news += fmt::format(" It takes up {}.", name_list(added));
    if (!history.vanished.empty())
      news += fmt::format(" It leaves out {}, which no longer came.", name_list(history.vanished));
    if (!unwatched.empty()) news += fmt::format(" It cannot watch {}.", name_list(unwatched));
    if (!unknown_names_.empty())
      news +=
          fmt::format(" Its settings name {}, which the stream lacks.", name_list(unknown_names_));
    return news;
  }

  /// Of a history that is long enough to tell them from a regime. What a person or a season has
  /// made normal stays so.
  Doubts exclude_hidden_faults(Series& normal, const Lessons& lessons, std::int64_t seconds) const {
    Doubts doubts;
    const Model* const old = order_.source.model.get();
    const RowList rows = running_rows(normal, {});
    const std::vector<std::string> conditions = TrainingSettings(fields_).list("conditions");
    for (size_t signal = 0; signal < normal.signals() && has_reached(seconds, kMatureSeconds);
         ++signal) {
      stop_.throw_if_requested();
      const std::string& name = normal.names[signal];
      if (is_listed(conditions, name)) continue;
      const size_t own = old != nullptr ? place_in(old->signals, name) : 0;
      const bool is_known =
          old != nullptr && own < old->sensitivity.size() && old->sensitivity[own].offset > 0;
      const bool has_trend =
          is_known && std::ranges::count(old->transforms.trends, own, &Trend::signal) > 0;
      const double least_creep = is_known ? kCreptShare * old->sensitivity[own].offset
                                          : moments_of(normal, signal, rows).deviation();
      const HiddenFaults found = find_hidden_faults(
          normal, signal, rows, kHeldOutDays * order_.day(), has_trend ? HUGE_VAL : least_creep);
      for (const auto [first, last] : found.episodes)
        doubts.spans.push_back({normal.times.tick(first) - 1, normal.times.tick(last)});
      if (!found.creeps_since) continue;
      doubts.spans.push_back({*found.creeps_since, kLatest});
      doubts.creeping.push_back(name);
    }
    std::vector<RowState> states = normal.states;
    for (const TimeSpan span : doubts.spans) {
      for (const size_t row : running_rows(normal, span)) states[row] = RowState::excluded;
    }
    for (const Lessons::Item& item : lessons.items()) {
      if (!item.is_learnt()) continue;
      for (const size_t row : rows_in(normal, item.span)) states[row] = normal.states[row];
    }
    normal.states = std::move(states);
    return doubts;
  }

  Database& database_;
  const TrainingOrder& order_;
  std::shared_ptr<const Backend> backend_;
  StopRequest stop_;
  VersionFacts in_use_;
  std::int64_t lifetime_ = 0;  ///< in seconds; the retention may have cut its history
  Json fields_;
  std::vector<std::string> unknown_names_;
  std::vector<Anomaly> anomalies_;
  std::vector<TimeSpan> pauses_;
};

}  // namespace

Candidate train_candidate(Database& database, const TrainingOrder& order,
                          const std::shared_ptr<const Backend>& backend,
                          const std::function<void(double)>& on_progress, StopRequest stop) {
  return Retraining(database, order, backend, stop).run(on_progress);
}

}  // namespace mscred::runtime
