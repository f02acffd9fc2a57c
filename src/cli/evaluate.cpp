#include "cli/commands.h"
#include "cli/detection_run.h"
#include "cli/detection_summary.h"
#include "cli/evaluation_summary.h"
#include "data/ranges.h"

namespace mscred::cli {
namespace {

bool names_a_file(const std::string& labels) {
  std::error_code unknown;
  return std::filesystem::exists(labels, unknown) &&
         !std::filesystem::is_directory(labels, unknown);
}

LabelledSeries read_with_ranges(const Input& input, const ReadOptions& options,
                                const std::filesystem::path& ranges) {
  LabelledSeries read{.series = read_series(input.files, options)};
  read.labels = mark_rows(read_ranges(ranges, read.series, options).rows, read.series.rows());
  return read;
}

}  // namespace

Exit run(const EvaluateCommand& command, const Console& console) {
  const bool from_file = names_a_file(command.labels);
  const Model model =
      load_model_for(command.detect, {command.causes, from_file ? command.labels : ""});
  const Input& input = command.detect.input;
  const ReadOptions options = reading_for(model, input);
  LabelledSeries read = from_file ? read_with_ranges(input, options, command.labels)
                                  : read_labelled_series(input.files, options, command.labels);
  Series& series = read.series;
  std::optional<std::vector<KnownCause>> causes;
  if (!command.causes.empty()) causes = read_causes(command.causes, series, options);
  announce_notes(model, series, console);

  Evaluator evaluator(std::move(read.labels), std::move(causes));
  DetectionRun scored(command.detect, model, series, console,
                      [&](const RowScore& score) { evaluator.add(score); });
  const Detection& detection = scored.detection();
  const Evaluation evaluation = evaluator.evaluate(detection, series.times, command.vus_buffer);
  // With no score at all, the reason comes before the figures.
  const std::string preface =
      detection.scored_rows == 0 ? detection_text(model, series, detection) + "\n" : "";
  return scored.finish(
      evaluation_json(evaluation, series.times, detection_json(model, series, detection)),
      preface + evaluation_text(evaluation, series.times), &evaluation);
}

}  // namespace mscred::cli
