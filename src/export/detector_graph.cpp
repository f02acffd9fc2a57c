#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "core/lists.h"
#include "core/text.h"
#include "export/onnx_export.h"
#include "export/onnx_graph.h"
#include "models/autoencoder_shape.h"
#include "models/mscred_shape.h"
#include "mscred/error.h"
#include "nn/perceptron.h"
#include "sensors/members/autoencoder/autoencoder_member.h"
#include "sensors/members/mscred/mscred_member.h"
#include "sensors/rounding.h"
#include "sensors/score_limits.h"

namespace mscred {
namespace {

using Value = OnnxGraph::Value;
using Type = OnnxGraph::Type;

/// One scale of every frame: [batch * steps, 1, signals, signals].
Value signatures(OnnxGraph& graph, const MscredShape& shape, size_t length, const Value& windows) {
  OnnxGraph::Sizes rows;
  for (size_t step = 0; step < shape.steps; ++step) {
    const size_t end = shape.frame_end(shape.span() - 1, step);
    for (size_t row = end + 1 - length; row <= end; ++row) rows.push_back(row);
  }
  const Value segments =
      graph.reshape(graph.gather(windows, graph.indices(rows), 1), {1, length, shape.signals});
  const Value transposed =
      graph.add("Transpose", {segments}, {{"perm", OnnxGraph::Sizes{0, 1, 3, 2}}});
  return graph.add("Div", {graph.add("MatMul", {transposed, segments}),
                           graph.scalar(static_cast<double>(length))});
}

/// Scaled rows [batch, span, signals] to what the network fails to rebuild of each window's last
/// frame, at the shortest scale: [batch, signals, signals]. Calls on one graph share the weights.
Value add_mscred_residuals(OnnxGraph& graph, const MscredShape& shape,
                           std::span<const float> weights, const Value& windows) {
  const auto scales = mapped(
      shape.windows, [&](size_t length) { return signatures(graph, shape, length, windows); });

  // Frames come window by window, so they need no slots.
  const Value images =
      shape.graph().to_onnx(graph, "mscred.", weights, {graph.join(scales), {}}).back();
  const Value shortest = graph.reshape(scales[0], {shape.steps, shape.signals, shape.signals});
  return graph.add("Sub", {graph.gather(shortest, graph.indices({shape.steps - 1}, {}), 1),
                           graph.gather(images, graph.indices({0}, {}), 1)});
}

struct Results {
  Value score;          ///< [batch]
  Value contributions;  ///< [batch, signals]
};

/// As `Scaler::apply`, with 0 for a missing value.
Value scale(OnnxGraph& graph, const Scaler& scaler, const Value& raw, const Value& missing) {
  std::vector<double> scales = scaler.scale;
  const auto moves = mapped(scales, [](double one) { return one == 0 ? 0.0F : 1.0F; });
  std::ranges::replace(scales, 0.0, 1.0);
  const Value moved = graph.add("Sub", {raw, graph.doubles(scaler.offset)});
  const std::vector<double> rounding = mapped(scaler.offset, rounding_error);
  const Value beyond = graph.add("Greater", {graph.add("Abs", {moved}), graph.doubles(rounding)});
  const Value side =
      graph.add("Mul", {graph.add("Sign", {moved}), graph.cast(beyond, Type::float64)});
  const Value scaled = graph.add("Where", {graph.cast(graph.floats(moves), Type::boolean),
                                           graph.add("Div", {moved, graph.doubles(scales)}), side});
  return graph.add("Where", {missing, graph.scalar(0),
                             graph.clip(graph.cast(scaled, Type::float32), scaler.clip)});
}

/// Gives `run` each group's columns of `values`, and puts its results back in the signals' order.
Value by_group(OnnxGraph& graph, const Model& model, const Value& values, size_t axis,
               const std::function<Value(size_t group, const Value& columns)>& run) {
  std::vector<Value> parts;
  OnnxGraph::Sizes places(model.signals.size());
  size_t next = 0;
  for (size_t group = 0; group < model.groups.size(); ++group) {
    const std::vector<size_t>& signals = model.groups[group].signals;
    parts.push_back(run(group, graph.gather(values, graph.indices(signals), axis)));
    for (const size_t signal : signals) places[signal] = next++;
  }
  return graph.gather(graph.join(parts), graph.indices(places), 1);
}

/// As `ResidualScores`, at the shortest scale.
Value sum_up_rows(OnnxGraph& graph, const MscredMember& member, size_t index, size_t size,
                  const Value& residuals) {
  const auto shortest = [&](const std::vector<float>& cells) {
    std::vector<float> plane(cells.size() / kScales);
    for (size_t cell = 0; cell < plane.size(); ++cell) plane[cell] = cells[cell * kScales];
    return graph.floats(plane, {size, size});
  };
  const Value centred = graph.add("Sub", {residuals, shortest(member.cells[index].mean)});
  const Value standard = graph.add("Div", {centred, shortest(member.cells[index].deviation)});
  const Value squares = graph.add("Mul", {standard, standard});
  if (member.count_above == 0) return graph.mean(squares, {2});
  const Value broken = graph.add("Greater", {squares, graph.scalar(member.count_above)});
  return graph.sum(graph.cast(broken, Type::float32), {2});
}

const Statistic& statistic_of(const Model& model, std::string_view source) {
  const auto found = std::ranges::find(model.statistics, source, &Statistic::source);
  if (found == model.statistics.end())
    throw InputError("the model has no statistic for that network. Train it again.");
  return *found;
}

/// As `StatisticTrack` and `Fusion` treat a statistic, but without any average over rows.
Results judge(OnnxGraph& graph, const Model& model, std::string_view source,
              const Value& residuals) {
  const Statistic& statistic = statistic_of(model, source);
  const Value deviations = graph.add("Div", {residuals, graph.floats(statistic.deviation)});
  // In float32, 1 + x would lose a small x.
  const Value squares = graph.cast(graph.add("Mul", {deviations, deviations}), Type::float64);
  const Value tamed_from = graph.doubles(std::array<double, 1>{kTamedFrom});
  const Value growth = graph.add("Div", {graph.add("Add", {squares, tamed_from}), tamed_from});
  const Value tamed = graph.add("Mul", {graph.add("Log", {growth}), tamed_from});
  const Value parts =
      graph.add("Div", {graph.cast(tamed, Type::float32), graph.floats(statistic.damping)});

  const size_t leading = std::min(statistic.leading, model.signals.size());
  const Value mean = graph.mean(leading > 0 ? graph.highest(parts, leading) : parts, {1});
  const bool alone = model.members.size() == 1;
  std::vector<float> blame = statistic.damping;
  for (float& weight : blame) weight = std::sqrt(weight);
  return {graph.add("Div", {graph.add("Add", {mean, graph.scalar(kLeastScore)}),
                            graph.scalar(statistic.top * (alone ? model.score_unit : 1))}),
          graph.add("Mul", {parts, graph.floats(blame)})};
}

/// Then nothing has calibrated its score, which has no threshold.
bool only_explains(const Model& model, const MscredMember& member) {
  return model.members.size() > 1 && member.statistics().empty();
}

Results add_mscred(OnnxGraph& graph, const Model& model, const MscredMember& member,
                   const Value& scaled) {
  const Value rows = by_group(graph, model, scaled, 2, [&](size_t index, const Value& windows) {
    const size_t size = model.groups[index].size();
    return sum_up_rows(graph, member, index, size,
                       add_mscred_residuals(graph, member.shape(size), member.weights, windows));
  });
  if (only_explains(model, member)) return {graph.mean(rows, {1}), rows};
  if (!model.is_fused()) return {graph.sum(rows, {1}), rows};
  return judge(graph, model, "mscred", graph.add("Sqrt", {rows}));
}

Value standardise(OnnxGraph& graph, const Scaler& scaler, const Value& scaled) {
  const Value centred = graph.add("Sub", {scaled, graph.floats(scaler.mean)});
  return graph.clip(graph.add("Div", {centred, graph.floats(scaler.deviation)}), kMostDeviations);
}

Value in_own_units(OnnxGraph& graph, const Scaler& scaler, const Value& standard) {
  const Value centred = graph.add("Mul", {standard, graph.floats(scaler.deviation)});
  const Value scaled =
      graph.cast(graph.add("Add", {centred, graph.floats(scaler.mean)}), Type::float64);
  return graph.add("Add", {graph.add("Mul", {scaled, graph.doubles(scaler.scale)}),
                           graph.doubles(scaler.offset)});
}

Value add_autoencoders(OnnxGraph& graph, const Model& model, const Value& standard) {
  return by_group(graph, model, standard, 1, [&](size_t index, const Value& rows) {
    const nn::Graph network = AutoencoderShape{model.groups[index].size()}.network().graph();
    return network
        .to_onnx(graph, fmt::format("group.{}.autoencoder.", index),
                 model.find<AutoencoderMember>()->weights(index), {rows})
        .back();
  });
}

void require_no_transforms(const Model& model) {
  std::vector<std::string> names;
  names.reserve(model.transforms.angles.size() + model.transforms.trends.size());
  for (const Angle& angle : model.transforms.angles) names.push_back(model.signals[angle.signal]);
  for (const Trend& trend : model.transforms.trends) names.push_back(model.signals[trend.signal]);
  if (names.empty()) return;
  throw InputError(
      fmt::format("the model follows an angle or a trend in {}, which a graph cannot. To export a "
                  "network, train "
                  "it alone, as with `detector` mscred.",
                  name_list(names)));
}

void describe(OnnxGraph& graph, const Model& model, bool has_threshold) {
  graph.describe("checksum", model.checksum);
  graph.describe("signals", model.signals);
  graph.describe("units", model.units);
  graph.describe("step_seconds", fmt::to_string(model.record.step_seconds));
  if (has_threshold)
    graph.describe("threshold", fmt::to_string(model.members.size() == 1 ? model.threshold() : 1));
}

}  // namespace

OnnxGraph detector_graph(const Model& model, std::string_view network) {
  const size_t signals = model.signals.size();
  const auto* const mscred = network == "mscred" ? model.find<MscredMember>() : nullptr;
  const bool by_window = mscred != nullptr;
  require_no_transforms(model);
  OnnxGraph graph{std::string(network)};
  describe(graph, model, !by_window || !only_explains(model, *mscred));
  const Value raw =
      by_window ? graph.input({"windows", Type::float64, {mscred->shape(signals).span(), signals}})
                : graph.input({"rows", Type::float64, {signals}});
  const Value narrow = graph.cast(raw, Type::float32);
  const Value missing = graph.add("IsNaN", {narrow});
  const Value scaled = scale(graph, model.scaler, raw, missing);

  // NaN for an item with a missing value, and else 0. A count or a clip would hide the NaN.
  const Value gaps = graph.sum(graph.add("Where", {missing, narrow, graph.scalar(0)}),
                               by_window ? OnnxGraph::Sizes{1, 2} : OnnxGraph::Sizes{1});
  const Value gap_column = graph.reshape(gaps, {1});
  const auto output = [&](const Results& results) {
    graph.output({"score"}, graph.add("Add", {results.score, gaps}));
    graph.output({"contributions", Type::float32, {signals}},
                 graph.add("Add", {results.contributions, gap_column}));
  };
  if (by_window) {
    output(add_mscred(graph, model, *mscred, scaled));
    return graph;
  }
  const Value standard = standardise(graph, model.scaler, scaled);
  const Value rebuilt = add_autoencoders(graph, model, standard);
  output(judge(graph, model, "autoencoder", graph.add("Sub", {standard, rebuilt})));
  graph.output({"rebuilt", Type::float64, {signals}},
               in_own_units(graph, model.scaler, graph.add("Add", {rebuilt, gap_column})));
  return graph;
}

}  // namespace mscred
