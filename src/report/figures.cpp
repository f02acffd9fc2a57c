#include "report/figures.h"

#include <fmt/format.h>

#include <cmath>

#include "core/duration.h"
#include "core/text.h"

namespace mscred {
namespace {

constexpr const char* kUndefined = "n/a";
constexpr const char* kNoLabels = "no row is labelled";

/// Three decimals, or more where those would show nothing.
std::string decimal_text(std::optional<double> value) {
  if (!value) return kUndefined;
  return *value > 0 && *value < 0.001 ? fmt::format("{:.2g}", *value)
                                      : fmt::format("{:.3f}", *value);
}

Figure decimal_figure(const char* name, std::optional<double> value, const std::string& meaning,
                      const char* why_undefined) {
  return {name, decimal_text(value), value ? meaning : why_undefined};
}

std::string part_text(size_t part, size_t whole, std::string_view noun) {
  return fmt::format("{} of {}", fmt::group_digits(part), counted(whole, noun));
}

std::vector<Figure> row_figures(const Evaluation& evaluation) {
  const AlarmCounts& rows = evaluation.rows;
  const double chance =
      static_cast<double>(rows.labelled()) / static_cast<double>(rows.labelled() + rows.normal());
  return {
      decimal_figure("Precision", rows.precision(),
                     "labelled: " + part_text(rows.true_alarms, rows.alarms(), "row") + " in alarm",
                     "no row is in alarm"),
      decimal_figure("Recall", rows.recall(),
                     "in alarm: " + part_text(rows.true_alarms, rows.labelled(), "labelled row"),
                     kNoLabels),
      decimal_figure("F1", rows.f1(),
                     "always alarming would give " + decimal_text(2 * chance / (1 + chance)),
                     kNoLabels),
      decimal_figure("False-alarm rate", rows.false_alarm_rate(),
                     "in alarm: " + part_text(rows.false_alarms, rows.normal(), "normal row"),
                     "every row is labelled"),
      decimal_figure("AUC-PR", evaluation.ranking.auc_pr,
                     "over all thresholds; chance would give " + decimal_text(chance), kNoLabels),
      decimal_figure("VUS-PR", evaluation.ranking.vus_pr,
                     fmt::format("with part credit up to {} from an incident",
                                 counted(evaluation.vus_buffer / 2, "row")),
                     kNoLabels)};
}

Figure caught_figure(const Evaluation& evaluation) {
  const char* name = "Incidents caught";
  if (evaluation.incidents.empty()) return {name, kUndefined, kNoLabels};
  return {name,
          fmt::format("{} of {}", fmt::group_digits(evaluation.incidents_caught),
                      fmt::group_digits(evaluation.incidents.size())),
          fmt::format("an event {}starts in them or up to {} rows after; {} with any alarm",
                      evaluation.horizon > 0 ? "warns of them, or " : "", kLateRows,
                      fmt::group_digits(evaluation.incidents_with_alarm))};
}

Figure delay_figure(const std::optional<Delay>& delay) {
  const char* name = "Mean delay";
  if (!delay) return {name, kUndefined, "no incident was caught"};
  return {name, delay_text(*delay), "from an incident's start to its first event"};
}

Figure lead_figure(const std::optional<Delay>& lead) {
  const char* name = "Mean lead";
  if (!lead) return {name, kUndefined, "no incident had a warning"};
  return {name, delay_text(*lead), "from an incident's first warning to its start"};
}

Figure blame_figure(const BlameQuality& blame) {
  return decimal_figure(
      "Blame hit rate", blame.hit_rate,
      blame.scored_causes == blame.causes
          ? "over " + counted(blame.causes, "known cause")
          : fmt::format("over {}; the others have no row with a score",
                        part_text(blame.scored_causes, blame.causes, "known cause")),
      blame.causes == 0 ? "the file lists no cause" : "no cause has a row with a score");
}

}  // namespace

std::string evaluation_headline(const Evaluation& evaluation) {
  const std::string false_events = counted(evaluation.false_events, "false event");
  if (evaluation.incidents.empty()) {
    return fmt::format("No row is labelled as an incident, and the model raised {}.", false_events);
  }
  return fmt::format(
      "The model caught {}, and raised {}.",
      part_text(evaluation.incidents_caught, evaluation.incidents.size(), "incident"),
      false_events);
}

std::vector<Figure> figures_of(const Evaluation& evaluation) {
  std::vector<Figure> figures = row_figures(evaluation);
  figures.push_back(caught_figure(evaluation));
  figures.push_back(delay_figure(evaluation.mean_delay));
  if (evaluation.horizon > 0) figures.push_back(lead_figure(evaluation.mean_lead));
  figures.push_back(decimal_figure(
      "False events a day", evaluation.false_events_per_day,
      "in no incident: " +
          part_text(evaluation.false_events, evaluation.event_incidents.size(), "event"),
      "the rows have no dates, or only one"));
  if (evaluation.blame) figures.push_back(blame_figure(*evaluation.blame));
  return figures;
}

std::vector<Standing> standings_of(const Evaluation& evaluation) {
  std::vector<Standing> standings;
  const auto add = [&](const std::string& name, const RankingQuality& ranking) {
    standings.push_back({name, decimal_text(ranking.auc_pr), decimal_text(ranking.vus_pr)});
  };
  add("whole model", evaluation.ranking);
  for (const MemberQuality& member : evaluation.members) add(member.name, member.ranking);
  return standings;
}

std::string delay_text(const Delay& delay) {
  const double rows = std::round(delay.rows * 10) / 10;
  const std::string text = fmt::format("{} row{}", rows, rows == 1 ? "" : "s");
  return delay.seconds ? fmt::format("{} ({})", text, duration_text(*delay.seconds)) : text;
}

}  // namespace mscred
