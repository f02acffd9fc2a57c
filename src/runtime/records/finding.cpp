#include "runtime/records/finding.h"

#include <fmt/format.h>

#include "core/text.h"

namespace mscred::runtime {
namespace {

std::vector<std::string> commonest(const std::map<std::string, size_t>& counts) {
  std::vector<std::string> names = mapped(counts, [](const auto& item) { return item.first; });
  std::ranges::sort(names, {},
                    [&](const std::string& name) { return std::pair(~counts.at(name), name); });
  names.resize(std::min<size_t>(names.size(), 3));
  return names;
}

}  // namespace

Finding Finding::restore(const Json& incident) {
  const Json diagnosis = Json::parse(incident.at("diagnosis").get<std::string>());
  return {incident.at("kind"),       incident.at("source"),   incident.at("severity"),
          incident.at("start"),      incident.at("end"),      incident.at("peak"),
          incident.at("peak_score"), diagnosis.at("records"), diagnosis.at("classes"),
          diagnosis.at("features"),  diagnosis.at("detail")};
}

void Finding::absorb(const Finding& other) {
  constexpr size_t kManyAttacks = 10;
  start = std::min(start, other.start);
  end = std::max(end, other.end);
  records += other.records;
  severity = std::max(
      {severity, other.severity, records >= kManyAttacks ? Severity::medium : Severity::low});
  for (const auto& [name, count] : other.classes) classes[name] += count;
  for (const auto& [name, weight] : other.features) features[name] += weight;
  if (other.peak_score <= peak_score) return;
  peak = other.peak;
  peak_score = other.peak_score;
  detail = other.detail;
}

std::string Finding::summary() const {
  if (!detail.empty()) return detail;
  const std::string subject =
      fmt::format("{}{} {}", counted(records, "record"), source.empty() ? "" : " from " + source,
                  records == 1 ? "is" : "are");
  if (kind == "attack")
    return fmt::format("{} classed as {}.", subject, name_list(commonest(classes)));
  return fmt::format("{} unlike normal traffic, most of all in {}. It may be a new attack.",
                     subject, name_list(commonest(features)));
}

Json Finding::diagnosis() const {
  return {{"summary", summary()},   {"blame", Json::array()},        {"first_mover", nullptr},
          {"pairs", Json::array()}, {"causes", commonest(features)}, {"records", records},
          {"classes", classes},     {"features", features},          {"detail", detail}};
}

}  // namespace mscred::runtime
