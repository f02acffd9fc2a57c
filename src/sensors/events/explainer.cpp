#include "sensors/events/explainer.h"

#include <algorithm>
#include <cmath>

#include "sensors/scoring/row_filler.h"

namespace mscred {
namespace {

constexpr size_t kPairs = 3;
constexpr double kBrokenDeviations = 3;

}  // namespace

Explainer::Explainer(const Model& model, const Series& series,
                     const std::shared_ptr<const Backend>& backend)
    : model_(model), series_(series) {
  for (const auto& member : model.members) {
    if (!pairs_.explain) pairs_ = member->pair_explainer(model, backend);
  }
}

void Explainer::fill_rows() {
  SignalAvailability availability(model_.alignment, series_.signals());
  RowFiller filler(model_);
  TransformTrack transforms(model_.transforms, model_.alignment);
  std::vector<double> readings(series_.signals());
  std::vector<double> taken(readings.size());
  scaled_.reserve(series_.values.size());
  for (const Series* part : {series_.earlier.get(), &series_}) {
    ends_.clear();
    for (size_t row = 0; part != nullptr && row < part->rows(); ++row) {
      std::ranges::copy(part->slice(row, 1), readings.begin());
      transforms.apply(readings, part->times.tick(row), part->times.kind, taken);
      availability.add(readings, part->state(row));
      const auto filled = filler.fill(readings, availability);
      if (!is_blank(part->slice(row, 1))) std::ranges::copy(filled, std::back_inserter(scaled_));
      ends_.push_back(scaled_.size());
    }
  }
}

std::span<const float> Explainer::rows_until(size_t row) {
  if (ends_.empty()) fill_rows();
  return std::span(scaled_).first(ends_[row]);
}

Explanation Explainer::explain(size_t row, size_t signal) {
  return explain(rows_until(row), signal);
}

Explanation Explainer::explain(std::span<const float> scaled, size_t signal) const {
  size_t group = 0;
  while (!std::ranges::binary_search(model_.groups.at(group).signals, signal)) ++group;
  return pairs_.explain(scaled, group);
}

std::vector<BrokenPair> Explainer::broken_pairs(const Event& event) {
  return pairs_.explain ? broken_pairs(event, rows_until(event.peak)) : std::vector<BrokenPair>();
}

std::vector<BrokenPair> Explainer::broken_pairs(const Event& event,
                                                std::span<const float> scaled) const {
  const std::span<const Blame> suspects = event.suspects();
  const double count_above = pairs_.count_above;
  const double least = count_above > 0 ? std::sqrt(count_above) : kBrokenDeviations;
  std::vector<BrokenPair> pairs;
  Explanation at_peak;
  for (auto suspect = suspects.begin(); suspect != suspects.end(); ++suspect) {
    if (!std::ranges::binary_search(at_peak.signals, suspect->signal))
      at_peak = explain(scaled, suspect->signal);
    const size_t size = at_peak.signals.size();
    const auto i = static_cast<size_t>(std::ranges::find(at_peak.signals, suspect->signal) -
                                       at_peak.signals.begin());
    for (size_t j = 0; j < size; ++j) {
      const size_t other = at_peak.signals[j];
      const bool seen =
          std::ranges::find(suspects.begin(), suspect + 1, other, &Blame::signal) <= suspect;
      // The observed matrix is symmetric, but the rebuilt one is only nearly so.
      const double both = (at_peak.residual[(i * size + j) * at_peak.windows()] +
                           at_peak.residual[(j * size + i) * at_peak.windows()]) /
                          2;
      if (!seen && std::abs(both) > least)
        pairs.push_back({std::min(other, suspect->signal), std::max(other, suspect->signal), both});
    }
  }
  std::vector<BrokenPair> worst(std::min(pairs.size(), kPairs));
  std::ranges::partial_sort_copy(pairs, worst, [](const BrokenPair& a, const BrokenPair& b) {
    return std::abs(a.residual) > std::abs(b.residual);
  });
  return worst;
}

}  // namespace mscred
