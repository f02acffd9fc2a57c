// The public C++ interface, as it is. python/mscred makes it idiomatic.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "mscred/mscred.h"

namespace mscred {
namespace {

template <class Number>
using Numbers = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class Number>
std::vector<Number> vector_of(const Numbers<Number>& array) {
  return {array.data(), array.data() + array.size()};
}

/// A property that gives a vector as a NumPy array of `Number`, which keeps its owner alive.
template <class Number, class Owner, class Item>
auto array_of(std::vector<Item> Owner::* field) {
  static_assert(sizeof(Number) == sizeof(Item));
  return [field](Owner& owner) {
    return nb::ndarray<nb::numpy, Number>((owner.*field).data(), {(owner.*field).size()})
        .cast(nb::rv_policy::reference_internal, nb::find(owner));
  };
}

void bind_data(nb::module_& module) {
  nb::class_<Frame>(module, "Frame")
      .def(nb::init<>())
      .def("add_numbers",
           [](Frame& frame, std::string name, const Numbers<double>& values) {
             frame.columns.push_back({std::move(name), vector_of(values)});
           })
      .def("add_texts",
           [](Frame& frame, std::string name, std::vector<std::string> values) {
             frame.columns.push_back({std::move(name), std::move(values)});
           })
      .def("add_times",
           [](Frame& frame, std::string name, const Numbers<std::int64_t>& values, bool utc) {
             frame.columns.push_back({std::move(name), Frame::Times{vector_of(values), utc}});
           });
  nb::class_<Frames>(module, "Frames").def(nb::init<std::size_t, std::function<Frames::Next()>>());
  nb::class_<Files>(module, "Files").def(nb::init<std::vector<std::filesystem::path>>());
}

void bind_results(nb::module_& module) {
  nb::class_<Scores::Event>(module, "Event")
      .def_ro("start", &Scores::Event::start)
      .def_ro("end", &Scores::Event::end)
      .def_ro("peak_time", &Scores::Event::peak_time)
      .def_ro("peak_score", &Scores::Event::peak_score)
      .def_prop_ro("severity",
                   [](const Scores::Event& event) { return static_cast<int>(event.severity); })
      .def_prop_ro("kind", [](const Scores::Event& event) { return static_cast<int>(event.kind); })
      .def_ro("causes", &Scores::Event::causes)
      .def_ro("first_mover", &Scores::Event::first_mover)
      .def_ro("summary", &Scores::Event::summary)
      .def_ro("open", &Scores::Event::open);
  nb::class_<Scores::Cause>(module, "Cause")
      .def_ro("signal", &Scores::Cause::signal)
      .def_ro("observed", &Scores::Cause::observed)
      .def_ro("expected", &Scores::Cause::expected);
  nb::class_<Scores>(module, "Scores")
      .def_prop_ro("time_kind",
                   [](const Scores& scores) { return static_cast<int>(scores.time_kind); })
      .def_prop_ro("times", array_of<std::int64_t>(&Scores::times))
      .def_prop_ro("scores", array_of<float>(&Scores::scores))
      .def_prop_ro("alarms", array_of<bool>(&Scores::alarms))
      .def_prop_ro("statuses", array_of<std::uint8_t>(&Scores::statuses))
      .def_prop_ro("contributions", array_of<float>(&Scores::contributions))
      .def_prop_ro("readings", array_of<double>(&Scores::readings))
      .def_prop_ro("expected", array_of<double>(&Scores::expected))
      .def_prop_ro("low", array_of<double>(&Scores::low))
      .def_prop_ro("high", array_of<double>(&Scores::high))
      .def_prop_ro("rows_of_input", array_of<std::size_t>(&Scores::rows_of_input))
      .def_ro("threshold", &Scores::threshold)
      .def_ro("events", &Scores::events)
      .def_ro("notes", &Scores::notes)
      .def_ro("report", &Scores::report)
      .def_ro("evaluation", &Scores::evaluation);
  nb::class_<Predictions>(module, "Predictions")
      .def_prop_ro("classes", array_of<std::size_t>(&Predictions::classes))
      .def_prop_ro("probabilities", array_of<float>(&Predictions::probabilities))
      .def_prop_ro("novelties", array_of<float>(&Predictions::novelties))
      .def_prop_ro("verdicts", array_of<std::uint8_t>(&Predictions::verdicts))
      .def_ro("causes", &Predictions::causes)
      .def_ro("notes", &Predictions::notes)
      .def_ro("report", &Predictions::report)
      .def_ro("evaluation", &Predictions::evaluation);
}

template <class Trained>
nb::class_<Trained> bind_trained(nb::module_& module, const char* name) {
  return nb::class_<Trained>(module, name)
      .def("notes", &Trained::notes)
      .def("info", &Trained::info)
      .def("content", [](const Trained& trained) { return as_bytes(trained.bytes()); })
      .def("save", &Trained::save, nb::call_guard<nb::gil_scoped_release>());
}

void bind_detector(nb::module_& module) {
  nb::class_<Extras>(module, "Extras")
      .def(nb::init<>())
      .def_rw("contributions", &Extras::contributions)
      .def_rw("readings", &Extras::readings)
      .def_rw("expected", &Extras::expected)
      .def_rw("rows_of_input", &Extras::rows_of_input)
      .def_rw("report", &Extras::report)
      .def_rw("label_column", &Extras::label_column)
      .def_rw("label_ranges", &Extras::label_ranges)
      .def_rw("causes", &Extras::causes);
  bind_trained<Detector>(module, "Detector")
      .def_static(
          "fit",
          [](const Data& data, const Options& options, const std::optional<Data>& exclude) {
            return interruptibly(
                [&](StopFlag stop) { return Detector::fit(data, options, exclude, stop); });
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def("score",
           [](const Detector& detector, const Data& data, const Options& options,
              const Extras& extras) {
             return interruptibly(
                 [&](StopFlag stop) { return detector.score(data, options, extras, stop); });
           })
      .def("signals", &Detector::signals);
  nb::class_<Stream>(module, "Stream")
      .def("__init__",
           [](Stream* place, const Detector& detector, const Options& options,
              const nb::bytes& state) {
             new (place) Stream(detector, options, {state.c_str(), state.size()});
           })
      .def("push", &Stream::push, nb::call_guard<nb::gil_scoped_release>())
      .def("flush", &Stream::flush, nb::call_guard<nb::gil_scoped_release>())
      .def("events", &Stream::events, nb::call_guard<nb::gil_scoped_release>())
      .def("state", [](Stream& stream) { return as_bytes(stream.state()); });
}

void bind_classifier(nb::module_& module) {
  bind_trained<Classifier>(module, "Classifier")
      .def_static("fit",
                  [](const Data& data, const Options& options) {
                    return interruptibly(
                        [&](StopFlag stop) { return Classifier::fit(data, options, stop); });
                  })
      .def("predict",
           [](const Classifier& classifier, const Data& data, const Options& options) {
             return interruptibly(
                 [&](StopFlag stop) { return classifier.predict(data, options, stop); });
           })
      .def("classes", &Classifier::classes);
}

void bind_all(nb::module_& module) {
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  bind_data(module);
  bind_results(module);
  bind_detector(module);
  bind_classifier(module);
  if constexpr (MSCRED_OBJECTS != 0) bind_objects(module);
  module.def("load", load, nb::call_guard<nb::gil_scoped_release>());
  module.def("load_bytes",
             [](const nb::bytes& bytes) { return load_bytes({bytes.c_str(), bytes.size()}); });
  module.def("version", version);
  module.def("cpu_fallback", cpu_fallback);
}

}  // namespace
}  // namespace mscred

NB_MODULE(_native, module) {  // NOLINT
  mscred::bind_all(module);
}
