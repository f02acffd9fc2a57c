#include <fmt/format.h>

#include <map>
#include <numeric>

#include "cli/flags.h"
#include "cli/outputs.h"
#include "core/atomic_file.h"
#include "core/moments.h"
#include "core/text.h"
#include "core/threads.h"
#include "kernels/cpu/cpu_backend.h"
#include "kernels/cpu/fma_peak.h"
#include "sensors/members/mscred/benchmark.h"
#include "sensors/members/mscred/mscred_member.h"
#include "store/model_json.h"

namespace mscred::cli {
namespace {

constexpr std::array<std::string_view, 6> kStageNames{"signatures", "encoder", "ConvLSTM",
                                                      "decoder",    "scoring", "optimiser"};

std::string_view stage_name(const TimedStep& step) {
  return kStageNames.at(static_cast<size_t>(step.stage));
}

Json speed_json(std::string_view stage, std::string_view pass, double seconds, double flops,
                double peak) {
  return {{"stage", stage},
          {"pass", pass},
          {"seconds", seconds},
          {"gflops", flops / seconds / 1e9},
          {"share_of_peak", flops / seconds / peak}};
}

Json batch_json(const TimedBatch& batch, double peak) {
  std::map<std::pair<bool, Stage>, TimedStep> sums;
  double flops = 0;
  for (const TimedStep& step : batch.steps) {
    const auto [sum, fresh] =
        sums.try_emplace({step.backward || step.stage == Stage::optimiser, step.stage}, step);
    if (!fresh) sum->second.seconds += step.seconds;
    if (!fresh) sum->second.flops += step.flops;
    flops += step.flops;
  }
  Json stages = Json::array();
  for (const auto& [key, sum] : sums) {
    stages.push_back(speed_json(stage_name(sum), key.first ? "backward" : "forward", sum.seconds,
                                sum.flops, peak));
  }
  stages.push_back(speed_json("all", "", batch.seconds, flops, peak));
  return {{"windows_per_second", kBenchmarkBatch / batch.seconds}, {"stages", stages}};
}

std::string batch_text(std::string_view job, const Json& batch) {
  std::vector<std::vector<std::string>> rows{{"Stage", "Pass", "ms", "GFLOP/s", "Of peak"}};
  for (const Json& stage : batch["stages"]) {
    rows.push_back({stage["stage"], stage["pass"],
                    fmt::format("{:.3f}", 1e3 * stage["seconds"].get<double>()),
                    fmt::format("{:.1f}", stage["gflops"].get<double>()),
                    fmt::format("{:.0f}%", 100 * stage["share_of_peak"].get<double>())});
  }
  return fmt::format("\n{}: {} windows a second\n{}", job, score_text(batch["windows_per_second"]),
                     columns(rows));
}

/// In the Trace Event Format, which nests events by their times, in microseconds.
void add_to_trace(std::string_view job, const TimedBatch& batch, Json& events) {
  // Eighths are exact in binary and in nanoseconds, so no reader's rounding can undo the nesting.
  const auto microseconds = [](double seconds) { return std::floor(8e6 * seconds) / 8; };
  const auto add = [&](std::string_view name, const TimedStep& first, const TimedStep& last) {
    const double start = microseconds(first.start);
    events.push_back({{"name", name},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", 1},
                      {"ts", start},
                      {"dur", microseconds(last.start + last.seconds) - start}});
  };
  add(job, batch.steps.front(), batch.steps.back());
  for (auto first = batch.steps.begin(); first != batch.steps.end();) {
    const auto end = std::find_if(first, batch.steps.end(), [&](const TimedStep& step) {
      return step.stage != first->stage;
    });
    add(fmt::format("{}{}", stage_name(*first), end[-1].backward ? " backward" : ""), *first,
        end[-1]);
    for (; first != end; ++first) add(first->name, *first, *first);
  }
}

}  // namespace

void add_flags(CLI::App& app, BenchCommand& command) {
  const auto up_to_a_thousand = CLI::Range(size_t{1}, size_t{1000}).description("");
  add_count(app, "--signals", command.signals, "Of one matrix")
      ->check(up_to_a_thousand)
      ->capture_default_str();
  add_count(app, "--width", command.width, "Channels of the first level")->capture_default_str();
  add_count(app, "--repeats", command.repeats, "Batches, of which the fastest counts")
      ->check(up_to_a_thousand)
      ->capture_default_str();
  app.add_flag("--live", command.live, "Also time single rows through a whole model");
  add_path(app, "--trace", command.trace, "Write a trace that Perfetto opens");
  add_threads(app, command.threads);
}

Exit run(const BenchCommand& command, const Console& console) {
  Settings settings;
  settings.set("width", {static_cast<double>(command.width)});
  settings.validate();
  check_outputs({command.trace}, {});
  const auto cpu = make_cpu_backend(command.threads);
  const auto timed = std::make_shared<TimedBackend>(cpu);
  const MscredShape shape = MscredMember(settings).shape(command.signals);
  const TimedBatch scoring = time_scoring(shape, command.repeats, timed);
  const TimedBatch training = time_training(shape, command.repeats, timed);
  const double peak = measure_fma_peak(command.threads);
  const size_t threads = Threads(command.threads).count();
  Json result{{"backend", cpu->name()},
              {"threads", threads},
              {"signals", command.signals},
              {"width", command.width},
              {"peak_gflops", peak / 1e9},
              {"score", batch_json(scoring, peak)},
              {"train", batch_json(training, peak)}};
  std::string text = fmt::format(
      "MSCRED on {}, {}: {} at width {}, in batches of {} windows.\nThe FMA peak is {:.1f} "
      "GFLOP/s.\n{}{}",
      cpu->name(), counted(threads, "thread"), counted(command.signals, "signal"), command.width,
      kBenchmarkBatch, peak / 1e9, batch_text("Scoring", result["score"]),
      batch_text("Training", result["train"]));
  if (command.live) {
    const auto [live, in_file] = time_rows(command.signals, settings, cpu);
    const double mean = std::reduce(live.begin(), live.end()) / static_cast<double>(live.size());
    result["live_row_seconds"] = {{"mean", mean},
                                  {"median", quantile(live, 0.5)},
                                  {"p99", quantile(live, 0.99)},
                                  {"in_file", in_file}};
    text += fmt::format(
        "\nOne row of a live stream: {:.3f} ms, and {:.3f} ms at the 99th percentile. One row of a "
        "file: {:.3f} ms.\n",
        1e3 * mean, 1e3 * quantile(live, 0.99), 1e3 * in_file);
  }
  if (!command.trace.empty()) {
    Json events = Json::array();
    add_to_trace("score", scoring, events);
    add_to_trace("train", training, events);
    write_whole_file(command.trace, Json{{"traceEvents", events}}.dump());
  }
  console.result(result, text);
  return Exit::done;
}

}  // namespace mscred::cli
