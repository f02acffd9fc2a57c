#include "cli/info.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/flags.h"
#include "cli/objects.h"
#include "core/path_name.h"
#include "core/text.h"
#include "store/classifier_file.h"
#include "store/model_file.h"

namespace mscred::cli {
namespace {

std::string settings_text(const Model& model) {
  const Json fields = model.settings;
  std::vector<std::string> flags;
  for (const auto& field : fields.items()) {
    const std::string& key = field.key();
    const auto uses_it = [&](const auto& member) { return member->uses(key); };
    const bool shared = key == "detector" || key == "min_length" || key == "false_alarms" ||
                        key == "conditions" || key == "angles";
    const bool is_set =
        key == "false_alarms" ? !model.settings.false_alarms.empty() : !field.value().empty();
    const bool applies = is_set && (shared || std::ranges::any_of(model.members, uses_it));
    if (applies) flags.push_back(as_flag(key, field.value()));
  }
  return printable(fmt::to_string(fmt::join(flags, " ")), 2000);
}

std::string detector_text(const Model& model) {
  if (model.members.size() == 1) return model.settings.detector();
  // Evidence alarms by itself, so the weights do not say what each member adds.
  if (model.needs.judges_signals)
    return fmt::format("{} ({})", model.settings.detector(), model.settings.member_names());
  std::vector<std::string> parts;
  parts.reserve(model.members.size());
  for (size_t member = 0; member < model.members.size(); ++member) {
    parts.push_back(fmt::format("{} {:.0f}%", model.settings.members[member]->label(),
                                100 * model.weight_of(member)));
  }
  return fmt::format("{} ({})", model.settings.detector(), fmt::join(parts, ", "));
}

std::string reading_flags(const Alignment& alignment) {
  std::string text = alignment.kind == TimeKind::row_number
                         ? "rows as they stand"
                         : "a step of " + length_text(alignment.step, alignment.kind);
  if (!alignment.timezone.empty()) text += ", in " + alignment.timezone;
  if (!alignment.long_columns.empty())
    text += fmt::format(", --long {}", fmt::join(alignment.long_columns, ","));
  if (!alignment.off_when.empty()) {
    text += fmt::format(", off when {}, with {} of grace", fmt::join(alignment.off_when, " or "),
                        counted(alignment.grace_rows, "row"));
  }
  return printable(text, 1000);
}

std::string overview(const Model& model) {
  const TrainingRecord& record = model.record;
  const std::string step =
      record.step_seconds > 0 ? ", one every " + duration_text(record.step_seconds) : "";
  const size_t warm_up = model.warm_up_rows();
  return columns(
      {{"Detector", detector_text(model)},
       {"Threshold", threshold_text(model)},
       {"First score", warm_up > 0 ? "after " + counted(warm_up, "row") : "on the first row"},
       {"Trained on", counted(record.rows, "row") + step},
       {"Reading", reading_flags(model.alignment)},
       {"Data SHA-256", printable(record.data_hash)},
       {"Made by",
        printable(fmt::format("mscred {} on {}", record.program_version, record.backend))},
       {"Format version", std::to_string(model.file_version)},
       {"Settings", settings_text(model)}});
}

template <class Record>
std::string loss_table(const Record& record) {
  if (record.training_losses.empty()) return "";
  std::vector<std::vector<std::string>> rows{{"Epoch", "Loss", "Held-out loss"}};
  for (size_t epoch = 0; epoch < record.training_losses.size(); ++epoch) {
    rows.push_back({std::to_string(epoch + 1), fmt::format("{:.4g}", record.training_losses[epoch]),
                    fmt::format("{:.4g}", record.held_out_losses.at(epoch)),
                    epoch + 1 == record.best_epoch ? "kept" : ""});
  }
  return columns(rows) + "\n";
}

std::string role_of(const Model& model, size_t signal) {
  const bool is_angle = std::ranges::count(model.transforms.angles, signal, &Angle::signal) > 0;
  if (model.is_condition(signal)) return is_angle ? "condition, angle" : "condition";
  return is_angle ? "angle" : "";
}

std::string signal_table(const Model& model) {
  std::vector<std::vector<std::string>> rows{{"Signal", "Normal from", "to", "Unit"}};
  for (size_t signal = 0; signal < model.signals.size(); ++signal) {
    rows.push_back(
        {printable(model.signals[signal]), fmt::format("{:.10g}", model.normal_low[signal]),
         fmt::format("{:.10g}", model.normal_high[signal]), printable(model.units[signal])});
  }
  if (!model.conditions.empty() || !model.transforms.angles.empty()) {
    rows[0].emplace_back("Role");
    for (size_t signal = 0; signal < model.signals.size(); ++signal)
      rows[signal + 1].push_back(role_of(model, signal));
  }
  if (model.groups.size() == 1) return columns(rows);
  rows[0].emplace_back("Group");
  for (size_t group = 0; group < model.groups.size(); ++group) {
    for (const size_t signal : model.groups[group].signals)
      rows[signal + 1].push_back(std::to_string(group));
  }
  return columns(rows);
}

std::string classifier_text(const ClassifierModel& classifier, const Json& summary) {
  const ClassifierRecord& record = classifier.record;
  std::vector<std::string> flags;
  for (const auto& [key, value] : summary.at("settings").items()) {
    if (!value.is_string() || !value.get<std::string>().empty())
      flags.push_back(as_flag(key, value));
  }
  std::vector<std::vector<std::string>> classes{{"Class", "Records"}};
  for (size_t i = 0; i < classifier.classes.size(); ++i)
    classes.push_back({printable(classifier.classes[i]),
                       fmt::to_string(fmt::group_digits(record.class_rows[i]))});
  std::vector<std::vector<std::string>> features{{"Feature", "Enters as"}};
  for (const NumericFeature& feature : classifier.features.numeric)
    features.push_back({printable(feature.name), feature.logarithmic ? "a logarithm" : "a number"});
  for (const CategoricalFeature& feature : classifier.features.categorical)
    features.push_back(
        {printable(feature.name), fmt::format("one of {} categories", feature.categories.size())});
  const std::string head = columns(
      {{"Detector", classifier.detects_novelty_only() ? "an autoencoder of records"
                    : classifier.has_autoencoder()    ? "a classifier and an autoencoder"
                                                      : "a classifier"},
       {"Trained on", counted(record.rows, "record")},
       {"Held out", classifier.detects_novelty_only()
                        ? counted(record.held_out_rows, "record")
                        : fmt::format("accuracy {:.1f}%, macro-F1 {:.3f}",
                                      100 * record.held_out_accuracy, record.held_out_macro_f1)},
       {"Data SHA-256", printable(record.data_hash)},
       {"Made by",
        printable(fmt::format("mscred {} on {}", record.program_version, record.backend))},
       {"Format version", std::to_string(classifier.file_version)},
       {"Settings", printable(fmt::to_string(fmt::join(flags, " ")), 2000)}});
  return fmt::format("{}\n{}{}\n{}", head, loss_table(record), columns(classes), columns(features));
}

}  // namespace

std::string threshold_text(const Model& model) {
  const double seconds = static_cast<double>(model.tail.rows) * model.record.step_seconds;
  return fmt::format("{}, which {} crossed in {}{}", score_text(model.threshold()),
                     counted(model.tail.peaks_above(model.threshold()), "peak"),
                     counted(model.tail.rows, "held-out row"),
                     seconds > 0 ? " (" + duration_text(seconds) + ")" : "");
}

std::string sensitivity_text(const Model& model, size_t most_rows) {
  std::vector<std::vector<std::string>> rows{
      {"Signal", "Smallest step caught", "Smallest lasting offset"}};
  std::vector<std::string> unwatched;
  for (size_t signal = 0; signal < model.sensitivity.size(); ++signal) {
    const auto amount = [&](double size) {
      const std::string number = size < 100 ? fmt::format("{:.3g}", size) : score_text(size);
      return size > 0 ? number + " " + printable(model.units[signal]) : "none";
    };
    const auto [step, offset] = model.sensitivity[signal];
    if (step > 0 || offset > 0) {
      rows.push_back({printable(model.signals[signal]), amount(step), amount(offset)});
    } else if (!model.is_condition(signal)) {
      unwatched.push_back(model.signals[signal]);
    }
  }
  const size_t left_out = rows.size() - 1 - std::min(rows.size() - 1, most_rows);
  rows.resize(rows.size() - left_out);
  std::string text = rows.size() > 1 ? "\n" + columns(rows) : "";
  if (left_out > 0) text += fmt::format("mscred info lists {} more.\n", left_out);
  for (const std::string& name : unwatched)
    text += fmt::format("It cannot watch {}: no simulated fault in it was caught.\n", quote(name));
  return text;
}

void add_flags(CLI::App& app, InfoCommand& command) {
  add_path(app, "MODEL", command.model, "A model that train wrote")->required();
}

Exit run(const InfoCommand& command, const Console& console) {
  const std::string bytes = read_model_bytes(command.model);
  const std::string source = printable(path_name(command.model));
  if constexpr (kWithObjects) {
    if (show_object_detector(bytes, source, console)) return Exit::done;
  }
  const auto loaded = model_or_classifier_from(bytes, source);
  if (const auto* classifier = std::get_if<ClassifierModel>(&loaded)) {
    const Json summary = classifier_summary(*classifier, command.model);
    console.result(summary, classifier_text(*classifier, summary));
    return Exit::done;
  }
  const auto& model = std::get<Model>(loaded);
  console.result(model_summary(model, command.model),
                 fmt::format("{}\n{}{}{}", overview(model), loss_table(model.record),
                             signal_table(model), sensitivity_text(model, model.signals.size())));
  return Exit::done;
}

}  // namespace mscred::cli
