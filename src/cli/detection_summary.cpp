#include "cli/detection_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/console.h"
#include "core/text.h"

namespace mscred::cli {
namespace {

constexpr size_t kShownEvents = 20;
constexpr size_t kShownSignals = 3;
constexpr size_t kNameLength = 28;

std::vector<std::string> event_cells(const Series& series, const Event& event) {
  const auto name = [&](size_t signal) { return printable(series.names[signal], kNameLength); };
  std::vector<std::string> blamed;
  for (const Blame& blame :
       std::span(event.blame).first(std::min(kShownSignals, event.blame.size()))) {
    blamed.push_back(fmt::format("{} {:.0f}%", name(blame.signal), 100 * blame.share));
  }
  const Blame* first = event.first_mover();
  return {series.times.format(event.start),
          fmt::to_string(fmt::group_digits(event.end - event.start + 1)),
          std::string(name_of(event.kind)),
          std::string(name_of(event.severity)),
          score_text(event.peak_score),
          fmt::to_string(fmt::join(blamed, ", ")),
          first != nullptr ? name(first->signal) : ""};
}

std::string event_table(const Series& series, const std::vector<Event>& events) {
  std::vector<Event> shown(std::min(kShownEvents, events.size()));
  std::ranges::partial_sort_copy(events, shown, std::greater(), &Event::peak_score,
                                 &Event::peak_score);
  std::ranges::sort(shown, {}, &Event::start);
  std::vector<std::vector<std::string>> rows{
      {"Start", "Rows", "Kind", "Severity", "Peak", "Signals to blame", "Moved first"}};
  for (const Event& event : shown) rows.push_back(event_cells(series, event));
  std::string text = columns(rows);
  if (shown.size() < events.size()) {
    text += fmt::format("These are the {} with the highest peaks; --events writes them all.\n",
                        kShownEvents);
  }
  text += "\n";
  for (const Event& event : shown) {
    text += fmt::format("{}  {}\n", series.times.format(event.start), event.summary(series.names));
  }
  return text + "Blame says where to look first. It is not proof of the cause.\n";
}

}  // namespace

std::string detection_text(const Model& model, const Series& series, const Detection& detection) {
  if (detection.scored_rows == 0 && model.warm_up_rows() == 0) {
    return fmt::format("No row was scored: {} has no running with values among its {}.\n",
                       series.source, counted(detection.rows, "row"));
  }
  if (detection.scored_rows == 0) {
    return fmt::format("No row was scored: the model needs {} to warm up, and {} has {}{}.\n",
                       counted(model.warm_up_rows(), "row"), series.source,
                       detection.rows <= model.warm_up_rows()
                           ? ""
                           : "no such stretch of running with values among its ",
                       counted(detection.rows, "row"));
  }
  const std::string scope = fmt::format(
      "{} of {} have a score; the threshold is {}", fmt::group_digits(detection.scored_rows),
      counted(detection.rows, "row"), score_text(model.threshold()));
  if (detection.events.empty()) return fmt::format("No events ({}).\n", scope);
  return fmt::format("{}, with {} in alarm ({}).\n\n{}", counted(detection.events.size(), "event"),
                     counted(detection.alarm_rows, "row"), scope,
                     event_table(series, detection.events));
}

}  // namespace mscred::cli
