#include "cli/detection_run.h"
#include "cli/detection_summary.h"
#include "cli/evaluation_summary.h"
#include "cli/flags.h"
#include "data/labels/ranges.h"
#include "data/time/time_flags.h"
#include "store/detection_json.h"

namespace mscred::cli {
namespace {

bool names_a_file(const std::string& labels) {
  std::error_code unknown;
  return std::filesystem::exists(labels, unknown) &&
         !std::filesystem::is_directory(labels, unknown);
}

}  // namespace

void add_flags(CLI::App& app, EvaluateCommand& command) {
  constexpr size_t kLongestBuffer = 10'000;
  const auto not_empty = [](const std::string& text) { return text.empty() ? "it is empty" : ""; };
  app.add_option("--labels", command.labels, "A column of 0 and 1, or a file of start,end ranges")
      ->required()
      ->check(not_empty)
      ->type_name("COLUMN|FILE");
  add_path(app, "--causes", command.causes, "A file of start,end,signals, to judge the blame by");
  app.add_option("--horizon", command.horizon,
                 "An event this long before an incident is a warning: 7d")
      ->type_name("LENGTH");
  add_count(app, "--vus-buffer", command.vus_buffer, "The longest buffer of VUS-PR, in rows")
      ->check(CLI::Range(size_t{0}, kLongestBuffer).description(""))
      ->capture_default_str();
  add_scoring(app, command.detect);
}

Exit run(const EvaluateCommand& command, const Console& console) {
  const bool from_file = names_a_file(command.labels);
  const Model model =
      load_model_for(command.detect, {command.causes, from_file ? command.labels : ""});
  const ReadOptions options = reading_for(model, command.detect.input.options);
  Series series = read_input(model, command.detect, from_file ? "" : command.labels);
  if (from_file)
    series.labels = mark_rows(
        read_ranges(read_document(command.labels, options.encoding), series, options).rows,
        series.rows());
  std::optional<std::vector<KnownCause>> causes;
  if (!command.causes.empty())
    causes = read_causes(read_document(command.causes, options.encoding), series, options);
  const std::int64_t horizon = parse_length("`horizon`", command.horizon, series.times.kind);
  console.announce(series.notes);

  Evaluator evaluator(std::move(series.labels), std::move(causes));
  DetectionRun scored(command.detect, model, series, console,
                      [&](const RowScore& score) { evaluator.add(score); });
  const Detection& detection = scored.detection();
  const Evaluation evaluation =
      evaluator.evaluate(detection, series.times, command.vus_buffer, horizon);
  // With no score at all, the reason comes before the figures.
  const std::string preface =
      detection.scored_rows == 0 ? detection_text(model, series, detection) + "\n" : "";
  return scored.finish(
      evaluation_json(evaluation, series.times, detection_json(model, series, detection)),
      preface + evaluation_text(evaluation, series.times), &evaluation);
}

}  // namespace mscred::cli
