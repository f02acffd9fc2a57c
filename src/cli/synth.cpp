#include <fmt/format.h>

#include "cli/flags.h"
#include "core/text.h"
#include "store/csv_files.h"
#include "store/model_json.h"

namespace mscred::cli {

void add_flags(CLI::App& app, SynthCommand& command) {
  SynthOptions& options = command.options;
  add_path(app, "--out", command.folder, "The folder for train.csv, test.csv and causes.csv")
      ->required();
  app.option_defaults()->always_capture_default();
  add_count(app, "--signals", options.signals, "Columns");
  add_count(app, "--rows", options.rows, "Rows of both files together");
  app.add_option("--noise", options.noise, "Standard deviation; the waves' amplitude is 1");
  add_count(app, "--seed", options.seed, "The same seed gives the same data");
  app.option_defaults()->always_capture_default(false);
  app.add_flag("--slow-fault", options.slow_fault, "End with a signal that slowly drifts away");
}

Exit run(const SynthCommand& command, const Console& console) {
  const Synthetic made = synthesize(command.options);
  const std::string folder = printable(command.folder.string());
  std::error_code error;
  std::filesystem::create_directories(command.folder, error);
  if (error)
    throw InputError(fmt::format("cannot make the folder {}: {}.", folder, error.message()));
  write_synthetic(made, command.folder);
  console.result(
      {{"folder", command.folder.string()},
       {"signals", made.series.signals()},
       {"rows", made.series.rows()},
       {"incidents", made.incidents.size()}},
      fmt::format("Wrote train.csv, test.csv and causes.csv in {}: {} of {}, with {}.\n", folder,
                  counted(made.series.rows(), "row"), counted(made.series.signals(), "signal"),
                  counted(made.incidents.size(), "incident")));
  return Exit::done;
}

}  // namespace mscred::cli
