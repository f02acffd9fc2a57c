#include <fmt/format.h>

#include <set>

#include "core/text.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

// Weaker ones would make a hairball of signals that have nothing to do with each other.
constexpr float kWeakestLink = 0.3F;
// Of the most blamed signal's share.
constexpr double kSuspectShare = 0.5;

struct GraphLink {
  std::optional<float> correlation;
  bool broken = false;
};

class Graph {
 public:
  explicit Graph(const Model& model) : model_(model) {
    const Relations& relations = model.relations;
    for (size_t i = 0; i < relations.partners.size(); ++i) {
      if (std::abs(relations.correlations[i]) < kWeakestLink) continue;
      link(model.signals[i / Relations::kPartners],
           model.signals[static_cast<size_t>(relations.partners[i])])
          .correlation = relations.correlations[i];
    }
  }

  /// A link is broken if MSCRED says so, or if one end alone is a suspect.
  void mark(const Json& incident) {
    std::set<std::string> suspects;
    const Json& blame = incident.at("blame");
    for (const Json& part : blame) {
      double& share = shares_[part.at("signal")];
      share = std::max(share, part.at("share").get<double>());
      if (part.at("share") >= kSuspectShare * blame[0].at("share").get<double>())
        suspects.insert(part.at("signal"));
    }
    for (auto& [ends, one] : links_)
      one.broken = one.broken || (one.correlation &&
                                  suspects.contains(ends.first) != suspects.contains(ends.second));
    for (const Json& pair : incident.at("pairs")) {
      const auto known = [&](const char* end) {
        return is_listed(model_.signals, pair.at(end).get<std::string>());
      };
      if (known("first") && known("second"))
        link(pair.at("first"), pair.at("second")).broken = true;
    }
  }

  Json nodes() const {
    Json list = Json::array();
    for (size_t group = 0; group < model_.groups.size(); ++group) {
      for (const size_t signal : model_.groups[group].signals) {
        const auto share = shares_.find(model_.signals[signal]);
        list.push_back({{"name", model_.signals[signal]},
                        {"group", group},
                        {"share", share == shares_.end() ? 0 : share->second}});
      }
    }
    return list;
  }

  Json links() const {
    Json list = Json::array();
    for (const auto& [ends, one] : links_) {
      list.push_back({{"source", ends.first},
                      {"target", ends.second},
                      {"correlation", one.correlation ? Json(shortest(*one.correlation)) : Json()},
                      {"broken", one.broken}});
    }
    return list;
  }

 private:
  GraphLink& link(const std::string& one, const std::string& other) {
    return links_[std::minmax(one, other)];
  }

  const Model& model_;
  std::map<std::pair<std::string, std::string>, GraphLink> links_;
  std::map<std::string, double> shares_;
};

Response show_graph(ServerContext& context, Call& call) {
  const auto snapshot = context.streams.with_model(call.subject);
  const std::optional<std::int64_t> chosen = call.whole("incident");
  Graph graph(*snapshot->source.model);
  Json ids = Json::array();
  const Json incidents = context.database.read(
      [&](Sql& sql) { return incidents_to_show(sql, snapshot->source.stream, chosen); });
  for (const Json& incident : incidents) {
    graph.mark(incident);
    ids.push_back(incident.at("id"));
  }
  if (chosen && ids.empty())
    not_found(fmt::format("incident {} of {}", *chosen, quote(snapshot->name)));
  return json_response({{"incidents", ids}, {"nodes", graph.nodes()}, {"links", graph.links()}});
}

}  // namespace

Routes graph_routes(ServerContext& context) {
  return {{"GET", "/api/v1/streams/{model}/graph", Access::viewer, with(context, show_graph)}};
}

}  // namespace mscred::server
