#include "report/comparison_data.h"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/view.h"
#include "report/base64.h"
#include "report/figures.h"

namespace mscred {
namespace {

// Every row of every member would multiply the size of a long report.
constexpr size_t kMemberPoints = 40'000;

std::vector<float> highest_of_each(std::span<const float> scores, size_t rows_per_point) {
  std::vector<float> highest(ceil_div(scores.size(), rows_per_point),
                             std::numeric_limits<float>::quiet_NaN());
  for (size_t row = 0; row < scores.size(); ++row) {
    highest[row / rows_per_point] = std::fmax(highest[row / rows_per_point], scores[row]);
  }
  return highest;
}

}  // namespace

nlohmann::json members_data(const Detection& detection) {
  if (std::ranges::count_if(detection.members, has_scores) < 2) return nullptr;
  const size_t rows_per_point = ceil_div(detection.scores.size(), kMemberPoints);
  auto list = nlohmann::json::array();
  for (const MemberScores& member : detection.members) {
    if (!has_scores(member)) continue;
    list.push_back({{"name", member.name},
                    {"scores", base64(highest_of_each(member.scores, rows_per_point))}});
  }
  return {{"rowsPerPoint", rows_per_point}, {"list", std::move(list)}};
}

nlohmann::json evaluation_data(const Evaluation& evaluation) {
  using nlohmann::json;
  json figures = json::array();
  for (const auto& [name, value, remark] : figures_of(evaluation)) {
    figures.push_back({{"name", name}, {"value", value}, {"remark", remark}});
  }
  json standings = json::array();
  for (const auto& [name, auc_pr, vus_pr] : standings_of(evaluation)) {
    standings.push_back({{"name", name}, {"aucPr", auc_pr}, {"vusPr", vus_pr}});
  }
  json incidents = json::array();
  for (const IncidentOutcome& incident : evaluation.incidents) {
    incidents.push_back({{"start", incident.rows.first}, {"end", incident.rows.last}});
  }
  json event_incidents = json::array();
  for (const std::optional<size_t> incident : evaluation.event_incidents) {
    event_incidents.push_back(incident ? json(*incident) : json());
  }
  return {{"headline", evaluation_headline(evaluation)},
          {"figures", std::move(figures)},
          {"standings", std::move(standings)},
          {"incidents", std::move(incidents)},
          {"eventIncidents", std::move(event_incidents)}};
}

}  // namespace mscred
