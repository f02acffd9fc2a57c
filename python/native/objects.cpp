// The detector of objects, for python/mscred/_objects.py.

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "api/option_reader.h"
#include "api/parts.h"
#include "bindings.h"
#include "core/atomic_file.h"
#include "core/lists.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "objects/inference/prediction.h"
#include "objects/model_file.h"
#include "objects/training/training.h"
#include "store/model_file.h"

namespace mscred {
namespace {

using std::filesystem::path;
using Notes = std::vector<std::string>;
using Pixels = nb::ndarray<const std::uint8_t, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>;
/// The image's number, the class's, the confidence and the four edges.
using BoxRow = std::tuple<size_t, size_t, double, double, double, double, double>;

objects::OpenDevice opener(const Device& device) {
  return [&](double work) { return device.open(work); };
}

struct ObjectSearch {
  explicit ObjectSearch(const Options& given) {
    OptionReader reader(given);
    reader.take("confidence", options.confidence);
    reader.take("iou", options.iou);
    reader.take("white", options.white);
    if (given.contains("tile_size")) reader.take("tile_size", options.tile.emplace());
    device = reader.take_device();
    reader.finish();
    options.validate();
  }

  objects::SearchOptions options;
  Device device;
};

std::tuple<objects::Model, std::string, Notes> fit_objects(const path& data,
                                                           const Options& options) {
  OptionReader reader(options);
  Json settings = objects::settings_json({});
  reader.take_each(settings);
  objects::TrainingJob job{data, objects::settings_from(settings), options.contains("variant")};
  std::string start;
  reader.take("start", start);

  const Device device = reader.take_device();
  reader.finish();
  job.start = start;
  job.threads = device.threads;
  Notes notes;
  objects::Trained trained = interruptibly([&](StopFlag stop) {
    return objects::train(
        job, {.open_device = opener(device),
              .note = [&](std::string note) { notes.push_back(std::move(note)); },
              .progress = [](const TrainingProgress& /*now*/, const objects::Model& /*model*/) {},
              .stop = StopRequest(*stop)});
  });
  return {std::move(trained.best), std::move(trained.report), notes};
}

void add_box_rows(size_t image, const std::vector<objects::Object>& found,
                  std::vector<BoxRow>& rows) {
  for (const auto& [label, box, confidence] : found)
    rows.emplace_back(image, label, confidence, box.left, box.top, box.right, box.bottom);
}

std::tuple<std::vector<std::string>, std::vector<BoxRow>, Notes> search_files(
    const objects::Model& model, const std::vector<path>& paths, const std::string& draw,
    const Options& options) {
  const ObjectSearch search(options);
  return interruptibly([&](StopFlag stop) {
    const objects::Prediction prediction(paths, draw, search.options);
    objects::Finder finder(model, prediction.images().size(), opener(search.device));
    std::vector<BoxRow> rows;
    for (size_t image = 0; image < prediction.images().size(); ++image)
      add_box_rows(image, prediction.run(image, finder, model.classes, StopRequest(*stop)), rows);
    return std::tuple(mapped(prediction.images(), &path::native), rows, finder.notes());
  });
}

std::tuple<std::vector<BoxRow>, Notes> search_arrays(const objects::Model& model,
                                                     const std::vector<Pixels>& arrays,
                                                     const Options& options) {
  const ObjectSearch search(options);
  return interruptibly([&](StopFlag stop) {
    objects::Finder finder(model, arrays.size(), opener(search.device));
    std::vector<BoxRow> rows;
    for (size_t image = 0; image < arrays.size(); ++image) {
      const Pixels& array = arrays[image];
      if (array.size() == 0) refuse("image {} has no pixels.", image);
      objects::ImageReader reader(objects::Image{
          array.shape(1), array.shape(0), {array.data(), array.data() + array.size()}});
      add_box_rows(image, finder.find(reader, search.options, StopRequest(*stop)), rows);
    }
    return std::tuple(rows, finder.notes());
  });
}

std::tuple<std::string, Notes> judge_objects(const objects::Model& model, const path& data,
                                             const std::string& part, const Options& options) {
  if (!part.empty() && !is_listed(objects::kPartNames, part))
    refuse("`part` must be train, val or test.");
  const ObjectSearch search(options);
  return interruptibly([&](StopFlag stop) {
    const objects::Judgement result =
        objects::judge(model, data, objects::part_named_in(part), search.options,
                       opener(search.device), StopRequest(*stop));
    Json json = result.evaluation.json(model.classes);
    json["part"] = result.part;
    return std::tuple(json_text(json), result.notes);
  });
}

/// As `load`, whose interface knows no objects.
std::variant<objects::Model, std::variant<Detector, Classifier>> load_any(const path& file) {
  std::string bytes = read_model_bytes(file);
  const std::string source = printable(path_name(file));
  if (auto model = objects::model_in(bytes, source)) return std::move(*model);
  return open_model(std::move(bytes), source);
}

}  // namespace

void bind_objects(nb::module_& module) {
  using objects::Model;
  nb::class_<Model>(module, "ObjectModel")
      .def_static("fit", fit_objects)
      .def_static("load_any", load_any, nb::call_guard<nb::gil_scoped_release>())
      .def_static("load_bytes",
                  [](const nb::bytes& bytes) {
                    return objects::model_from(TensorFile::from_bytes(
                        {bytes.c_str(), bytes.size()}, "in memory", objects::kModelFormat));
                  })
      .def("search_files", search_files)
      .def("search_arrays", search_arrays)
      .def("evaluate", judge_objects)
      .def("info", [](const Model& model) { return json_text(objects::model_json(model)); })
      .def("content",
           [](const Model& model) { return as_bytes(objects::model_file(model).bytes()); })
      .def("save", [](const Model& model, const path& file) {
        write_whole_file(file, objects::model_file(model).bytes());
      });
}

}  // namespace mscred
