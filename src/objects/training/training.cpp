#include "objects/training/training.h"

#include <chrono>

#include "core/atomic_file.h"
#include "core/refuse.h"
#include "core/sha256.h"
#include "objects/files.h"
#include "objects/model_file.h"
#include "objects/network/start_weights.h"
#include "objects/training/objective.h"
#include "objects/training/report.h"

namespace mscred::objects {
namespace {

struct Split {
  std::vector<LabelledImage> training;
  std::vector<LabelledImage> validation;
};

bool shows_objects(const LabelledImage& image) {
  return !image.objects.empty();
}

Split split_images(const Dataset& dataset, const Settings& settings, const TrainingHooks& hooks) {
  constexpr size_t kMostHeldOut = 500;
  Split split{dataset.part(Part::train), dataset.part(Part::val)};
  if (!split.validation.empty() && std::ranges::none_of(split.validation, shows_objects))
    refuse(
        "the validation images, such as {}, have no labelled object. Their folder of labels must "
        "be named as theirs is.",
        shown(split.validation[0].path));
  if (split.validation.empty()) {
    // The same images for every seed, so that runs can be compared.
    Random(0).shuffle(split.training);
    const size_t count = std::min(
        kMostHeldOut,
        static_cast<size_t>(settings.holdout * static_cast<double>(split.training.size())));
    split.validation.assign(split.training.end() - static_cast<std::ptrdiff_t>(count),
                            split.training.end());
    split.training.resize(split.training.size() - count);
  }
  if (std::ranges::none_of(split.training, shows_objects))
    refuse("the training images have no labelled object.");
  if (std::ranges::none_of(split.validation, shows_objects)) {
    split.training.insert(split.training.end(), split.validation.begin(), split.validation.end());
    split.validation.clear();
    hooks.note("no object is held out, so the last epoch is kept, and its quality is unknown.");
  }
  return split;
}

void note_unlearnable(const Model& model, std::span<const LabelledImage> images,
                      const TrainingHooks& hooks) {
  std::vector<size_t> counts(model.classes.size());
  size_t tiny = 0;
  size_t all = 0;
  for (const LabelledImage& image : images) {
    const double scale = static_cast<double>(model.settings.size) /
                         static_cast<double>(std::max(image.width, image.height));
    for (const Object& object :
         image.objects_in(Box::sized(image.width, image.height).scaled(scale, scale))) {
      ++counts[object.label];
      ++all;
      if (std::min(object.box.width(), object.box.height()) <= 2) ++tiny;
    }
  }
  if (tiny == all)
    refuse(
        "at {} pixels, every object shrinks to 2 or less. Raise `size`, or cut the images into "
        "tiles.",
        model.settings.size);
  if (20 * tiny > all)
    hooks.note(
        fmt::format("{} of {} objects shrink to 2 pixels or less, and will not be learnt. Raise "
                    "`size`, or cut the images into tiles.",
                    tiny, all));
  std::vector<std::string> absent;
  for (size_t label = 0; label < counts.size(); ++label) {
    if (counts[label] == 0) absent.push_back(model.classes[label]);
  }
  if (!absent.empty())
    hooks.note(
        fmt::format("no training image shows {}, which will never be found.", name_list(absent)));
}

void choose_batch(Model& model, const MemoryLimits& limits, const TrainingHooks& hooks) {
  constexpr size_t kUsualBatch = 16;
  size_t& batch = model.settings.batch;
  const auto bytes = [&] { return Learner::bytes_needed(model.architecture(), batch); };
  if (batch == 0) {
    batch = kUsualBatch;
    while (batch > 1 && bytes() > limits.available_bytes / 2) batch /= 2;
    if (batch < kUsualBatch)
      hooks.note(fmt::format("to fit in memory, batches have {}.", counted(batch, "image")));
  }
  if (bytes() > limits.available_bytes) {
    refuse("training needs about {:.1f} GB, and {} has {:.1f}. Lower `batch`, `size` or `variant`.",
           static_cast<double>(bytes()) / 1e9, limits.owner,
           static_cast<double>(limits.available_bytes) / 1e9);
  }
}

std::string fingerprint_of(const TrainingJob& job, const Dataset& dataset) {
  std::string text = json_text({settings_json(job.settings), dataset.classes});
  for (const LabelledImage& image : dataset.images) {
    text += fmt::format("\n{} {} {}", image.path.filename().native(), file_size(image.path),
                        static_cast<int>(image.part));
    for (const auto& [label, box, confidence] : image.objects)
      text += fmt::format(" {} {} {} {} {}", label, box.left, box.top, box.right, box.bottom);
  }
  return sha256_of(text);
}

std::optional<Checkpoint> earlier_run(const TrainingJob& job, const std::string& fingerprint) {
  std::optional<Checkpoint> checkpoint;
  if (!job.model.empty() && exists(job.last_path())) checkpoint = Checkpoint::load(job.last_path());
  if (job.resume && !checkpoint)
    refuse("there is no unfinished run in {} to resume.", shown(job.last_path()));
  if (checkpoint && !job.resume)
    refuse("{} holds an unfinished run. Add `resume` to go on, or delete it.",
           shown(job.last_path()));
  if (checkpoint && checkpoint->fingerprint != fingerprint)
    refuse("{} is from a run with other settings or data. Give the same as then, or delete it.",
           shown(job.last_path()));
  return checkpoint;
}

/// The median of a sample's own, or 0. With one for each image, an empty sea would be stretched.
size_t common_white(std::span<const LabelledImage> images) {
  std::vector<size_t> whites;
  for (size_t i = 0; i < images.size(); i += ceil_div(images.size(), 200))
    whites.push_back(ImageReader(images[i].path).usual_white());
  std::erase(whites, 0);
  std::ranges::sort(whites);
  return whites.empty() ? 0 : whites[whites.size() / 2];
}

/// With the weights to start from. The batch may still be open.
Model untrained_model(const TrainingJob& job, const Dataset& dataset, const Split& split,
                      const TrainingHooks& hooks) {
  Model model{job.settings, dataset.classes, 0, 0, split.training.size(), split.validation.size()};
  auto sides = mapped(split.training, [](const LabelledImage& image) {
    return std::max(image.width, image.height);
  });
  std::ranges::sort(sides);
  model.image_side = sides[sides.size() / 2];
  // Training varies the scale by more than a half, so a slightly larger image is only shrunk.
  model.whole_side = std::max(model.image_side * 3 / 2, sides[sides.size() * 19 / 20]);
  if (model.settings.white == 0) model.settings.white = common_white(split.training);
  // A few images need many epochs to make a thousand steps.
  if (model.settings.epochs == 0)
    model.settings.epochs = std::max<size_t>(100, 1000 / ceil_div(sides.size(), 16));
  std::optional<StartWeights> start;
  if (!job.start.empty()) {
    const std::string bytes = file_bytes(job.start);
    // Only our own files have a checksum to check.
    if (!TensorFile::kind_of(bytes).empty())
      TensorFile::from_bytes(bytes, shown(job.start), kModelFormat);
    start.emplace(read_named_tensors(bytes, shown(job.start)), shown(job.start));
    if (job.variant_is_given && start->variant() != job.settings.variant)
      refuse("{} is of the variant {}. Leave out `variant`.", shown(job.start),
             kVariantNames.at(static_cast<size_t>(start->variant())));
    model.settings.variant = start->variant();
  }
  model.weights = model.architecture().initial_weights(Random(job.settings.seed));
  if (start && !start->copy_into(model.weights, model.architecture().layout()))
    hooks.note(
        fmt::format("{} knows another number of classes, so the layers for those start anew.",
                    shown(job.start)));
  return model;
}

void run_epochs(const TrainingJob& job, Engine& engine, DetectionObjective& objective,
                Checkpoint& checkpoint, const TrainingHooks& hooks) {
  using Clock = std::chrono::steady_clock;
  // Short epochs would take less time than their checkpoints.
  constexpr std::chrono::seconds kSaveInterval{30};
  const Settings& settings = checkpoint.last.settings;
  const TrainingPlan plan{.epochs = settings.epochs,
                          .learning_rate = settings.learning_rate,
                          .one_cycle = true,
                          .weight_decay = 5e-4,
                          .max_gradient_norm = 10,
                          .seed = settings.seed};
  Clock::time_point next_save;
  const auto save = [&] {
    if (job.model.empty()) return;
    checkpoint.save(job.last_path());
    write_whole_file(job.best_path(), model_file(checkpoint.best()).bytes());
    next_save = Clock::now() + kSaveInterval;
  };
  const auto on_progress = [&](const TrainingProgress& progress) {
    if (progress.epoch_finished && checkpoint.state.best_epoch() + 1 == progress.epoch)
      checkpoint.best_weights = checkpoint.last.weights;
    if (progress.epoch_finished && Clock::now() >= next_save) save();
    hooks.progress(progress, checkpoint.last);
  };
  try {
    run_training(engine, objective, plan, checkpoint.state, on_progress, hooks.stop);
  } catch (const Interrupted&) {
    if (job.model.empty()) throw;
    objective.download_average();
    save();
    throw Interrupted(
        fmt::format("interrupted. Add `resume` to go on from {}.", shown(job.last_path())));
  }
}

}  // namespace

Trained train(const TrainingJob& job, const TrainingHooks& hooks) {
  job.settings.validate();

  const Dataset dataset(read_yolo_layout(job.data));
  std::ranges::for_each(dataset.problems.notes(), hooks.note);
  const Split split = split_images(dataset, job.settings, hooks);
  const std::string fingerprint = fingerprint_of(job, dataset);
  std::optional<Checkpoint> resumed = earlier_run(job, fingerprint);
  Checkpoint checkpoint = resumed ? std::move(*resumed)
                                  : Checkpoint{.last = untrained_model(job, dataset, split, hooks),
                                               .fingerprint = fingerprint};
  Model& model = checkpoint.last;
  if (!job.resume) checkpoint.state.weights = checkpoint.best_weights = model.weights;
  note_unlearnable(model, split.training, hooks);

  const auto backend =
      hooks.open_device(kTrainingPasses * model.architecture().work() *
                        static_cast<double>(model.settings.epochs * split.training.size()));
  choose_batch(model, backend->memory_limits(), hooks);
  const Threads threads(job.threads);
  const size_t cache_bytes =
      std::min(backend->memory_limits().available_bytes / 4, size_t{8} << 30U);
  const Augmenter augmenter(split.training, model.settings, cache_bytes, threads, hooks.stop);
  // Else a damaged one would end the run after its first epoch.
  threads.for_each(split.validation.size(), [&](size_t index, size_t) {
    ImageReader image(split.validation[index].path, model.settings.white);
    Image line{image.width(), 1};
    for (size_t y = 0; y < image.height(); ++y) image.read_row(line.row(0));
  });
  Engine engine(backend);
  Finder finder(model, backend);
  DetectionObjective objective(engine, finder, {augmenter, split.validation}, checkpoint, threads);
  if (!job.resume && !job.start.empty()) objective.adapt_start();
  run_epochs(job, engine, objective, checkpoint, hooks);

  Trained trained{checkpoint.best(), model};
  finder.set_weights(trained.best.weights);
  if (!split.validation.empty())
    trained.evaluation = evaluate(finder, model.classes.size(), split.validation, {}, {});
  if (trained.evaluation &&
      std::ranges::all_of(trained.evaluation->classes,
                          [](const ClassResult& one) { return one.found == 0; }))
    hooks.note(
        "the model finds none of the held-out objects at the default confidence. Train for more "
        "`epochs`.");
  trained.report = training_report(trained.best, trained.evaluation, finder,
                                   trained.evaluation ? split.validation : split.training);
  return trained;
}

}  // namespace mscred::objects
