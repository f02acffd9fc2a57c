#include <fmt/format.h>

#include "cli/commands.h"
#include "core/text.h"
#include "store/csv_files.h"
#include "store/model_json.h"

namespace mscred::cli {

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
