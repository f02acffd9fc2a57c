#include "api/frames.h"
#include "api/option_reader.h"
#include "api/parts.h"
#include "api/score_sheet.h"
#include "data/labels/ranges.h"
#include "data/refuse.h"
#include "data/time/time_flags.h"
#include "report/report.h"
#include "sensors/fitting/fit.h"
#include "sensors/fitting/threshold.h"
#include "sensors/warnings.h"
#include "store/detection_json.h"
#include "store/model_file.h"
#include "store/model_summary.h"
#include "store/result_json.h"

namespace mscred {
namespace {

/// Also gives the time of each of a frame's rows, if asked.
Series series_of(const Data& data, const ReadOptions& options, StopRequest stop,
                 std::vector<std::int64_t>* input_times = nullptr) {
  if (const auto* const files = std::get_if<Files>(&data)) {
    if (input_times != nullptr)
      refuse("results for each row of the input need a frame, not files.");
    return read_series(files->paths, options);
  }
  return read_frame(frame_document(std::get<Frame>(data), "the data", stop),
                    [&](const Document& text) {
                      if (input_times != nullptr) *input_times = read_row_times(text, options);
                      return read_series(text, options);
                    });
}

Settings take_settings(OptionReader& reader) {
  std::string preset = "standard";
  std::string members = "auto";
  reader.take("preset", preset);
  reader.take("detector", members);
  Json settings = Settings(members, preset);
  reader.take_each(settings);
  return settings;
}

Scores::Event public_event(const Event& event, const Series& series) {
  const Blame* const first = event.first_mover();
  Scores::Event shown{.start = series.times.tick(event.start),
                      .end = series.times.tick(event.end),
                      .peak_time = series.times.tick(event.peak),
                      .peak_score = event.peak_score,
                      .severity = event.severity,
                      .first_mover = first != nullptr ? series.names[first->signal] : "",
                      .summary = event.summary(series.names),
                      .kind = event.kind};
  for (const Blame& blame : event.blame)
    shown.causes.push_back(
        {series.names[blame.signal], blame.share, blame.observed, blame.expected});
  return shown;
}

std::optional<Evaluator> evaluator_for(Series& series, const Extras& extras,
                                       const ReadOptions& options) {
  if (extras.label_ranges) {
    const Ranges ranges =
        read_side_table(*extras.label_ranges, "the table of labels", options.encoding,
                        [&](const Document& text) { return read_ranges(text, series, options); });
    series.labels = mark_rows(ranges.rows, series.rows());
  }
  if (series.labels.empty()) {
    if (extras.causes) refuse("causes need labels too.");
    return std::nullopt;
  }
  std::optional<std::vector<KnownCause>> causes;
  if (extras.causes)
    causes =
        read_side_table(*extras.causes, "the table of causes", options.encoding,
                        [&](const Document& text) { return read_causes(text, series, options); });
  return Evaluator(std::move(series.labels), std::move(causes));
}

std::vector<size_t> covering_rows(const std::vector<std::int64_t>& times,
                                  std::span<const std::int64_t> input_times) {
  std::vector<size_t> rows;
  rows.reserve(input_times.size());
  for (const std::int64_t time : input_times)
    rows.push_back(static_cast<size_t>(std::lower_bound(times.begin(), times.end() - 1, time) -
                                       times.begin()));
  return rows;
}

}  // namespace

Detector Detector::fit(const Data& normal, const Options& options,
                       const std::optional<Data>& exclude, StopFlag stop) {
  OptionReader reader(options);
  ReadOptions reading = reader.take_reading();
  reader.take("only", reading.only);
  reader.take("as_level", reading.levels);
  const Device device = reader.take_device();
  const Settings settings = take_settings(reader);
  reader.finish();
  reading.threads = device.threads;
  Series series = series_of(normal, reading, stop_request(stop));
  if (exclude)
    read_side_table(*exclude, "the table of exclusions", reading.encoding,
                    [&](const Document& text) { exclude_ranges(text, series, reading); });

  TrainingRun run = TrainingRun::start(series, settings);
  auto parts = std::make_shared<Parts>();
  const auto backend = device.open(Model(settings).work(series.signals(), series.rows()).training);
  parts->bytes = model_bytes(mscred::fit(series, run, backend, {}, stop_request(stop)));
  parts->model = model_from(parts->bytes, "in memory");
  parts->notes = series.notes;
  std::ranges::move(training_warnings(parts->model, series), std::back_inserter(parts->notes));
  return Detector(std::move(parts));
}

Scores Detector::score(const Data& data, const Options& options, const Extras& extras,
                       StopFlag stop) const {
  OptionReader reader(options);
  ReadOptions reading = reader.take_reading();
  const Device device = reader.take_device();
  std::string false_alarms;
  std::string horizon = "0";
  size_t stride = 0;
  reader.take("false_alarms", false_alarms);
  reader.take("horizon", horizon);
  reader.take("stride", stride);
  reader.finish();
  Model model = parts_->model;
  if (!false_alarms.empty()) set_false_alarms(model, false_alarms);
  reading.threads = device.threads;
  reading.label_column = extras.label_column;
  std::vector<std::int64_t> input_times;
  Series series = read_for(model, reading, [&](const ReadOptions& known) {
    return series_of(data, known, stop_request(stop),
                     extras.rows_of_input ? &input_times : nullptr);
  });
  std::optional<Evaluator> evaluator = evaluator_for(series, extras, reading_for(model, reading));
  const std::int64_t horizon_ticks = parse_length("`horizon`", horizon, series.times.kind);

  const auto backend = device.open(model.work(series.signals(), series.rows()).scoring);
  std::vector<Expectation> expectations;
  ScoreSheet sheet{
      series.signals(),
      extras.contributions,
      extras.readings,
      extras.expected,
      {.time_kind = series.times.kind, .threshold = model.threshold(), .notes = series.notes}};
  const Detection detection = detect(model, series, backend, stride, [&](const RowScore& row) {
    stop_request(stop).throw_if_requested();
    if (evaluator) evaluator->add(row);
    if (extras.report) append_expectations(model, row, expectations);
    sheet.add(series.times.tick(row.row), row, series.slice(row.row, 1));
    if (row.status != Status::no_data) return;
    for (const std::int64_t time : series.rest_of_outage(row.row)) sheet.add(time, row, {});
  });
  Scores scores = std::move(sheet.scores);
  for (const Event& event : detection.events) scores.events.push_back(public_event(event, series));
  scores.rows_of_input = covering_rows(scores.times, input_times);
  std::optional<Evaluation> evaluation;
  if (evaluator) {
    evaluation = evaluator->evaluate(detection, series.times, kDefaultVusBuffer, horizon_ticks);
    scores.evaluation = json_text(
        evaluation_json(*evaluation, series.times, detection_json(model, series, detection)));
  }
  if (extras.report)
    scores.report = render_report(
        {"the model", model, series, detection, evaluation ? &*evaluation : nullptr, expectations},
        backend);
  return scores;
}

const std::vector<std::string>& Detector::signals() const {
  return parts_->model.signals;
}

const std::vector<std::string>& Detector::notes() const {
  return parts_->notes;
}

std::string Detector::info() const {
  return json_text(model_summary(parts_->model, ""));
}

const std::string& Detector::bytes() const {
  return parts_->bytes;
}

void Detector::save(const std::filesystem::path& path) const {
  write_whole_file(path, parts_->bytes);
}

}  // namespace mscred
