#include "cli/program.h"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <csignal>

#include "cli/add_command.h"
#include "cli/objects.h"
#include "core/refuse.h"
#include "core/text.h"
#include "core/version.h"

namespace mscred::cli {
namespace {

Exit parse_and_run(int argc, char** argv) {
  CLI::App program(
      "Learns how sensors normally move together, then says when that breaks, how badly, and which "
      "signals are to blame.",
      "mscred");
  program.set_version_flag("--version", fmt::format("mscred {}", program_version()));
  program.require_subcommand(0, 1);
  Exit exit = Exit::done;
  add_command<InspectCommand>(program, "inspect", "Show how files are read, and their signals",
                              exit);
  add_command<TrainCommand>(program, "train", "Learn from a history of normal operation", exit);
  add_command<DetectCommand>(program, "detect", "Find events in new rows, and what to blame", exit);
  add_command<EvaluateCommand>(program, "evaluate", "Judge a model against known incidents", exit);
  add_command<WatchCommand>(program, "watch", "Score rows from standard input as they come", exit);
  add_command<ServeCommand>(program, "serve", "Watch live streams, with a dashboard and alerts",
                            exit);
  CLI::App& token =
      *program.add_subcommand("token", "Manage the server's API tokens")->require_subcommand(1);
  add_command<TokenCommand>(token, "create", "Make one, and print it", exit);
  add_command<BackupCommand>(program, "backup", "Copy the server's database, also while it runs",
                             exit);
  add_command<CaptureCommand>(program, "capture", "Turn packets into records of connections", exit);
  CLI::App& classify =
      *program.add_subcommand("classify", "Name known attacks in records, and flag new ones")
           ->require_subcommand(1);
  add_command<ClassifyTrainCommand>(classify, "train",
                                    "Learn from labelled records, or from normal ones alone", exit);
  add_command<ClassifyPredictCommand>(classify, "predict", "Give each record a class and a verdict",
                                      exit);
  add_command<ClassifyEvaluateCommand>(classify, "evaluate", "Judge a classifier against labels",
                                       exit);
  if constexpr (kWithObjects) add_objects_commands(program, exit);
  add_command<InfoCommand>(program, "info", "Show a model and how it was made", exit);
  add_command<ExportCommand>(program, "export", "Write a model's network as ONNX", exit);
  add_command<SynthCommand>(program, "synth", "Make data with five known incidents", exit);
  add_command<BenchCommand>(program, "bench", "Time each stage of MSCRED on this CPU", exit);
  add_command<DoctorCommand>(program, "doctor", "Check this machine's CPU and GPUs", exit);
  CLI::App& sagemaker =
      *program.add_subcommand("sagemaker", "Act as a SageMaker container")->require_subcommand(1);
  add_command<SageMakerTrainCommand>(sagemaker, "train", "Run a training job", exit);
  add_command<SageMakerServeCommand>(sagemaker, "serve", "Serve a model, with no accounts", exit);
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    refuse("{}. See mscred {}--help.", printable(error.what(), 400),
           chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  if (program.get_subcommands().empty()) throw InputError("name a command.\n\n" + program.help());
  return exit;
}

int report_failure(const char* message, Exit exit) {
  std::fprintf(stderr, "error: %s\n", with_flags(message).c_str());
  return static_cast<int>(exit);
}

template <class Command>
Command parse_job(std::vector<std::string> arguments, Console& console, const char* name) {
  CLI::App app;
  Command command;
  add_flags(app, command);
  app.add_flag("--json", console.json);
  app.add_flag("--quiet", console.quiet);
  std::ranges::reverse(arguments);  // The parser takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    refuse("{}. The hyperparameters are the flags of mscred {} --help.",
           printable(error.what(), 400), name);
  }
  return command;
}

}  // namespace

TrainCommand parse_hyperparameters(std::vector<std::string> arguments, Console& console) {
  return parse_job<TrainCommand>(std::move(arguments), console, "train");
}

ClassifyTrainCommand parse_classifier_hyperparameters(std::vector<std::string> arguments,
                                                      Console& console) {
  return parse_job<ClassifyTrainCommand>(std::move(arguments), console, "classify train");
}

int run_program(int argc, char** argv) {
  // A file size limit or a closed pipe then fails the write, and the outputs are cleared away.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return static_cast<int>(parse_and_run(argc, argv));
  } catch (const InputError& error) {
    return report_failure(error.what(), Exit::bad_input);
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory. Use fewer signals or rows.", Exit::failure);
  } catch (const std::exception& error) {
    return report_failure(error.what(), Exit::failure);
  }
}

}  // namespace mscred::cli
