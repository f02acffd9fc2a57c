#include <fmt/format.h>

#include <numeric>

#include "core/lists.h"
#include "export/onnx_export.h"
#include "records/classifier_runner.h"

namespace mscred {
namespace {

using Value = OnnxGraph::Value;
using Type = OnnxGraph::Type;

Value encode_numbers(OnnxGraph& graph, const std::vector<NumericFeature>& features) {
  const auto logarithmic =
      mapped(features, [](const auto& one) { return one.logarithmic ? 1.0F : 0.0F; });
  const std::vector<double> offsets = mapped(features, &NumericFeature::offset);
  const std::vector<double> scales = mapped(features, &NumericFeature::scale);
  const Value raw = graph.input({"numbers", Type::float64, {features.size()}});
  const Value sizes = graph.add("Add", {graph.add("Abs", {raw}), graph.doubles(std::array{1.0})});
  const Value logs = graph.add("Mul", {graph.add("Sign", {raw}), graph.add("Log", {sizes})});
  const Value values =
      graph.add("Where", {graph.cast(graph.floats(logarithmic), Type::boolean), logs, raw});
  const Value moved = graph.add("Sub", {values, graph.doubles(offsets)});
  const Value scaled = graph.cast(graph.add("Div", {moved, graph.doubles(scales)}), Type::float32);
  return graph.add("Where", {graph.add("IsNaN", {graph.cast(raw, Type::float32)}), graph.scalar(0),
                             graph.clip(scaled, Features::kClip)});
}

Value encode_record(OnnxGraph& graph, const Features& features) {
  std::vector<Value> parts;
  if (!features.numeric.empty()) parts.push_back(encode_numbers(graph, features.numeric));
  if (features.categorical.empty()) return parts[0];
  const Value words = graph.input({"categories", Type::string, {features.categorical.size()}});
  for (size_t column = 0; column < features.categorical.size(); ++column) {
    const CategoricalFeature& feature = features.categorical[column];
    OnnxGraph::Sizes places(feature.inputs());
    std::iota(places.begin(), places.end(), 0);
    const Value place =
        graph.look_up(graph.gather(words, graph.indices({column}), 1), feature.categories);
    parts.push_back(graph.cast(graph.add("Equal", {place, graph.indices(places)}), Type::float32));
  }
  return graph.join(parts);
}

Value choose_verdict(OnnxGraph& graph, const Value& attack, const Value& novel,
                     const Value& confident) {
  // The three answers are the bits of a place in a table.
  OnnxGraph::Words verdicts(8);
  for (size_t bits = 0; bits < verdicts.size(); ++bits)
    verdicts[bits] = name_of(verdict_for((bits & 4U) != 0, (bits & 2U) != 0, (bits & 1U) != 0));
  Value place = graph.cast(attack, Type::int64);
  for (const Value& bit : {novel, confident})
    place = graph.add("Add", {graph.add("Add", {place, place}), graph.cast(bit, Type::int64)});
  return graph.gather(graph.strings(verdicts), place, 0);
}

Value calibrate(OnnxGraph& graph, const Calibration& calibration, const Value& logits) {
  Value scaled = graph.add("Mul", {logits, graph.scalar(calibration.sharpness)});
  if (!calibration.shifts.empty())
    scaled =
        graph.add("Add", {scaled, graph.cast(graph.doubles(calibration.shifts), Type::float32)});
  return graph.add("Softmax", {scaled});
}

Value measure_novelty(OnnxGraph& graph, const ClassifierModel& classifier, const Value& inputs) {
  const Value rebuilt = classifier.autoencoder_shape()
                            .network()
                            .graph()
                            .to_onnx(graph, "autoencoder.", classifier.autoencoder, {inputs})
                            .back();
  const Value errors = graph.add("Sub", {inputs, rebuilt});
  return graph.add("Div", {graph.mean(graph.add("Mul", {errors, errors}), {1}),
                           graph.scalar(classifier.threshold)});
}

}  // namespace

OnnxGraph classifier_graph(const ClassifierModel& classifier) {
  const ClassifierSettings& settings = classifier.settings;
  const RecordColumns columns = classifier.features.columns();
  OnnxGraph graph("classifier");
  graph.describe("checksum", classifier.checksum);
  graph.describe("numbers", columns.numbers);
  graph.describe("categories", columns.texts);
  graph.describe("classes", classifier.classes);

  const Value inputs = encode_record(graph, classifier.features);
  const Value logits = classifier.network()
                           .graph()
                           .to_onnx(graph, "classifier.", classifier.weights, {inputs})
                           .back();
  const Value chosen =
      graph.add("ArgMax", {logits}, {{"axis", size_t{1}}, {"keepdims", size_t{0}}});
  const Value probabilities = calibrate(graph, classifier.calibration, logits);
  const Value confidence =
      graph.sum(graph.add("GatherElements", {probabilities, graph.reshape(chosen, {1})},
                          {{"axis", size_t{1}}}),
                {1});
  graph.output({"class", Type::string}, graph.gather(graph.strings(classifier.classes), chosen, 0));
  graph.output({"probabilities", Type::float32, {classifier.classes.size()}}, probabilities);
  graph.output({"confidence"}, confidence);

  const std::optional<size_t> normal = classifier.class_named(settings.normal);
  if (!classifier.has_autoencoder() || !normal) return graph;
  graph.describe("normal", settings.normal);
  graph.describe("threshold", "1");
  graph.describe("block_confidence", fmt::to_string(settings.block_confidence));
  const Value novelty = measure_novelty(graph, classifier, inputs);
  const Value attack = graph.add("Not", {graph.add("Equal", {chosen, graph.indices({*normal})})});
  const Value novel = graph.add("Greater", {novelty, graph.scalar(1)});
  const Value confident =
      graph.add("GreaterOrEqual", {graph.cast(confidence, Type::float64),
                                   graph.doubles(std::array{settings.block_confidence})});
  graph.output({"novelty"}, novelty);
  graph.output({"verdict", Type::string}, choose_verdict(graph, attack, novel, confident));
  return graph;
}

}  // namespace mscred
