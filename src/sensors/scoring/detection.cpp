#include "sensors/scoring/detection.h"

#include <limits>

#include "sensors/warnings.h"

namespace mscred {
namespace {

/// Keeps nothing for each row.
class PartwiseDetection {
 public:
  /// The model must outlive it.
  PartwiseDetection(const Model& model, const std::shared_ptr<const Backend>& backend,
                    size_t stride);

  void add(const Series& part, const Scorer::Sink& each_row);
  Detection finish();

 private:
  void remember(const RowScore& score);
  void explain_ended_events();

  const Model& model_;
  Scorer scorer_;
  std::unique_ptr<EventTracker> tracker_;
  Series no_rows_;
  Explainer explainer_;
  Detection detection_;
  std::vector<float> scaled_;            ///< the last block's rows, and some before
  std::map<size_t, size_t> alarm_ends_;  ///< where each of its rows that is in alarm ends there
  std::map<size_t, std::vector<float>> peaks_;  ///< the rows up to each open event's
};

PartwiseDetection::PartwiseDetection(const Model& model,
                                     const std::shared_ptr<const Backend>& backend, size_t stride)
    : model_(model),
      scorer_(model, {backend, stride}),
      tracker_(EventTracker::of(model)),
      explainer_(model, no_rows_, backend) {}

void PartwiseDetection::add(const Series& part, const Scorer::Sink& each_row) {
  if (part.earlier) scorer_.warm_up(*part.earlier, [&](const RowScore& score) { remember(score); });
  alarm_ends_.clear();
  const double threshold = model_.threshold();
  const Scorer::Sink record = [&](const RowScore& score) {
    ++detection_.rows;
    detection_.scored_rows += score.status == Status::ok ? 1 : 0;
    detection_.alarm_rows += score.alarm ? 1 : 0;
    detection_.concern += concern_of(score, threshold);
    remember(score);
    tracker_->add(score);
    each_row(score);
  };
  const size_t block_rows = rows_per_block(part.signals());
  for (size_t row = 0; row < part.rows(); row += block_rows) {
    scorer_.push(part, row, std::min(block_rows, part.rows() - row), record);
    explain_ended_events();
  }
}

void PartwiseDetection::remember(const RowScore& score) {
  if (!explainer_.pairs().explain) return;
  scaled_.insert(scaled_.end(), score.scaled.begin(), score.scaled.end());
  if (score.alarm) alarm_ends_[score.row] = scaled_.size();
}

void PartwiseDetection::explain_ended_events() {
  const size_t cells = explainer_.pairs().rows * model_.signals.size();
  const auto rows_until = [&](size_t peak) {
    const auto end = alarm_ends_.find(peak);
    if (end == alarm_ends_.end()) return peaks_.at(peak);
    const auto rows = std::span(scaled_).first(end->second).last(std::min(end->second, cells));
    return std::vector(rows.begin(), rows.end());
  };
  for (Event& event : tracker_->take_ended()) {
    if (cells > 0) event.pairs = explainer_.broken_pairs(event, rows_until(event.peak));
    detection_.events.push_back(std::move(event));
  }
  if (cells == 0) return;
  std::map<size_t, std::vector<float>> still_needed;
  for (const Event& event : tracker_->open_events())
    still_needed[event.peak] = rows_until(event.peak);
  peaks_ = std::move(still_needed);
  alarm_ends_.clear();
  if (scaled_.size() > cells)
    scaled_.erase(scaled_.begin(), scaled_.end() - static_cast<std::ptrdiff_t>(cells));
}

Detection PartwiseDetection::finish() {
  tracker_->finish();
  explain_ended_events();
  std::ranges::sort(detection_.events, {}, &Event::start);
  return std::move(detection_);
}

}  // namespace

double Detection::health() const {
  return std::round(1000 - 10 * static_cast<double>(concern) / static_cast<double>(scored_rows)) /
         10;
}

std::int64_t concern_of(const RowScore& score, double threshold) {
  if (score.status != Status::ok) return 0;
  // On a normal row both are under a half, which then costs little.
  double nearness = score.score / std::max(threshold, 1e-9);
  for (const float evidence : score.evidence) nearness = std::max<double>(nearness, evidence);
  const double square = nearness * nearness;
  return score.alarm || !(nearness < 1) ? 100 : std::llround(100 * square * square);
}

ReadOptions reading_for(const Model& model, ReadOptions flags) {
  flags.wanted = model.signals;
  flags.units = model.units;
  flags.learnt = model.alignment;
  return flags;
}

Series read_for(const Model& model, const ReadOptions& flags,
                const std::function<Series(const ReadOptions&)>& read) {
  Series series = read(reading_for(model, flags));
  std::ranges::move(scoring_warnings(model, series), std::back_inserter(series.notes));
  return series;
}

Detection detect(const Model& model, const Series& series,
                 const std::shared_ptr<const Backend>& backend, size_t stride,
                 const Scorer::Sink& each_row) {
  std::vector scores(series.rows(), std::numeric_limits<float>::quiet_NaN());
  std::vector<MemberScores> members;
  for (const MemberKind* kind : model.settings.members) {
    if (model.members.size() > 1) members.push_back({std::string(kind->label()), scores});
  }
  PartwiseDetection parts(model, backend, stride);
  parts.add(series, [&](const RowScore& score) {
    if (score.status == Status::ok) {
      scores[score.row] = score.score;
      for (size_t i = 0; i < members.size(); ++i) members[i].scores[score.row] = score.members[i];
    }
    each_row(score);
  });
  Detection detection = parts.finish();
  detection.scores = std::move(scores);
  detection.members = std::move(members);
  return detection;
}

Detection detect(const Model& model, LongTable& table,
                 const std::shared_ptr<const Backend>& backend, size_t stride,
                 const PartSink& each_row) {
  PartwiseDetection parts(model, backend, stride);
  ScoringWarnings warnings(model);
  table.for_each_part([&](const Series& part) {
    size_t row = 0;
    warnings.add(part);
    parts.add(part, [&](const RowScore& score) { each_row(part, row++, score); });
  });
  std::ranges::move(warnings.texts(), std::back_inserter(table.outline().notes));
  return parts.finish();
}

}  // namespace mscred
