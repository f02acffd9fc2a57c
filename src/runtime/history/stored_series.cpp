#include "runtime/history/stored_series.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/lists.h"
#include "data/align/aligner.h"
#include "store/csv_files.h"

namespace mscred::runtime {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

double reading_at(std::span<const Sample> samples, std::int64_t time, size_t input) {
  const auto sample = std::ranges::lower_bound(samples, time, {}, &Sample::time);
  if (sample == samples.end() || sample->time != time) return kNoValue;
  const auto found = std::ranges::lower_bound(sample->readings, input, {}, &Sample::Reading::input);
  return found != sample->readings.end() && found->input == input ? found->value : kNoValue;
}

/// The values and bands of some stored rows.
class RowValues {
 public:
  RowValues(Sql& sql, const RowSource& source, std::span<const StoredRow> rows) : source_(source) {
    if (rows.empty()) return;
    const std::int64_t first = rows.front().result.time;
    const std::int64_t last = rows.back().result.time;
    readings_ = Chunks(sql, source.stream).load({source.steps_after(first, -lead_steps()), last});
    bands_ = Chunks(sql, source.stream, Content::bands).load({first - 1, last});
    if (source.has_steps()) align_readings(rows);
  }

  double value(std::int64_t time, size_t place) const {
    const auto row = aligned_.find(time);
    // Another model may have had other signals, or another grid.
    const size_t signal = row == aligned_.end() ? 0 : place_in(source_.inputs->places(), place);
    if (row == aligned_.end() || signal >= row->second.values.size())
      return reading_at(readings_, time, place);
    return row->second.values[signal];
  }

  RowState state(std::int64_t time) const {
    const auto row = aligned_.find(time);
    return row == aligned_.end() ? RowState::running : row->second.state;
  }

  Expectation expectation(std::int64_t time, size_t place) const {
    const double expected = reading_at(bands_, time, 2 * place);
    if (std::isnan(expected)) return {};
    return {static_cast<float>(expected),
            static_cast<float>(reading_at(bands_, time, 2 * place + 1))};
  }

 private:
  struct Aligned {
    std::vector<double> values;
    RowState state = RowState::running;
  };

  /// From how far back a reading may count in a row.
  std::int64_t lead_steps() const {
    if (!source_.has_steps()) return 1;
    const Alignment& alignment = source_.model->alignment;
    const size_t held =
        alignment.on_change.empty() ? std::ranges::max(alignment.holds) : kLongestHoldRows;
    return static_cast<std::int64_t>(held + kPatienceRows + alignment.grace_rows);
  }

  void align_readings(std::span<const StoredRow> rows) {
    const Alignment& alignment = source_.model->alignment;
    const auto keep = [&](std::int64_t time, std::span<const double> values, RowState state) {
      if (std::ranges::binary_search(rows, time, {},
                                     [](const auto& row) { return row.result.time; }))
        aligned_[time] = {{values.begin(), values.end()}, state};
    };
    Aligner aligner(alignment, {rows.back().result.time, alignment.step}, keep);
    for (const Sample& sample : source_.inputs->translate(readings_)) {
      aligner.move_to(sample.time);
      for (const auto& [input, value] : sample.readings) aligner.add(input, sample.time, value);
    }
    if (!readings_.empty()) aligner.move_to(rows.back().result.time);
    aligner.close();
  }

  const RowSource& source_;
  std::vector<Sample> readings_;
  std::vector<Sample> bands_;
  std::map<std::int64_t, Aligned> aligned_;
};

/// The expected value, and the band's low and high end; or null.
Json band_json(Expectation band) {
  if (std::isnan(band.value)) return nullptr;
  return {shortest(band.value), shortest(band.value - band.reach),
          shortest(band.value + band.reach)};
}

std::string readings_header(std::span<const StoredSignal> signals, TimeKind kind) {
  std::vector<std::string> names;
  if (kind != TimeKind::row_number) names.emplace_back("time");
  for (const StoredSignal& signal : signals) {
    if (signal.first) names.push_back(csv_field(signal.name));
  }
  return fmt::format("{}\n", fmt::join(names, ","));
}

void append_readings(const Sample& sample, std::span<const StoredSignal> signals, TimeKind kind,
                     std::string& lines) {
  bool is_first = kind == TimeKind::row_number;
  if (!is_first) lines += time_text(sample.time, kind);
  auto reading = sample.readings.begin();
  for (size_t place = 0; place < signals.size(); ++place) {
    if (!signals[place].first) continue;
    if (!std::exchange(is_first, false)) lines += ',';
    if (reading != sample.readings.end() && reading->input == place)
      fmt::format_to(std::back_inserter(lines), "{}", reading++->value);
  }
  lines += '\n';
}

}  // namespace

Json charted_rows(Sql& sql, const RowSource& source, const std::string& name,
                  const RowQuery& query) {
  const TimeSpan span{ticks_of_chart_time(query.from, source.kind, -1) - 1,
                      ticks_of_chart_time(query.to, source.kind, 1)};
  const std::vector<StoredRow> stored = last_rows(sql, source.stream, span, query.limit);
  const RowValues values(sql, source,
                         std::span(stored).first(query.places.empty() ? 0 : stored.size()));
  Json rows = Json::array();
  for (const auto& [id, result, concern] : stored) {
    Json& item = rows.emplace_back(charted_result(result, source.kind));
    item["id"] = id;
    item["stream"] = name;
    item["values"] = item["expected"] = Json::array();
    for (const size_t place : query.places) {
      const double value = values.value(result.time, place);
      item["values"].push_back(std::isnan(value) ? Json() : Json(value));
      item["expected"].push_back(band_json(values.expectation(result.time, place)));
    }
  }
  return rows;
}

size_t StoredSeries::row_of(std::int64_t time) const {
  const std::vector<std::int64_t>& ticks = series.times.ticks;
  return static_cast<size_t>(std::lower_bound(ticks.begin(), ticks.end() - 1, time) -
                             ticks.begin());
}

StoredSeries stored_series(Sql& sql, const RowSource& source, std::int64_t until, size_t count) {
  const Model& model = *source.model;
  // Row numbers that do not start at 0 are plain numbers to a series.
  const TimeKind kind = source.kind == TimeKind::row_number ? TimeKind::number : source.kind;
  StoredSeries stored{
      {.names = model.signals, .times = {.kind = kind}, .alignment = model.alignment}};
  const std::vector<StoredRow> rows = last_rows(sql, source.stream, {kEarliest, until}, count);
  const RowValues values(sql, source, rows);
  for (const auto& [id, result, concern] : rows) {
    for (const size_t place : std::span(source.inputs->places()).first(model.signals.size())) {
      stored.series.values.push_back(values.value(result.time, place));
      stored.expected.push_back(values.expectation(result.time, place));
    }
    stored.series.times.ticks.push_back(result.time);
    stored.series.states.push_back(values.state(result.time));
    stored.scores.push_back(result.score.value_or(std::numeric_limits<float>::quiet_NaN()));
    stored.alarms += result.alarm ? 1 : 0;
  }
  return stored;
}

std::optional<std::string> readings_csv(Sql& sql, std::int64_t stream, TimeKind kind, TimeSpan span,
                                        size_t most_bytes) {
  const std::vector<StoredSignal> signals = load_signals(sql, stream);
  std::string csv = readings_header(signals, kind);
  while (csv.size() <= most_bytes) {
    const std::vector<Sample> samples = Chunks(sql, stream).load(span, 1);
    if (samples.empty()) return csv;
    for (const Sample& sample : samples) append_readings(sample, signals, kind, csv);
    span.after = samples.back().time;
  }
  return std::nullopt;
}

}  // namespace mscred::runtime
