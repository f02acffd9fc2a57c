#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/flags.h"
#include "cli/objects.h"
#include "cli/outputs.h"
#include "core/atomic_file.h"
#include "core/path_name.h"
#include "core/text.h"
#include "data/refuse.h"
#include "export/onnx_export.h"
#include "store/classifier_file.h"
#include "store/model_file.h"

namespace mscred::cli {
namespace {

std::string choose_network(const Model& model, const ExportCommand& command,
                           const Console& console) {
  const std::string file = printable(path_name(command.model));
  std::vector<std::string> networks;
  for (const MemberKind* kind : model.settings.members) {
    if (is_listed(kExportedNetworks, kind->label())) networks.emplace_back(kind->label());
  }
  if (networks.empty()) {
    refuse(
        "{} has no network to export: it was trained with --detector {}. Train with {} among the "
        "members.",
        file, model.settings.detector(), fmt::join(kExportedNetworks, " or "));
  }
  std::string network = command.network.empty() ? networks[0] : command.network;
  if (!is_listed(networks, network)) {
    refuse("{} has no {}: it was trained with --detector {}.", file, network,
           model.settings.detector());
  }
  if (model.members.size() > 1) {
    console.note(fmt::format(
        "the graph gives the score of one member, {0}, and not the joint score of detect. To get "
        "that, train with --detector {0}.",
        network));
  }
  if (command.network.empty() && networks.size() > 1)
    console.note(fmt::format("--network {} exports the model's other network.", networks[1]));
  return network;
}

OnnxGraph graph_of(const ExportCommand& command, const Console& console) {
  const std::string bytes = read_model_bytes(command.model);
  const std::string source = printable(path_name(command.model));
  if constexpr (kWithObjects) {
    if (auto graph = object_detector_graph(bytes, source)) return std::move(*graph);
  }
  const auto loaded = model_or_classifier_from(bytes, source);
  if (const Model* model = std::get_if<Model>(&loaded))
    return detector_graph(*model, choose_network(*model, command, console));
  if (!command.network.empty()) {
    refuse("{} is a classifier, whose networks share one graph. Leave out --network.", source);
  }
  return classifier_graph(std::get<ClassifierModel>(loaded));
}

const char* type_name(OnnxGraph::Type type) {
  if (type == OnnxGraph::Type::string) return "string";
  return type == OnnxGraph::Type::float64 ? "float64" : "float32";
}

/// Also adds a line for each port to `table`.
Json list_ports(const char* side, const std::vector<OnnxGraph::Port>& ports,
                std::vector<std::vector<std::string>>& table) {
  Json list = Json::array();
  for (const OnnxGraph::Port& port : ports) {
    Json shape = Json::array({"batch"});
    std::string shape_text = "[batch";
    for (const size_t size : port.item) {
      shape.push_back(size);
      shape_text += fmt::format(", {}", size);
    }
    list.push_back({{"name", port.name}, {"type", type_name(port.type)}, {"shape", shape}});
    table.push_back({side, port.name, type_name(port.type), shape_text + ']'});
  }
  return list;
}

}  // namespace

void add_flags(CLI::App& app, ExportCommand& command) {
  add_path(app, "MODEL", command.model, "A model that train, classify train or objects train wrote")
      ->required();
  add_path(app, "--onnx", command.onnx, "The ONNX file to write")->required();
  app.add_option("--network", command.network, "Which, if the model has both (default: mscred)")
      ->check(CLI::IsMember(
          std::vector<std::string>(kExportedNetworks.begin(), kExportedNetworks.end())));
}

Exit run(const ExportCommand& command, const Console& console) {
  check_outputs({command.onnx}, {command.model});
  const OnnxGraph graph = graph_of(command, console);
  const std::string bytes = graph.bytes();
  write_whole_file(command.onnx, bytes);

  std::vector<std::vector<std::string>> table;
  Json summary{{"onnx", path_name(command.onnx)},
               {"network", graph.name()},
               {"opset", OnnxGraph::kOpset},
               {"bytes", bytes.size()}};
  summary["inputs"] = list_ports("input", graph.inputs(), table);
  summary["outputs"] = list_ports("output", graph.outputs(), table);
  console.result(summary,
                 fmt::format("Wrote {}: {}, in {}.\n{}", printable(path_name(command.onnx)),
                             graph.name(), counted(bytes.size(), "byte"), columns(table)));
  return Exit::done;
}

}  // namespace mscred::cli
