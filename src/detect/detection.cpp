#include "detect/detection.h"

#include <fmt/format.h>

#include <limits>

#include "core/text.h"
#include "detect/event_tracker.h"
#include "detect/explainer.h"

namespace mscred {
namespace {

// Rows go in by the block, so that the scorer's copy of them stays small.
constexpr size_t kBlockRows = 4096;

void require_values(const Series& series) {
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    size_t row = 0;
    while (row < series.rows() && std::isnan(series.at(row, signal))) ++row;
    if (row < series.rows()) continue;
    throw InputError(fmt::format("{} has no values of {}, which the model needs.", series.source,
                                 quote(series.names[signal])));
  }
}

}  // namespace

Detection detect(const Model& model, const Series& series,
                 const std::shared_ptr<const Backend>& backend, size_t stride,
                 const Scorer::Sink& each_row) {
  require_values(series);
  Detection detection{.scores =
                          std::vector(series.rows(), std::numeric_limits<float>::quiet_NaN())};
  if (const std::vector<Member> members = model.settings.members.list(); members.size() > 1) {
    for (const Member member : members) {
      detection.members.push_back({std::string(name_of(member)), detection.scores});
    }
  }
  EventTracker tracker(model);
  const Scorer::Sink record = [&](const RowScore& score) {
    if (score.status == Status::ok) {
      detection.scores[score.row] = score.score;
      for (size_t i = 0; i < detection.members.size(); ++i) {
        detection.members[i].scores[score.row] = score.members[i];
      }
      ++detection.scored_rows;
    }
    if (score.alarm) ++detection.alarm_rows;
    tracker.add(score);
    each_row(score);
  };
  Scorer scorer(model, backend, stride);
  for (size_t row = 0; row < series.rows(); row += kBlockRows) {
    scorer.push(series.slice(row, std::min(kBlockRows, series.rows() - row)), record);
  }
  tracker.finish();
  detection.events = tracker.take_ended();
  std::ranges::sort(detection.events, {}, &Event::start);
  if (detection.events.empty() || !model.has(Member::mscred)) return detection;

  Explainer explainer(model, series, backend);
  for (Event& event : detection.events) event.pairs = explainer.broken_pairs(event);
  return detection;
}

}  // namespace mscred
