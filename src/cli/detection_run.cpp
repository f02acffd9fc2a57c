#include "cli/detection_run.h"

#include <cstdio>

#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "cli/progress_bar.h"
#include "report/report.h"
#include "sensors/fitting/threshold.h"
#include "store/model_file.h"

namespace mscred::cli {
namespace {

constexpr size_t kRowsPerUpdate = 64;

}  // namespace

Model load_model_for(const DetectCommand& command,
                     std::vector<std::filesystem::path> other_inputs) {
  auto inputs = std::move(other_inputs);
  inputs.insert(inputs.end(), command.input.files.begin(), command.input.files.end());
  inputs.push_back(command.model);
  check_outputs({command.scores, command.events, command.expected, command.report}, inputs);
  Model model = load_model(command.model);
  if (!command.false_alarms.empty()) set_false_alarms(model, command.false_alarms);
  return model;
}

std::optional<LongTable> open_long_input(const Model& model, const DetectCommand& command) {
  if (command.lookout || !command.report.empty()) return std::nullopt;
  ReadOptions flags = command.input.options;
  flags.threads = command.device.threads;
  return LongTable::open(command.input.files, reading_for(model, flags));
}

Series read_input(const Model& model, const DetectCommand& command,
                  const std::string& label_column) {
  ReadOptions flags = command.input.options;
  flags.threads = command.device.threads;
  flags.label_column = label_column;
  return read_for(model, flags, [&](const ReadOptions& options) {
    return read_series(command.input.files, options);
  });
}

DetectionRun::DetectionRun(const DetectCommand& command, const Model& model, const Series& series,
                           const Console& console, const Scorer::Sink& each_row)
    : command_(command),
      model_(model),
      series_(series),
      console_(console),
      backend_(command.device.open(model.work(series.signals(), series.rows()).scoring,
                                   console.notes())) {
  open_writers();
  const StopRequest stop = catch_interrupts();
  ProgressBar bar(console);
  detection_ = detect(model, series, backend_, command.stride, [&](const RowScore& score) {
    stop.throw_if_requested();
    write_row(series, score.row, score);
    if (!command.report.empty()) append_expectations(model, score, expectations_);
    if (each_row) each_row(score);
    if (score.row % kRowsPerUpdate == 0) bar.show(score.row, series.rows(), "scoring");
  });
}

DetectionRun::DetectionRun(const DetectCommand& command, const Model& model, LongTable& file,
                           const Console& console)
    : command_(command),
      model_(model),
      series_(file.outline()),
      console_(console),
      backend_(command.device.open(model.work(series_.signals(), file.lines()).scoring,
                                   console.notes())) {
  open_writers();
  std::vector<std::string>& notes = file.outline().notes;
  const size_t announced = notes.size();
  const StopRequest stop = catch_interrupts();
  {
    ProgressBar bar(console);
    detection_ = detect(model, file, backend_, command.stride,
                        [&](const Series& part, size_t row, const RowScore& score) {
                          stop.throw_if_requested();
                          write_row(part, row, score);
                          if (row == 0) bar.show(file.lines_read(), file.lines(), "scoring");
                        });
  }
  console.announce(std::span(notes).subspan(announced));
}

void DetectionRun::open_writers() {
  if (!command_.scores.empty())
    scores_.emplace(outputs_.emplace_back(command_.scores), series_, command_.contributions);
  if (!command_.expected.empty())
    expected_.emplace(outputs_.emplace_back(command_.expected), series_, model_);
}

void DetectionRun::write_row(const Series& part, size_t row, const RowScore& score) {
  if (scores_) scores_->add(part, row, score);
  if (expected_) expected_->add(part, row, score);
}

Exit DetectionRun::finish(const nlohmann::ordered_json& document, std::string_view text,
                          const Evaluation* evaluation) {
  if (!command_.events.empty()) {
    write_events(outputs_.emplace_back(command_.events), series_, detection_.events);
  }
  if (!command_.report.empty()) {
    const ReportSubject subject{
        command_.model.filename().string(), model_, series_, detection_, evaluation, expectations_};
    outputs_.emplace_back(command_.report).write(render_report(subject, backend_));
  }
  for (AtomicFile& output : outputs_) output.flush();
  console_.result(document, text);
  for (AtomicFile& output : outputs_) output.commit();
  if (!command_.fail_on_alarm) return Exit::done;
  if (detection_.scored_rows > 0) return detection_.alarm_rows > 0 ? Exit::alarm : Exit::done;
  std::fputs("error: no row was scored, so --fail-on-alarm cannot say that all is well.\n", stderr);
  return Exit::bad_input;
}

}  // namespace mscred::cli
