#include <fmt/format.h>

#include <list>

#include "cli/flags.h"
#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "cli/training_bars.h"
#include "core/atomic_file.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "records/classifier_fit.h"
#include "report/classification.h"
#include "store/classifier_file.h"
#include "store/judgement_forms.h"

namespace mscred::cli {
namespace {

Json classification_json(const Classification& result) {
  Json json = judgements_summary(result.judgements, result.classifier, result.confusion);
  for (const Classification::Attacked& one : result.attacks) {
    json["attacks"][kAttackNames.at(static_cast<size_t>(one.attack))] = {
        {"epsilon", one.epsilon},
        {"accuracy", one.confusion.accuracy},
        {"macro_f1", one.confusion.macro_f1}};
  }
  return json;
}

void write_and_print(const Classification& result, const RecordTable& records,
                     const ClassifyPredictCommand& command, const Console& console) {
  std::string text = result.headline() + '\n';
  for (const TitledTable& table : result.tables())
    text += fmt::format("\n{}\n{}", table.title, columns(table.rows));
  std::list<AtomicFile> files;
  if (!command.predictions.empty())
    files.emplace_back(command.predictions)
        .write(judgements_csv(result.judgements, result.classifier, command.causes));
  if (!command.report.empty())
    files.emplace_back(command.report)
        .write(result.page(records.source, printable(command.model.filename().string())));
  for (AtomicFile& file : files) file.flush();
  for (AtomicFile& file : files) file.commit();
  Json json = classification_json(result);
  json["warnings"] = records.notes;
  console.result(json, text);
}

Exit classify(const ClassifyEvaluateCommand& order, bool with_labels, const Console& console) {
  const ClassifyPredictCommand& command = order.predict;
  std::vector<std::filesystem::path> inputs = command.input.files;
  inputs.push_back(command.model);
  check_outputs({command.predictions, command.report}, inputs);
  ClassifierModel classifier = load_classifier(command.model);
  ClassifierSettings& settings = classifier.settings;
  settings.block_confidence = command.block_confidence.value_or(settings.block_confidence);
  settings.validate();
  const std::string& label = order.label.empty() ? settings.label : order.label;
  if (with_labels && label.empty())
    refuse("the model learnt without labels. Name their column with `label`.");
  RecordTable records =
      classifier.features.read(read_documents(command.input.files, command.input.options.format()),
                               with_labels ? label : "");
  if (!classifier.has_autoencoder() && !command.predictions.empty())
    records.notes.emplace_back(
        "the model was trained without --normal, so there is no novelty, and every verdict is "
        "pass.");
  console.announce(records.notes);

  const auto backend =
      command.device.open(classifier.judging_work(records.rows()), console.notes());
  const std::vector<Judgement> judgements = ClassifierRunner(classifier, backend).judge(records);
  Classification result{classifier, judgements};
  if (with_labels) result.confusion = Confusion::of(classifier, records.extras[0], judgements);
  for (const Attack attack : {Attack::fgsm, Attack::pgd}) {
    if (order.epsilon <= 0) break;
    const auto attacked =
        judge_under_attack(classifier, records, records.extras[0], attack, order.epsilon, backend);
    result.attacks.push_back(
        {attack, order.epsilon, Confusion::of(classifier, records.extras[0], attacked)});
  }
  write_and_print(result, records, command, console);
  return Exit::done;
}

std::string training_text(const ClassifierModel& classifier) {
  const ClassifierRecord& record = classifier.record;
  const std::string basis =
      fmt::format("learnt from {}, by {} and {}", counted(record.rows, "record"),
                  counted(classifier.features.numeric.size(), "numeric column"),
                  counted(classifier.features.categorical.size(), "categorical one"));
  if (classifier.detects_novelty_only())
    return fmt::format(
        "a novelty detector {}.\nIt takes all of them as {}, and records unlike them as suspect.",
        basis, quote(classifier.classes[0]));
  return fmt::format(
      "{} classes {}.\nOn the {} that were held out, the accuracy is {:.1f}% and the macro-F1 "
      "{:.3f}.",
      classifier.classes.size(), basis, fmt::group_digits(record.held_out_rows),
      100 * record.held_out_accuracy, record.held_out_macro_f1);
}

void add_record_files(CLI::App& app, Input& input) {
  add_files(app, input);
  app.add_option("--encoding", input.options.encoding, "If not UTF-8: windows-1252, UTF-16...");
  app.add_option("--sheet", input.options.sheet, "Of a workbook with data on several");
}

}  // namespace

void add_flags(CLI::App& app, ClassifyTrainCommand& command) {
  ClassifierSettings& settings = command.settings;
  add_record_files(app, command.input);
  app.add_option("--label", settings.label,
                 "The column of classes; without it, all records are normal");
  app.add_option("--normal", settings.normal,
                 "The class that is no attack; adds the autoencoder and the verdicts");
  add_path(app, "-o,--out", command.model, "The model file to write")->required();
  add_names(app, "--ignore", command.input.options.ignore, "Columns to leave out");
  add_names(app, "--categorical", command.categorical,
            "Columns whose numbers are names, such as ports");
  for (CLI::Option* option :
       {add_count(app, "--hidden", settings.hidden, "The hidden layers' widths")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->type_name("N,N"),
        add_count(app, "--bins", settings.bins,
                  "The most that each number is cut into; 0 for none"),
        add_choice(app, "--loss", settings.loss, kLossNames, "Focal loss dwells on hard records"),
        add_choice(app, "--class-weights", settings.class_weights, kClassWeightNames,
                   "How much more a rare class's records count"),
        add_count(app, "--epochs", settings.epochs, "0 chooses by the number of records"),
        add_count(app, "--batch", settings.batch, "Records per optimiser step"),
        app.add_option("--learning-rate", settings.learning_rate, "Adam's highest rate"),
        add_choice(app, "--schedule", settings.schedule, kScheduleNames, "Of the learning rate"),
        app.add_option("--weight-decay", settings.weight_decay, "Above 0, Adam becomes AdamW"),
        app.add_option("--holdout", settings.holdout,
                       "Each class's share that is kept for the best epoch and the threshold"),
        app.add_option("--suspect-share", settings.suspect_share,
                       "The share of normal records whose error counts as high"),
        app.add_option("--block-confidence", settings.block_confidence,
                       "The least for the verdict block"),
        add_choice(app, "--adversarial", settings.adversarial, kAttackNames,
                   "Also train on attacked records"),
        app.add_option("--epsilon", settings.epsilon,
                       "How far that attack moves a number, in standard deviations"),
        add_count(app, "--seed", settings.seed, "The same seed gives the same model")}) {
    option->group("Model")->capture_default_str();
  }
  add_device(app, command.device);
}

void add_flags(CLI::App& app, ClassifyPredictCommand& command) {
  add_path(app, "MODEL", command.model, "A model that classify train wrote")->required();
  add_record_files(app, command.input);
  CLI::Option* out = add_path(app, "-o,--out", command.predictions,
                              "Write each record's class and verdict as CSV");
  app.add_flag("--causes", command.causes, "Add the three features with most of the error")
      ->needs(out);
  add_path(app, "--report", command.report, "Write a self-contained HTML report");
  app.add_option("--block-confidence", command.block_confidence, "In place of the model's");
  add_device(app, command.device);
}

void add_flags(CLI::App& app, ClassifyEvaluateCommand& command) {
  add_flags(app, command.predict);
  app.add_option("--label", command.label, "The column of classes, if not that of training");
  app.add_option("--epsilon", command.epsilon,
                 "Also attack by FGSM and PGD, this many standard deviations far")
      ->check(CLI::Range(0.0, 10.0).description(""));
}

Exit run(const ClassifyTrainCommand& command, const Console& console) {
  check_outputs({command.model}, command.input.files);
  const ReadOptions& options = command.input.options;
  RecordTable records =
      read_labelled_records(read_documents(command.input.files, options.format()),
                            {command.settings.label, options.ignore, command.categorical});
  TrainingBars bars(console);
  const auto show = [&](std::string_view network, const TrainingProgress& now) {
    bars.show(network, now);
  };
  const auto backend =
      command.device.open(training_work(records, command.settings), console.notes());
  const ClassifierModel classifier =
      fit_classifier(records, command.settings, backend, show, catch_interrupts());
  save_classifier(classifier, command.model);
  console.announce(records.notes);
  Json summary = classifier_summary(classifier, command.model);
  summary["warnings"] = records.notes;
  console.result(summary, fmt::format("Wrote {}: {}\n", printable(path_name(command.model)),
                                      training_text(classifier)));
  return Exit::done;
}

Exit run(const ClassifyPredictCommand& command, const Console& console) {
  return classify({command}, /*with_labels=*/false, console);
}

Exit run(const ClassifyEvaluateCommand& command, const Console& console) {
  return classify(command, /*with_labels=*/true, console);
}

}  // namespace mscred::cli
