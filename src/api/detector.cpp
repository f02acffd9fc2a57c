#include "api/frames.h"
#include "api/option_reader.h"
#include "api/parts.h"
#include "api/score_sheet.h"
#include "core/lists.h"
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

Series series_of(const Data& data, const ReadOptions& options, StopRequest stop) {
  if (const auto* const files = std::get_if<Files>(&data))
    return read_series(files->paths, options);
  return read_frames(frames_of(data, stop),
                     [&](const Document& table) { return read_series(table, options); });
}

/// None if it is short, or if all its aligned rows must be at hand.
std::optional<LongTable> long_table_of(const Data& data, const ReadOptions& options,
                                       const Extras& extras, StopRequest stop) {
  if (extras.report || !extras.label_column.empty() || extras.label_ranges || extras.causes ||
      !options.from.empty() || !options.to.empty())
    return std::nullopt;
  if (const auto* const files = std::get_if<Files>(&data))
    return LongTable::open(files->paths, options);
  return counting_rows(data, [&]() -> std::optional<LongTable> {
    const Frames frames = frames_of(data, stop);
    const Document whole = frames_document(frames, frame_named("the data"));
    if (!whole.later_cells) return std::nullopt;
    auto table =
        LongTable::open(std::make_unique<FramePieces>(frames, frame_named(whole.name)), options);
    if (!table) table.emplace(read_file(whole, options), options);
    for (std::string& note : table->outline().notes) note = in_rows(note);
    return table;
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

/// For each of a frame's rows, the one of `times` that covers it.
std::vector<size_t> covering_rows(const std::vector<std::int64_t>& times, const Data& data,
                                  const ReadOptions& options, StopRequest stop) {
  const Document table = frames_document(frames_of(data, stop), frame_named("the data"));
  return mapped(read_row_times(table, options), [&](std::int64_t time) {
    return static_cast<size_t>(std::lower_bound(times.begin(), times.end() - 1, time) -
                               times.begin());
  });
}

/// One call of `Detector::score`.
struct ScoringJob {
  const Model& model;
  const Extras& extras;
  Device device;
  size_t stride = 0;
  StopRequest stop;

  ScoreSheet start(const Series& outline, size_t rows) const {
    ScoreSheet sheet{outline.signals(),
                     extras.contributions,
                     extras.readings,
                     extras.expected,
                     {.time_kind = outline.times.kind, .threshold = model.threshold()}};
    sheet.reserve(rows);
    return sheet;
  }

  static Scores finish(ScoreSheet sheet, const Series& outline, const Detection& detection) {
    const Timeline& times = outline.times;
    sheet.scores.notes = outline.notes;
    sheet.scores.events = mapped(detection.events, [&](const Event& event) {
      return public_event(
          {event, times.tick(event.start), times.tick(event.end), times.tick(event.peak)},
          outline.names);
    });
    return std::move(sheet.scores);
  }

  Scores score(LongTable& table) const {
    const Series& outline = table.outline();
    ScoreSheet sheet = start(outline, table.lines());
    const auto backend = device.open(model.work(outline.signals(), table.lines()).scoring);
    const Detection detection = detect(model, table, backend, stride,
                                       [&](const Series& part, size_t row, const RowScore& result) {
                                         stop.throw_if_requested();
                                         sheet.add(part, row, result);
                                       });
    return finish(std::move(sheet), outline, detection);
  }

  Scores score(Series series, const ReadOptions& options, const std::string& horizon) const {
    std::optional<Evaluator> evaluator = evaluator_for(series, extras, options);
    const std::int64_t horizon_ticks = parse_length("`horizon`", horizon, series.times.kind);
    const auto backend = device.open(model.work(series.signals(), series.rows()).scoring);
    std::vector<Expectation> expectations;
    ScoreSheet sheet = start(series, series.rows());
    const Detection detection = detect(model, series, backend, stride, [&](const RowScore& row) {
      stop.throw_if_requested();
      if (evaluator) evaluator->add(row);
      if (extras.report) append_expectations(model, row, expectations);
      sheet.add(series, row.row, row);
    });
    Scores scores = finish(std::move(sheet), series, detection);
    std::optional<Evaluation> evaluation;
    if (evaluator) {
      evaluation = evaluator->evaluate(detection, series.times, kDefaultVusBuffer, horizon_ticks);
      scores.evaluation = json_text(
          evaluation_json(*evaluation, series.times, detection_json(model, series, detection)));
    }
    if (extras.report)
      scores.report = render_report({"the model", model, series, detection,
                                     evaluation ? &*evaluation : nullptr, expectations},
                                    backend);
    return scores;
  }
};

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
  if (extras.rows_of_input && std::holds_alternative<Files>(data))
    refuse("results for each row of the input need a frame, not files.");

  const ReadOptions known = reading_for(model, reading);
  const ScoringJob job{model, extras, device, stride, stop_request(stop)};
  const auto read = [&](const ReadOptions& all) { return series_of(data, all, job.stop); };
  std::optional<LongTable> table = long_table_of(data, known, extras, job.stop);
  Scores scores =
      table ? job.score(*table) : job.score(read_for(model, reading, read), known, horizon);
  table.reset();
  if (extras.rows_of_input)
    scores.rows_of_input = covering_rows(scores.times, data, known, job.stop);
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
