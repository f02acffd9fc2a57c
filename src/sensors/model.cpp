#include "sensors/model.h"

#include "sensors/fitting/grouping.h"

#include <fmt/format.h>

namespace mscred {
namespace {

// With fewer, the spread of the residuals cannot be told at all.
constexpr size_t kFewestFitSamples = 10;
constexpr size_t kFewestHeldOutSamples = 2;

}  // namespace

Model::Model(Settings chosen) : settings(std::move(chosen)), needs{0, 0} {
  for (const MemberKind* kind : settings.members) {
    const MemberNeeds own = members.emplace_back(kind->make(settings))->needs();
    needs = {std::max(needs.warm_up_rows, own.warm_up_rows),
             std::max(needs.fewest_rows, own.fewest_rows),
             std::max(needs.rows_per_sample, own.rows_per_sample),
             needs.cross_validates || own.cross_validates,
             needs.judges_signals || own.judges_signals};
    for (const Predictor& predictor : members.back()->predictors())
      predictors.push_back({predictor, members.size() - 1});
  }
  if (members.size() == 1) conventions = members[0]->conventions();
  stride = conventions.stride;
}

size_t Model::rows_needed() const {
  const size_t to_fit = warm_up_rows() + 1 + (kFewestFitSamples - 1) * needs.rows_per_sample;
  size_t rows = std::max(to_fit, needs.fewest_rows);
  while (settings.fit_rows(rows) < to_fit ||
         rows - settings.fit_rows(rows) < kFewestHeldOutSamples * needs.rows_per_sample)
    ++rows;
  return rows;
}

bool Model::is_beyond_training(size_t signal, double value) const {
  // Of the normal range, which leaves out the rarest values.
  constexpr double kMargin = 0.1;
  const double margin = kMargin * (normal_high[signal] - normal_low[signal]);
  return value < normal_low[signal] - margin || value > normal_high[signal] + margin;
}

std::vector<float> Model::periods() const {
  std::vector<float> turns(signals.size());
  for (const Angle& angle : transforms.angles) {
    const double deviation = scaler.scale[angle.signal] * scaler.deviation[angle.signal];
    if (deviation > 0) turns[angle.signal] = static_cast<float>(angle.period / deviation);
  }
  return turns;
}

size_t Model::place_of(std::string_view predictor) const {
  return static_cast<size_t>(std::ranges::find(predictors, predictor, &Predictor::name) -
                             predictors.begin());
}

double Model::weight_of(size_t member) const {
  double weight = is_fused() ? 0 : 1;
  for (const Statistic& statistic : statistics) {
    if (predictor_of(statistic).member == member) weight += statistic.weight;
  }
  return weight;
}

NetworkWork Model::work(size_t signal_count, size_t rows) const {
  const bool is_grouped =
      signal_count > kMostUngroupedSignals && !conventions.takes_rows_as_they_are;
  const size_t parts = is_grouped ? ceil_div(2 * signal_count, kMostUngroupedSignals) : 1;
  NetworkWork sum;
  for (const auto& member : members) {
    const NetworkWork own = member->work(signal_count / parts, rows);
    sum.training += static_cast<double>(parts) * own.training;
    sum.scoring += static_cast<double>(parts) * own.scoring;
  }
  return sum;
}

std::string Model::group_prefix(size_t group) const {
  return groups.size() == 1 ? "" : fmt::format("group.{}.", group);
}

}  // namespace mscred
