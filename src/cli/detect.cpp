#include <fmt/format.h>

#include <list>

#include "cli/commands.h"
#include "cli/detection_summary.h"
#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "cli/progress_bar.h"
#include "detect/warnings.h"
#include "report/report.h"
#include "store/csv_files.h"
#include "store/model_file.h"

namespace mscred::cli {
namespace {

Series read_for(const Model& model, const Input& input) {
  ReadOptions options = input.options;
  options.wanted = model.signals;
  Series series = read_series(input.files, options);
  const double trained = model.record.step_seconds;
  const double step = series.times.step_seconds();
  constexpr double kTolerance = 0.2;
  if (trained > 0 && step > 0 && std::abs(step - trained) > kTolerance * trained) {
    series.notes.push_back(
        fmt::format("{} has a row every {}, but the model learnt from one every {}, so its alarms "
                    "may be wrong.",
                    series.source, duration_text(step), duration_text(trained)));
  }
  std::ranges::move(model_warnings(model), std::back_inserter(series.notes));
  return series;
}

Detection detect_with_progress(const Model& model, const Series& series,
                               const std::shared_ptr<const Backend>& backend, size_t stride,
                               std::optional<ScoresWriter>& scores, const Console& console) {
  constexpr size_t kRowsPerUpdate = 64;
  const StopRequest stop = catch_interrupts();
  ProgressBar bar(console);
  return detect(model, series, backend, stride, [&](const RowScore& score) {
    stop.throw_if_requested();
    if (scores) scores->add(score);
    if (score.row % kRowsPerUpdate == 0) bar.show(score.row, series.rows(), "scoring");
  });
}

}  // namespace

Exit run(const DetectCommand& command, const Console& console) {
  auto inputs = command.input.files;
  inputs.push_back(command.model);
  check_outputs({command.scores, command.events, command.report}, inputs);
  const Model model = load_model(command.model);
  const Series series = read_for(model, command.input);
  for (const std::string& note : series.notes) console.note(note);

  const auto backend = command.device.open(console);
  std::list<AtomicFile> outputs;
  std::optional<ScoresWriter> scores;
  if (!command.scores.empty()) {
    scores.emplace(outputs.emplace_back(command.scores), series, command.contributions);
  }
  const Detection detection =
      detect_with_progress(model, series, backend, command.stride, scores, console);
  if (!command.events.empty()) {
    write_events(outputs.emplace_back(command.events), series, detection.events);
  }
  if (!command.report.empty()) {
    const ReportSubject subject{command.model.filename().string(), model, series, detection};
    outputs.emplace_back(command.report).write(render_report(subject, backend));
  }
  for (AtomicFile& output : outputs) output.flush();
  console.result(detection_json(model, series, detection),
                 detection_text(model, series, detection));
  for (AtomicFile& output : outputs) output.commit();
  return command.fail_on_alarm && detection.alarm_rows > 0 ? Exit::alarm : Exit::done;
}

}  // namespace mscred::cli
