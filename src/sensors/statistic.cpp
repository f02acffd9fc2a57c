#include "sensors/statistic.h"

#include <algorithm>
#include <cmath>

namespace mscred {
namespace {

/// Written so that a rate of 1 forgets the past exactly.
float blend(float old, float value, float rate) {
  return (1 - rate) * old + rate * value;
}

MSCRED_VECTORISED void add_residuals(const Statistic& statistic, std::span<const float> residuals,
                                     const Presence* presence, StatisticTrack::State& state) {
  const float residual_rate = 1 / statistic.residual_rows;
  const float square_rate = 1 / statistic.square_rows;
  const float* const deviation = statistic.deviation.data();
  const float* const damping = statistic.damping.data();
  float* const averaged = state.averaged.data();
  float* const contributions = state.contributions.data();
  float* const beside_offset = state.beside_offset.data();
  float* const fresh = state.fresh.data();
  SlowAverage* const offsets = state.offsets.data();
  SlowAverage* const unrest = state.unrest.data();
#pragma omp simd
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    const float weight = presence[i] == Presence::paused ? 0 : 1;
    const float residual = residuals[i];
    averaged[i] =
        blend(averaged[i], presence[i] == Presence::judged ? residual : 0, weight * residual_rate);
    const float deviations = averaged[i] / deviation[i];
    const float square = tamed_square(deviations) / damping[i];
    contributions[i] = blend(contributions[i], square, weight * square_rate);

    // An offset within one deviation is normal, and one that is going away is no news.
    const float offset = offsets[i].level() - within(offsets[i].level(), -1, 1);
    const float beside = lesser(std::abs(deviations), std::abs(deviations - offset));
    beside_offset[i] =
        blend(beside_offset[i], tamed_square(beside) / damping[i], weight * square_rate);
    fresh[i] = blend(fresh[i], beside_offset[i] / greater(1, unrest[i].level()), weight);
    offsets[i].add(deviations, weight);
    unrest[i].add(beside_offset[i], weight);
  }
}

/// In four sums, which need not wait for each other.
template <class Term>
double sum_of(std::span<const float> values, Term term) {
  std::array<double, 4> sums{};
  std::size_t first = 0;
  for (; first + sums.size() <= values.size(); first += sums.size()) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += term(values[first + i]);
  }
  for (const float value : values.subspan(first)) sums[0] += term(value);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

void normalise_weights(std::span<Statistic> statistics) {
  for (const auto weight : {&Statistic::weight, &Statistic::blame_weight}) {
    double total = 0;
    for (const Statistic& statistic : statistics) total += statistic.*weight;
    for (Statistic& statistic : statistics) statistic.*weight /= total;
  }
}

StatisticTrack::StatisticTrack(const Statistic& statistic) : statistic_(&statistic) {
  const std::vector<float> zeros(statistic.deviation.size());
  const std::vector<SlowAverage> levels(zeros.size());
  state_ = {zeros, zeros, levels, zeros, levels, zeros};
}

void StatisticTrack::add(std::span<const float> residuals, std::span<const Presence> presence) {
  add_residuals(*statistic_, residuals, presence.data(), state_);
}

void StatisticTrack::serialize(StateArchive& archive) {
  archive.keep("statistic.averaged", state_.averaged);
  archive.keep("statistic.contributions", state_.contributions);
  archive.keep("statistic.beside_offset", state_.beside_offset);
  archive.keep("statistic.fresh", state_.fresh);
  for (SlowAverage& offset : state_.offsets) offset.serialize(archive);
  for (SlowAverage& unrest : state_.unrest) unrest.serialize(archive);
}

double StatisticTrack::score() const {
  if (statistic_->most_lasting.empty()) return score_of(state_.contributions);
  limited_.resize(state_.fresh.size());
  for (std::size_t i = 0; i < limited_.size(); ++i)
    limited_[i] = lesser(state_.contributions[i], state_.fresh[i] + statistic_->most_lasting[i]);
  return score_of(limited_);
}

double StatisticTrack::score_of(std::span<const float> contributions) const {
  if (statistic_->leading > 0) {
    leaders_.resize(std::min(statistic_->leading, contributions.size()));
    std::ranges::partial_sort_copy(contributions, leaders_, std::greater());
    contributions = leaders_;
  }
  const auto count = static_cast<double>(contributions.size());
  const double mean =
      statistic_->quadratic
          ? std::sqrt(sum_of(contributions, [](double part) { return part * part; }) / count)
          : sum_of(contributions, std::identity()) / count;
  return (kLeastScore + mean) / statistic_->top;
}

}  // namespace mscred
