#include "cli/objects.h"

#include <fmt/format.h>

#include <numeric>

#include "cli/add_command.h"
#include "cli/flags.h"
#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "cli/progress_bar.h"
#include "core/refuse.h"
#include "objects/files.h"
#include "objects/inference/prediction.h"
#include "objects/labels/yolo_writer.h"
#include "objects/model_file.h"
#include "objects/onnx_export.h"
#include "objects/training/training.h"
#include "store/csv_files.h"
#include "store/model_json.h"

namespace mscred::cli {
namespace {

namespace fs = std::filesystem;
using objects::shown;

struct ObjectsConvertCommand {
  std::vector<fs::path> labels;
  fs::path images;
  fs::path out;
  std::vector<std::string> classes;
};

struct ObjectsTrainCommand {
  objects::TrainingJob job;
  fs::path report;
  Device device;
};

struct ObjectsSearch {
  fs::path model;
  objects::SearchOptions options;
  Device device;
};

struct ObjectsEvaluateCommand {
  ObjectsSearch search;
  fs::path data;
  std::optional<objects::Part> part;
};

struct ObjectsPredictCommand {
  ObjectsSearch search;
  std::vector<fs::path> images;
  fs::path out;
  fs::path draw;
};

void add_white(CLI::App& app, size_t& white) {
  add_count(app, "--white", white,
            "The 16-bit value that is white; by default, as the training images have it");
}

void add_search(CLI::App& app, ObjectsSearch& search) {
  add_path(app, "MODEL", search.model, "A model that objects train wrote")->required();
  app.add_option("--iou", search.options.iou, "Of two boxes that overlap more, one goes")
      ->capture_default_str();
  add_count(app, "--tile-size", search.options.tile,
            "A tile's side in pixels, or 0 for none; by default, large images go both ways");
  add_white(app, search.options.white);
  add_device(app, search.device);
}

void add_flags(CLI::App& app, ObjectsConvertCommand& command) {
  app.add_option("LABELS", command.labels, "COCO, Pascal VOC, a CSV of corners, or the YOLO layout")
      ->required();
  add_path(app, "-o,--out", command.out, "The folder to make")->required();
  add_path(app, "--images", command.images, "Where the images are, if not near the labels");
  add_names(app, "--classes", command.classes, "Those to keep, in order; NAME=OLD+OLD merges");
}

void add_flags(CLI::App& app, ObjectsTrainCommand& command) {
  objects::TrainingJob& job = command.job;
  objects::Settings& settings = job.settings;
  add_path(app, "DIR", job.data, "A folder in the YOLO layout, or a data.yaml")->required();
  add_path(app, "-o,--out", job.model, "The model file to write")->required();
  add_path(app, "--report", command.report, "Where the report goes (default: MODEL.html)");
  add_path(app, "--start", job.start, "An earlier model, or YOLOv8 weights as ONNX or safetensors");
  app.add_flag("--resume", job.resume, "Go on from MODEL.last");
  add_white(app, settings.white);
  for (CLI::Option* option :
       {add_choice(app, "--variant", settings.variant, objects::kVariantNames,
                   "The network, from the fastest to the largest")
            ->each([&job](const std::string& /*name*/) { job.variant_is_given = true; }),
        add_count(app, "--size", settings.size, "The side to which images are scaled"),
        add_count(app, "--epochs", settings.epochs, "0 for 100, or more if there are few images"),
        add_count(app, "--batch", settings.batch, "0 for 16 images, or fewer if memory is short"),
        app.add_option("--learning-rate", settings.learning_rate, "AdamW's highest rate"),
        app.add_option("--holdout", settings.holdout,
                       "The share that is held out if there is no validation part"),
        add_choice(app, "--flips", settings.flips, objects::kFlipNames,
                   "How images may be mirrored"),
        add_count(app, "--seed", settings.seed, "The same seed gives the same model")}) {
    option->group("Model")->capture_default_str();
  }
  add_device(app, command.device);
}

void add_flags(CLI::App& app, ObjectsEvaluateCommand& command) {
  add_search(app, command.search);
  add_path(app, "DIR", command.data, "A folder in the YOLO layout, or a data.yaml")->required();
  app.add_option_function<std::string>(
         "--part",
         [&command](const std::string& name) { command.part = objects::part_named_in(name); },
         "By default val, or else test, or else all")
      ->check(CLI::IsMember(
          std::vector<std::string>(objects::kPartNames.begin(), objects::kPartNames.end())));
}

void add_flags(CLI::App& app, ObjectsPredictCommand& command) {
  add_search(app, command.search);
  app.add_option("IMAGE", command.images, "JPEG, PNG or TIFF files, or folders of them")
      ->required();
  add_path(app, "-o,--out", command.out, "Write the boxes as CSV");
  add_path(app, "--draw", command.draw, "Write the images with their boxes into this folder");
  app.add_option("--confidence", command.search.options.confidence, "The least that a box needs")
      ->capture_default_str();
}

Json problems_json(const objects::Problems& problems) {
  Json json;
  for (size_t kind = 0; kind < problems.places.size(); ++kind)
    json[objects::kProblemKinds.at(kind).key] = problems.places.at(kind);
  return json;
}

/// Adds the counts to `json`, and returns them as a table.
std::string count_classes(const std::vector<std::string>& names, const std::vector<size_t>& counts,
                          Json& json) {
  std::vector<std::vector<std::string>> rows{{"Class", "Boxes"}};
  json["boxes"] = std::accumulate(counts.begin(), counts.end(), size_t{0});
  json["classes"] = Json::object();
  for (size_t label = 0; label < names.size(); ++label) {
    rows.push_back({printable(names[label]), std::to_string(counts[label])});
    json["classes"][names[label]] = counts[label];
  }
  return columns(rows);
}

Exit run(const ObjectsConvertCommand& command, const Console& console) {
  objects::require_free_folder(command.out);
  objects::Dataset dataset(objects::read_annotations(command.labels, command.images));
  std::vector<std::string> notes = dataset.problems.notes();
  if (const size_t dropped = command.classes.empty() ? 0 : dataset.choose_classes(command.classes);
      dropped > 0)
    add_note(notes, "dropped {} of other classes.", counted(dropped, "object"));
  console.announce(notes);
  objects::write_yolo_layout(dataset, command.out);
  Json json{{"out", command.out.native()},
            {"images", dataset.images.size()},
            {"validation_images", dataset.part(objects::Part::val).size()}};
  const std::string table = count_classes(dataset.classes, dataset.object_counts(), json);
  json["problems"] = problems_json(dataset.problems);
  json["warnings"] = notes;
  console.result(json, fmt::format("Wrote {}: {}.\n{}", shown(command.out),
                                   counted(dataset.images.size(), "image"), table));
  return Exit::done;
}

objects::OpenDevice opener(const Device& device, const Console& console) {
  return [&](double work) { return device.open(work, console.notes()); };
}

void show_epoch(ProgressBar& bar, const TrainingProgress& now, const objects::Model& model) {
  std::string state = fmt::format("epoch {}/{}  loss {:.3f}", now.epoch, now.epochs, now.loss);
  bar.show(now.steps_done, now.steps, state);
  if (!now.epoch_finished) return;
  if (model.validation_images > 0)
    state += fmt::format("  mAP50 {:.3f}  mAP50-95 {:.3f}", model.history.back().map50,
                         model.history.back().map50_95);
  bar.keep(now.steps_done < now.steps ? state + "  " + bar.time_left() : state);
}

Exit run(const ObjectsTrainCommand& command, const Console& console) {
  objects::TrainingJob job = command.job;
  job.threads = command.device.threads;
  const fs::path report =
      command.report.empty() ? fs::path(job.model.native() + ".html") : command.report;
  check_outputs({job.model, job.last_path(), job.best_path(), report}, {});
  std::vector<std::string> notes;
  ProgressBar bar(console);
  const objects::Trained trained = objects::train(
      job,
      {.open_device = opener(command.device, console),
       .note =
           [&](std::string note) { console.announce({&notes.emplace_back(std::move(note)), 1}); },
       .progress = std::bind_front(show_epoch, std::ref(bar)),
       .stop = catch_interrupts()});
  write_whole_file(job.model, objects::model_file(trained.best).bytes());
  write_whole_file(job.last_path(), objects::model_file(trained.last).bytes());
  fs::remove(job.best_path());
  write_whole_file(report, trained.report);

  Json json = objects::model_json(trained.best);
  json["model"] = job.model.native();
  json["report"] = report.native();
  json["validation"] = trained.evaluation ? trained.evaluation->json(trained.best.classes) : Json();
  json["warnings"] = notes;
  console.result(
      json, fmt::format("Wrote {}, from epoch {} of {}, and the report {}.\n{}", shown(job.model),
                        trained.best.epoch, trained.last.epoch, shown(report),
                        trained.evaluation ? trained.evaluation->headline() + '\n' : ""));
  return Exit::done;
}

Exit run(const ObjectsEvaluateCommand& command, const Console& console) {
  command.search.options.validate();
  const objects::Model model = objects::load_model(command.search.model);
  auto [result, part, notes] =
      objects::judge(model, command.data, command.part, command.search.options,
                     opener(command.search.device, console), {});
  console.announce(notes);
  Json json = result.json(model.classes);
  json["part"] = part;
  json["warnings"] = notes;
  console.result(json, fmt::format("Part: {}. {}\n{}", part, result.headline(),
                                   columns(result.table(model.classes))));
  return Exit::done;
}

Exit run(const ObjectsPredictCommand& command, const Console& console) {
  const objects::Model model = objects::load_model(command.search.model);
  const objects::Prediction prediction(command.images, command.draw, command.search.options);
  std::vector<fs::path> inputs = prediction.images();
  inputs.push_back(command.search.model);
  check_outputs({command.out}, inputs);
  const size_t images = prediction.images().size();
  objects::Finder finder(model, images, opener(command.search.device, console));
  const StopRequest stop = catch_interrupts();
  std::optional<AtomicFile> csv;
  if (!command.out.empty())
    csv.emplace(command.out).write("image,class,confidence,left,top,right,bottom\n");
  std::vector<size_t> counts(model.classes.size());
  ProgressBar bar(console);
  for (size_t image = 0; image < images; ++image) {
    const std::string name = csv_field(prediction.images()[image].native());
    for (const auto& [label, box, confidence] :
         prediction.run(image, finder, model.classes, stop)) {
      ++counts[label];
      if (csv)
        csv->write(fmt::format("{},{},{:.6g},{:.2f},{:.2f},{:.2f},{:.2f}\n", name,
                               csv_field(model.classes[label]), confidence, box.left, box.top,
                               box.right, box.bottom));
    }
    bar.show(image + 1, images, "images");
  }
  if (csv) csv->commit();
  Json json{{"images", images}};
  const std::string table = count_classes(model.classes, counts, json);
  std::vector<std::string> notes = finder.notes();
  console.announce(notes);
  json["warnings"] = notes;
  console.result(json, fmt::format("Searched {}.\n{}", counted(images, "image"), table));
  return Exit::done;
}

}  // namespace

void add_objects_commands(CLI::App& program, Exit& exit) {
  CLI::App& app =
      *program.add_subcommand("objects", "Find objects in images")->require_subcommand(1);
  add_command<ObjectsConvertCommand>(app, "convert", "Check labels, and write the YOLO layout",
                                     exit);
  add_command<ObjectsTrainCommand>(app, "train", "Learn from labelled images", exit);
  add_command<ObjectsEvaluateCommand>(app, "evaluate", "Judge a model against labels", exit);
  add_command<ObjectsPredictCommand>(app, "predict", "Put boxes around objects", exit);
}

bool show_object_detector(const std::string& bytes, const std::string& source,
                          const Console& console) {
  const std::optional model = objects::model_in(bytes, source);
  if (!model) return false;
  const objects::Model& loaded = *model;
  const Json json = objects::model_json(loaded);
  std::string flags;
  for (const auto& [key, value] : json["settings"].items()) flags += as_flag(key, value) + ' ';
  const objects::Epoch kept =
      loaded.epoch > 0 ? loaded.history[loaded.epoch - 1] : objects::Epoch();
  console.result(json, columns({{"Detector", "YOLOv8, for objects in images"},
                                {"Classes", name_list(loaded.classes)},
                                {"Trained on", fmt::format("{} of about {} pixels, to epoch {}",
                                                           counted(loaded.training_images, "image"),
                                                           loaded.image_side, loaded.epoch)},
                                {"Held out", loaded.validation_images == 0
                                                 ? "nothing"
                                                 : fmt::format("mAP50 {:.3f}, mAP50-95 {:.3f}",
                                                               kept.map50, kept.map50_95)},
                                {"Settings", flags}}));
  return true;
}

std::optional<OnnxGraph> object_detector_graph(const std::string& bytes,
                                               const std::string& source) {
  const std::optional model = objects::model_in(bytes, source);
  return model ? std::optional(objects::onnx_graph(*model)) : std::nullopt;
}

}  // namespace mscred::cli
