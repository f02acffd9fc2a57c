#include "detect/detection.h"

#include <fmt/format.h>

#include <limits>

#include "core/text.h"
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
  EventTracker tracker(model);
  const Scorer::Sink record = [&](const RowScore& score) {
    if (score.status == Status::ok) {
      detection.scores[score.row] = score.score();
      ++detection.scored_rows;
    }
    if (score.alarm) ++detection.alarm_rows;
    if (auto event = tracker.add(score)) detection.events.push_back(std::move(*event));
    each_row(score);
  };
  Scorer scorer(model, backend, stride);
  for (size_t row = 0; row < series.rows(); row += kBlockRows) {
    scorer.push(series.slice(row, std::min(kBlockRows, series.rows() - row)), record);
  }
  if (auto event = tracker.finish()) detection.events.push_back(std::move(*event));
  MemberScores& member = detection.members.emplace_back("mscred", detection.scores);
  // A model that counts residuals can have a threshold of 0.
  const auto threshold = static_cast<float>(model.threshold());
  for (float& score : member.scores) score = threshold > 0 ? score / threshold : score + 1;
  if (detection.events.empty()) return detection;

  Explainer explainer(model, series, backend);
  for (Event& event : detection.events) event.pairs = explainer.broken_pairs(event.peak);
  return detection;
}

}  // namespace mscred
