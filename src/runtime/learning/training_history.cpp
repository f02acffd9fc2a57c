#include "runtime/learning/training_history.h"

#include "core/lists.h"
#include "data/align/align.h"
#include "data/align/condition.h"
#include "data/feed/sample_sets.h"
#include "data/refuse.h"
#include "data/sheets/sheet.h"
#include "data/table/column_roles.h"
#include "runtime/learning/schedule.h"

namespace mscred::runtime {
namespace {

// About half a minute of training on one core, and some hundred megabytes.
constexpr std::int64_t kMostTrainingReadings = 3'000'000;
constexpr std::int64_t kMostTrainingRows = 100'000;
constexpr std::int64_t kFewestTrainingRows = 12'000;
// A signal has vanished after a tenth of the history or this long, and ten of its usual gaps.
constexpr double kVanishedDays = 1;
constexpr double kVanishedGaps = 10;
// Unless it is this rare, when its silence says nothing.
constexpr double kPolledGapSteps = 100;
// A new one waits for the next training until it has so many.
constexpr size_t kFewestNewReadings = 100;

std::vector<TimeSpan> spans_to_load(std::span<const ChunkSize> chunks, const TrainingOrder& order,
                                    std::int64_t signals) {
  const std::int64_t most = std::max(std::min(kMostTrainingReadings, kMostTrainingRows * signals),
                                     kFewestTrainingRows * signals);
  const double recent = static_cast<double>(order.until) - kWarmUpSteps * order.step();
  for (double share = 1;; share *= 0.8) {
    std::vector<TimeSpan> spans;
    std::int64_t readings = 0;
    for (const ChunkSize& chunk : chunks) {
      const bool is_recent = static_cast<double>(chunk.last) > recent;
      if (!is_recent && !is_in_kept_stretch(chunk.first, order.step(), share)) continue;
      spans.push_back({chunk.first - 1, std::min(chunk.last, order.until)});
      readings += is_recent ? 0 : chunk.readings;
    }
    if (readings <= most || share < 1e-6) return spans;
  }
}

bool has_vanished(const Readings& readings, const Channel& signal, const TrainingOrder& order) {
  if (signal.pieces.empty()) return true;
  const std::vector<std::int64_t>& times = readings.clocks[signal.pieces[0].clock];
  const double usual = kVanishedGaps * median_step(times);
  // A set point that is logged on change may be silent for weeks.
  if (times.size() < 2 || usual > kVanishedGaps * kPolledGapSteps * order.step()) return false;
  const double tenth = ticks_between(readings.first(), readings.last()) / 10;
  return ticks_between(times.back(), readings.last()) >
         std::max(usual, std::min(tenth, kVanishedDays * order.day()));
}

/// A sensor that overheated and then died must not leave the model, and take its incident along.
bool is_needed(const std::string& name, std::span<const Anomaly> anomalies) {
  return std::ranges::any_of(anomalies, [&](const Anomaly& one) {
    return one.is_open && !one.is_of_kind(EventKind::sensor) && one.leader() == name &&
           !one.is_accepted && !one.is_false;
  });
}

bool is_given_up(const std::string& name, std::span<const Anomaly> anomalies) {
  return std::ranges::any_of(anomalies, [&](const Anomaly& one) {
    return one.is_open && one.is_accepted && one.leader() == name &&
           one.diagnosis.value("failure", SignalState::normal) == SignalState::dead;
  });
}

/// Moves each condition that has its column into the switches, and drops the others.
void find_switches(Readings& readings, std::span<const StoredSignal> signals,
                   ReadOptions& options) {
  std::erase_if(options.off_when, [&](const std::string& text) {
    const std::optional<size_t> place = find_switch(signals, Condition(text).column());
    if (place) readings.switches.push_back(readings.signals[*place]);
    return !place;
  });
  if (options.off_when.empty()) options.grace.clear();
}

}  // namespace

TrainingHistory load_training_history(Database& database, const TrainingOrder& order,
                                      const TrainingSettings& settings,
                                      std::span<const Anomaly> anomalies, StopRequest stop) {
  const std::int64_t stream = order.source.stream;
  const std::vector<StoredSignal> signals =
      database.read([&](Sql& sql) { return load_signals(sql, stream); });
  Readings readings{.source = "the stream's history",
                    .kind = order.source.kind,
                    .long_columns = order.form.long_columns,
                    .good_codes = order.form.good_codes};
  for (const StoredSignal& signal : signals) readings.signals.push_back({signal.name, signal.unit});
  {
    const std::vector<ChunkSize> chunks = database.read(
        [&](Sql& sql) { return Chunks(sql, stream).sizes({kEarliest, order.until}); });
    std::vector<Sample> samples;
    for (const TimeSpan span : spans_to_load(chunks, order, std::ssize(signals))) {
      stop.throw_if_requested();
      std::ranges::move(database.read([&](Sql& sql) { return Chunks(sql, stream).load(span); }),
                        std::back_inserter(samples));
    }
    for (Sample& sample : samples)
      std::erase_if(sample.readings, [&](const auto& one) { return one.input >= signals.size(); });
    fill_channels(samples, readings);
  }
  if (readings.clocks.empty()) refuse("the stream has no readings to learn from.");

  TrainingHistory history;
  ReadOptions options = settings.reading(mapped(signals, &StoredSignal::name));
  options.timezone = order.form.timezone;
  find_switches(readings, signals, options);
  const std::vector<std::string> ignored = settings.list("ignore");
  std::vector<Channel> kept;
  for (size_t place = 0; place < signals.size(); ++place) {
    const Channel& signal = readings.signals[place];
    const bool is_known = order.source.model && place_in(order.source.inputs->places(), place) <
                                                    order.source.model->signals.size();
    if (is_listed(ignored, signal.name) || (!is_known && names_label(signal.name))) continue;
    const bool is_gone =
        has_vanished(readings, signal, order) || is_given_up(signal.name, anomalies);
    if (is_gone && (signal.pieces.empty() || !is_needed(signal.name, anomalies))) {
      if (is_known) history.vanished.push_back(signal.name);
    } else if (is_known || !order.source.model || signal.cells() >= kFewestNewReadings) {
      kept.push_back(signal);
    }
  }
  readings.signals = std::move(kept);
  if (readings.signals.empty()) refuse("the stream has no signal left to learn from.");
  drop_counters(readings);
  std::erase_if(options.levels, [&](const std::string& name) {
    return std::ranges::count(readings.signals, name, &Channel::name) == 0;
  });
  if (!has_dates(readings.kind) && order.source.model && !order.source.has_steps())
    options.step = options.grace = "";
  const Alignment alignment = plan_alignment(readings, options);
  drop_wild_readings(readings, alignment);
  history.series = align(readings, alignment);
  return history;
}

Series load_series(Database& database, const RowSource& stream, const Model& model, TimeSpan span) {
  std::vector<StoredSignal> signals;
  std::vector<Sample> stored;
  database.read([&](Sql& sql) {
    signals = load_signals(sql, stream.stream);
    stored = Chunks(sql, stream.stream).load(span);
  });
  Readings readings{.kind = stream.kind};
  for (const std::string& name : model.signals) readings.signals.push_back({name});
  readings.switches.resize(model.alignment.off_when.size());
  fill_channels(ModelInputs(model, signals).translate(stored), readings);
  if (readings.clocks.empty()) return {.names = model.signals};
  return align(readings, plan_alignment(readings, {.learnt = model.alignment}));
}

std::ranges::iota_view<size_t, size_t> rows_in(const Series& series, TimeSpan span) {
  const auto rows_until = [&](std::int64_t time) {
    const auto all = std::views::iota(size_t{0}, series.rows());
    return static_cast<size_t>(
        std::ranges::upper_bound(all, time, {},
                                 [&](size_t row) { return series.times.tick(row); }) -
        all.begin());
  };
  const size_t first = rows_until(span.after);
  return std::views::iota(first, std::max(first, rows_until(span.until)));
}

std::vector<size_t> running_rows(const Series& series, TimeSpan span) {
  std::vector<size_t> rows;
  std::ranges::copy_if(rows_in(series, span), std::back_inserter(rows),
                       [&](size_t row) { return series.state(row) == RowState::running; });
  return rows;
}

void shift_signal(Series& series, TimeSpan span, const std::string& name, double offset) {
  const size_t signal = place_in(series.names, name);
  if (signal == series.signals()) return;
  for (const size_t row : rows_in(series, span))
    series.values[row * series.signals() + signal] += offset;
}

}  // namespace mscred::runtime
