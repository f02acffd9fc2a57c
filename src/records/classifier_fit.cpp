#include "records/classifier_fit.h"

#include <cmath>
#include <map>

#include "core/moments.h"
#include "core/sha256.h"
#include "core/text.h"
#include "core/version.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/table/column_roles.h"
#include "models/autoencoder_objective.h"
#include "models/classifier_objective.h"
#include "records/confusion.h"
#include "records/features.h"

namespace mscred {
namespace {

constexpr size_t kFewestNormalRecords = 20;
constexpr size_t kMostEncodedValues = 1'000'000'000;
constexpr size_t kUsualEpochs = 10;
constexpr size_t kFewestSteps = 1500;
constexpr double kFocalGamma = 2;
// Against an attack, at which a record may still be called one.
constexpr double kLongestOdds = 20;

// How training spoils its records, so that both networks cope with attacks that they never saw.

constexpr double kBorrowedShare = 0.05;
constexpr double kMaskedShare = 0.2;

void borrow_features(const Features& features, const float* from, float* to, Random& random) {
  const size_t numbers = features.numeric.size();
  for (size_t feature = 0; feature < features.count(); ++feature) {
    const size_t width = feature < numbers ? 1 : features.categorical[feature - numbers].inputs();
    if (random.uniform(0, 1) < kBorrowedShare) std::copy_n(from, width, to);
    from += width;
    to += width;
  }
}

/// Half of the attacks to fit borrow a few features from a normal record, since a new variant
/// need not have every mark of the old. The arguments must outlive the result.
Corruption disguising(const ClassifierTask& task, const Features& features, std::int32_t normal) {
  std::vector<size_t> normals;
  std::vector<size_t> attacks;
  for (const std::int32_t row : task.to_fit) {
    const auto index = static_cast<size_t>(row);
    (task.labels[index] == normal ? normals : attacks).push_back(index * features.inputs());
  }
  return [&task, &features, normals, attacks](Random& random) {
    std::vector<float> rows(task.rows.begin(), task.rows.end());
    for (const size_t start : attacks) {
      if (random.below(2) == 0)
        borrow_features(features, &rows[normals[random.below(normals.size())]], &rows[start],
                        random);
    }
    return rows;
  };
}

/// Zeroes a fifth of the first `count` values. An autoencoder then has to learn how features go
/// together, and cannot merely copy them, as it would those of an attack.
Corruption masking(std::span<const float> rows, size_t count) {
  return [rows, count](Random& random) {
    std::vector<float> masked(rows.begin(), rows.end());
    for (float& value : std::span(masked).first(count)) {
      if (value != 0 && random.uniform(0, 1) < kMaskedShare) value = 0;
    }
    return masked;
  };
}

void find_classes(const TextColumn& labels, const RecordTable& records,
                  ClassifierModel& classifier) {
  std::vector<std::string>& classes = classifier.classes = labels.words;
  std::ranges::sort(classes);
  const std::string column = fmt::format("{}: column {}", records.source, quote(labels.name));
  for (size_t row = 0; classes[0].empty(); ++row) {
    if (labels.at(row).empty())
      refuse("{} is empty on line {}. Give each record its class.", column, records.lines[row]);
  }
  if (classifier.settings.label.empty()) classifier.settings.normal = classes[0];
  if (classifier.detects_novelty_only() && !classifier.has_autoencoder()) {
    refuse("{} has only one class, {}. For a novelty detector, name it with `normal`.", column,
           quote(classes[0]));
  }
  const size_t most = std::clamp<size_t>(records.rows() / 2, 20, ClassifierModel::kMostClasses);
  if (classes.size() > most) {
    refuse(
        "{} has {} different values, and the limit for {} is {} classes. Is it the label, and not "
        "continuous?",
        column, fmt::group_digits(classes.size()), counted(records.rows(), "record"),
        fmt::group_digits(most));
  }
  if (classifier.has_autoencoder() && !classifier.class_named(classifier.settings.normal)) {
    refuse("{} has no class {} for `normal`. It has {}.", column, quote(classifier.settings.normal),
           name_list(classes));
  }
}

/// Each class gives its share to the held-out records, rounded down, so that rare ones are learnt.
void split_by_class(ClassifierTask& task, const ClassifierModel& classifier) {
  std::vector<std::vector<std::int32_t>> by_class(classifier.classes.size());
  for (size_t row = 0; row < task.labels.size(); ++row)
    by_class[static_cast<size_t>(task.labels[row])].push_back(static_cast<std::int32_t>(row));
  Random random(classifier.settings.seed);
  for (std::vector<std::int32_t>& rows : by_class) {
    random.shuffle(rows);
    const auto share =
        static_cast<std::ptrdiff_t>(classifier.settings.holdout * static_cast<double>(rows.size()));
    const auto middle = rows.begin() + std::max<std::ptrdiff_t>(share, rows.size() >= 5 ? 1 : 0);
    task.held_out.insert(task.held_out.end(), rows.begin(), middle);
    task.to_fit.insert(task.to_fit.end(), middle, rows.end());
  }
}

/// Their mean over the records is 1.
std::vector<float> class_weights_for(const ClassifierRecord& record, ClassWeights kind) {
  const double power = -0.5 * static_cast<double>(kind);
  double total = 0;
  for (const size_t rows : record.class_rows)
    total += std::pow(static_cast<double>(rows), power + 1);
  return mapped(record.class_rows, [&](size_t rows) {
    return static_cast<float>(std::pow(static_cast<double>(rows), power) *
                              static_cast<double>(record.rows) / total);
  });
}

std::vector<float> rows_among(std::span<const float> all, size_t inputs,
                              std::span<const std::int32_t> chosen) {
  std::vector<float> rows;
  rows.reserve(chosen.size() * inputs);
  for (const std::int32_t row : chosen)
    std::ranges::copy(all.subspan(static_cast<size_t>(row) * inputs, inputs),
                      std::back_inserter(rows));
  return rows;
}

class ClassifierFitter {
 public:
  ClassifierFitter(ClassifierModel& classifier, const ClassifierTask& task,
                   std::shared_ptr<const Backend> backend, const ClassifierProgress& progress,
                   StopRequest stop)
      : classifier_(classifier),
        settings_(classifier.settings),
        task_(task),
        inputs_(classifier.features.inputs()),
        backend_(std::move(backend)),
        progress_(progress),
        stop_(stop) {}

  void fit_network() {
    Engine engine(backend_);
    ClassifierObjective objective(engine, classifier_.network(), task_);
    TrainingState state{.weights =
                            objective.parameters().layout.initial_weights(Random(settings_.seed))};
    silence_unused_inputs(state.weights);
    const TrainingPlan plan{
        .epochs = settings_.epochs > 0 ? settings_.epochs : enough_epochs(objective),
        .learning_rate = settings_.learning_rate,
        .one_cycle = settings_.schedule == Schedule::one_cycle,
        .weight_decay = settings_.weight_decay,
        .max_gradient_norm = 1,
        .seed = settings_.seed};
    run_training(
        engine, objective, plan, state, [&](const auto& now) { progress_("classifier", now); },
        stop_);
    ClassifierRecord& record = classifier_.record;
    record.training_losses = state.training_losses;
    record.held_out_losses = state.held_out_losses;
    // The lowest loss guards against overfitting, but a few records of a rare class can put it in
    // an early epoch that is worse in every other way.
    classifier_.weights = state.best_weights;
    const double at_lowest_loss = judge_held_out().macro_f1;
    classifier_.weights = state.weights;
    record.best_epoch = plan.epochs;
    if (judge_held_out().macro_f1 < at_lowest_loss) {
      classifier_.weights = state.best_weights;
      record.best_epoch = state.best_epoch() + 1;
    }
    const std::vector<float> logits =
        nn::TrainedNetwork(engine, classifier_.network().graph(), classifier_.weights)
            .apply(rows_among(task_.rows, inputs_, task_.held_out));
    const auto labels = mapped(
        task_.held_out, [&](std::int32_t row) { return task_.labels[static_cast<size_t>(row)]; });
    classifier_.calibration = Calibration::fit(logits, labels, task_.class_weights);
    if (const auto normal = classifier_.class_named(settings_.normal))
      lean_towards_attacks(logits, labels, *normal);
    const Confusion confusion = judge_held_out();
    record.held_out_accuracy = confusion.accuracy;
    record.held_out_macro_f1 = confusion.macro_f1;
  }

  void fit_autoencoder(std::int32_t normal) {
    const auto is_normal = [&](std::int32_t row) {
      return task_.labels[static_cast<size_t>(row)] == normal;
    };
    std::vector<std::int32_t> chosen;
    std::ranges::copy_if(task_.to_fit, std::back_inserter(chosen), is_normal);
    const size_t fit_rows = chosen.size();
    std::ranges::copy_if(task_.held_out, std::back_inserter(chosen), is_normal);
    const std::vector<float> rows = rows_among(task_.rows, inputs_, chosen);
    Engine engine(backend_);
    AutoencoderObjective objective(engine, classifier_.autoencoder_shape(), rows, {fit_rows, 256},
                                   masking(rows, fit_rows * inputs_));
    TrainingState state{.weights =
                            objective.parameters().layout.initial_weights(Random(settings_.seed))};
    const TrainingPlan plan{.epochs = enough_epochs(objective),
                            .learning_rate = 5e-3,
                            .one_cycle = true,
                            .max_gradient_norm = 1,
                            .seed = settings_.seed};
    run_training(
        engine, objective, plan, state, [&](const auto& now) { progress_("autoencoder", now); },
        stop_);
    classifier_.autoencoder = state.best_weights;

    std::vector<float> errors;
    for (const Judgement& one : ClassifierRunner(classifier_, backend_)
                                    .judge_inputs(std::span(rows).subspan(fit_rows * inputs_)))
      errors.push_back(one.novelty.value_or(0));
    std::ranges::sort(errors, std::greater());
    const auto above =
        static_cast<size_t>(settings_.suspect_share * static_cast<double>(errors.size()));
    // The margin keeps a common record from lying on the threshold, where rounding would decide.
    classifier_.threshold = std::max(1.001 * errors[above], 1e-6);
  }

 private:
  Confusion judge_held_out() const {
    TextColumn labels{settings_.label, classifier_.classes};
    for (const std::int32_t row : task_.held_out)
      labels.codes.push_back(static_cast<std::uint32_t>(task_.labels[static_cast<size_t>(row)]));
    return Confusion::of(classifier_, labels,
                         ClassifierRunner(classifier_, backend_)
                             .judge_inputs(rows_among(task_.rows, inputs_, task_.held_out)));
  }

  /// A new variant of an attack is often only nearly classed as one. So a doubtful record is called
  /// an attack, as long as few normal ones are. The probabilities stay as they are.
  void lean_towards_attacks(std::span<const float> logits, std::span<const std::int32_t> labels,
                            size_t normal) {
    const size_t classes = classifier_.classes.size();
    std::vector<double> margins;
    for (size_t row = 0; row < labels.size(); ++row) {
      if (std::cmp_not_equal(labels[row], normal)) continue;
      const auto own = logits.subspan(row * classes, classes);
      float rival = std::numeric_limits<float>::lowest();
      for (size_t i = 0; i < classes; ++i) rival = i == normal ? rival : std::max(rival, own[i]);
      margins.push_back(own[normal] - rival);
    }
    const double lead =
        std::clamp(quantile(margins, settings_.suspect_share), 0.0, std::log(kLongestOdds));
    const std::span biases = std::span(classifier_.weights).last(classifier_.classes.size());
    biases[normal] -= static_cast<float>(lead);
    classifier_.calibration.shifts[normal] += classifier_.calibration.sharpness * lead;
  }

  static size_t enough_epochs(const Objective& objective) {
    return std::max(kUsualEpochs, ceil_div(kFewestSteps, objective.steps_per_epoch()));
  }

  /// An input that training never sees, such as that of new categories, would keep random weights.
  void silence_unused_inputs(std::span<float> weights) const {
    std::vector<bool> used(inputs_);
    for (const std::int32_t row : task_.to_fit) {
      for (size_t i = 0; i < inputs_; ++i)
        used[i] = used[i] || task_.rows[static_cast<size_t>(row) * inputs_ + i] != 0;
    }
    const size_t width = settings_.hidden[0];
    const std::vector<Ramp> ramps = classifier_.features.ramps();
    for (size_t i = 0; i < std::max(inputs_, ramps.size()); ++i) {
      if (!used[ramps.empty() ? i : ramps[i].column])
        std::ranges::fill(weights.subspan(i * width, width), 0);
    }
  }

  ClassifierModel& classifier_;
  const ClassifierSettings& settings_;
  const ClassifierTask& task_;
  size_t inputs_;
  std::shared_ptr<const Backend> backend_;
  const ClassifierProgress& progress_;
  StopRequest stop_;
};

void check_normal_records(const ClassifierModel& classifier, RecordTable& records, size_t normal) {
  const size_t count = classifier.record.class_rows[normal];
  if (count < kFewestNormalRecords) {
    refuse("{} has {} of the class {}, and `normal` needs {}.", records.source,
           counted(count, "record"), quote(classifier.settings.normal), kFewestNormalRecords);
  }
  if (static_cast<double>(count) * classifier.settings.holdout *
          classifier.settings.suspect_share >=
      1)
    return;
  add_note(records.notes, "with only {}, the threshold of novelty is rough.",
           counted(count, "normal record"));
}

void note_giveaways(RecordTable& records, std::span<const std::int32_t> classes) {
  for (const TextColumn& column : records.texts) {
    std::vector<std::int32_t> class_of(column.words.size());
    for (size_t row = 0; row < classes.size(); ++row) class_of[column.codes[row]] = classes[row];
    if (!std::ranges::equal(column.codes, classes, {}, [&](size_t code) { return class_of[code]; }))
      continue;
    add_note(records.notes, "{} alone tells the class. If it is another label, `ignore` it.",
             quote(column.name));
  }
}

void note_twin_classes(RecordTable& records, std::span<const std::string> classes) {
  std::map<std::string, std::string> spellings;
  for (const std::string& name : classes) {
    const auto [first, is_new] = spellings.emplace(lower_case(name), name);
    if (!is_new)
      add_note(records.notes, "{} and {} count as two classes.", quote(first->second), quote(name));
  }
}

/// Where `label` was forgotten, the attacks would be learnt as normal.
void drop_unnamed_labels(RecordTable& records) {
  const auto drop = [&](const std::string& name, bool varies) {
    if (!names_label(name) && !is_one_of(name, "|attack_cat|attack_type|")) return false;
    if (varies) {
      refuse(
          "{} has a column {}, which looks like a label. Name it with `label`, or `ignore` it if "
          "all records are normal.",
          records.source, quote(name));
    }
    add_note(records.notes, "left out {}, which looks like a label.", quote(name));
    return true;
  };
  std::erase_if(records.texts,
                [&](const TextColumn& one) { return drop(one.name, one.words.size() > 1); });
  std::erase_if(records.numbers, [&](const NumberColumn& one) {
    return drop(one.name, std::ranges::count(one.values, one.values[0]) < std::ssize(one.values));
  });
}

/// Removes them from the records. Without a column of labels, all are normal.
TextColumn take_labels(RecordTable& records, ClassifierModel& classifier) {
  const ClassifierSettings& settings = classifier.settings;
  if (settings.label.empty()) {
    drop_unnamed_labels(records);
    return {"",
            {settings.normal.empty() ? "normal" : settings.normal},
            std::vector<std::uint32_t>(records.rows())};
  }
  TextColumn labels = std::move(records.texts.back());
  records.texts.pop_back();
  classifier.label_place = place_in(classifier.columns, labels.name);
  std::erase(classifier.columns, labels.name);
  return labels;
}

void check_size(const ClassifierModel& classifier) {
  const size_t inputs = classifier.features.inputs();
  if (classifier.record.rows * inputs > kMostEncodedValues) {
    refuse(
        "{} with {} each are over the limit of {}. Use fewer, or `ignore` columns with many "
        "categories.",
        counted(classifier.record.rows, "record"), counted(inputs, "input"),
        counted(kMostEncodedValues, "value"));
  }
  if (inputs > classifier.most_inputs()) {
    refuse("the numbers and categories make {}, and the limit is {}. `ignore` some columns.",
           counted(inputs, "input"), fmt::group_digits(classifier.most_inputs()));
  }
}

}  // namespace

double training_work(const RecordTable& records, const ClassifierSettings& settings) {
  size_t inputs = records.numbers.size() + records.texts.size();
  size_t weights = 0;
  for (const size_t width : settings.hidden) weights += std::exchange(inputs, width) * width;
  const size_t epochs = settings.epochs > 0 ? settings.epochs : kUsualEpochs;
  return kTrainingPasses * 2 * static_cast<double>(weights) *
         static_cast<double>(records.rows() * epochs);
}

ClassifierModel fit_classifier(RecordTable& records, const ClassifierSettings& settings,
                               const std::shared_ptr<const Backend>& backend,
                               const ClassifierProgress& progress, StopRequest stop) {
  settings.validate();
  ClassifierModel classifier{.settings = settings, .columns = records.header};
  const TextColumn labels = take_labels(records, classifier);
  find_classes(labels, records, classifier);
  ClassifierRecord& record =
      classifier.record = {.program_version = std::string(program_version()),
                           .backend = backend->name(),
                           .rows = records.rows(),
                           .class_rows = std::vector<size_t>(classifier.classes.size())};
  const std::optional<size_t> normal = classifier.class_named(classifier.settings.normal);
  std::vector<std::int32_t> classes(records.rows());
  std::vector<bool> is_normal(records.rows());
  for (size_t row = 0; row < records.rows(); ++row) {
    const size_t index = classifier.class_named(labels.at(row)).value_or(0);
    classes[row] = static_cast<std::int32_t>(index);
    is_normal[row] = !normal || index == normal;
    ++record.class_rows[index];
  }
  if (normal) check_normal_records(classifier, records, *normal);

  Features& features = classifier.features = Features::fit(records, is_normal);
  check_size(classifier);
  if (!classifier.detects_novelty_only()) note_giveaways(records, classes);
  note_twin_classes(records, classifier.classes);
  const std::vector<float> rows = features.encode(records, 0, records.rows());
  records.numbers.clear();
  record.data_hash = sha256_of(sha256_of(rows) + sha256_of(classes));
  ClassifierTask task{.rows = rows,
                      .labels = classes,
                      .class_weights = class_weights_for(record, settings.class_weights),
                      .gamma = settings.loss == Loss::focal ? kFocalGamma : 0,
                      .batch = std::min(settings.batch, records.rows()),
                      .attack = settings.adversarial,
                      .reach = features.reach(settings.epsilon)};
  split_by_class(task, classifier);
  if (task.held_out.empty())
    refuse("{} has too few records: no class of {} has five.", records.source,
           quote(settings.label));

  record.held_out_rows = task.held_out.size();
  ClassifierFitter fitter(classifier, task, backend, progress, stop);
  if (classifier.detects_novelty_only()) {
    classifier.weights.resize(classifier.network().parameter_layout().size());
  } else {
    features.fit_bins(
        rows,
        mapped(classes,
               [&](std::int32_t one) { return task.class_weights[static_cast<size_t>(one)]; }),
        settings.bins);
    if (normal) task.corruption = disguising(task, features, static_cast<std::int32_t>(*normal));
    fitter.fit_network();
  }
  if (normal) fitter.fit_autoencoder(static_cast<std::int32_t>(*normal));
  return classifier;
}

}  // namespace mscred
