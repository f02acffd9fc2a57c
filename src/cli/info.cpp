#include "cli/info.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "core/text.h"
#include "store/model_file.h"

namespace mscred::cli {
namespace {

std::string settings_text(const Settings& settings) {
  const Json fields = settings;
  std::vector<std::string> flags;
  for (const auto& [key, value] : fields.items()) flags.push_back(as_flag(key, value));
  return fmt::to_string(fmt::join(flags, " "));
}

std::string overview(const Model& model) {
  const TrainingRecord& record = model.record;
  const std::string step =
      record.step_seconds > 0 ? ", one every " + duration_text(record.step_seconds) : "";
  return columns(
      {{"Detector", fmt::format("MSCRED, {}", counted(model.weights.size(), "weight"))},
       {"Threshold", score_text(model.threshold())},
       {"First score", fmt::format("after {}", counted(model.shape().span(), "row"))},
       {"Trained on", fmt::format("{}{}; the last {} held out", counted(record.rows, "row"), step,
                                  fmt::group_digits(record.held_out_rows))},
       {"Data SHA-256", printable(record.data_hash)},
       {"Made by",
        printable(fmt::format("mscred {} on {}", record.program_version, record.backend))},
       {"Format version", std::to_string(kModelFormatVersion)},
       {"Settings", settings_text(model.settings)}});
}

std::string loss_table(const TrainingRecord& record) {
  std::vector<std::vector<std::string>> rows{{"Epoch", "Loss", "Held-out loss"}};
  for (size_t epoch = 0; epoch < record.training_losses.size(); ++epoch) {
    rows.push_back({std::to_string(epoch + 1), fmt::format("{:.4g}", record.training_losses[epoch]),
                    fmt::format("{:.4g}", record.held_out_losses.at(epoch)),
                    epoch + 1 == record.best_epoch ? "kept" : ""});
  }
  return columns(rows);
}

std::string signal_table(const Model& model) {
  std::vector<std::vector<std::string>> rows{{"Signal", "Normal from", "to"}};
  for (size_t signal = 0; signal < model.signals.size(); ++signal) {
    rows.push_back({printable(model.signals[signal]),
                    fmt::format("{:.10g}", model.normal_low[signal]),
                    fmt::format("{:.10g}", model.normal_high[signal])});
  }
  return columns(rows);
}

}  // namespace

Json model_summary(const Model& model, const std::filesystem::path& path) {
  return {{"model", path.string()},
          {"format_version", kModelFormatVersion},
          {"detector", "mscred"},
          {"signals", model.signals},
          {"weights", model.weights.size()},
          {"threshold", model.threshold()},
          {"settings", model.settings},
          {"training", model.record}};
}

Exit run(const InfoCommand& command, const Console& console) {
  const Model model = load_model(command.model);
  console.result(
      model_summary(model, command.model),
      fmt::format("{}\n{}\n{}", overview(model), loss_table(model.record), signal_table(model)));
  return Exit::done;
}

}  // namespace mscred::cli
