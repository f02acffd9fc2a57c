#include "sensors/members/linear/linear_member.h"

#include "core/moments.h"
#include "sensors/fitting/fit.h"

namespace mscred {
namespace {

// Forecasts from all signals may be this much worse than those from each signal alone before the
// relations between signals lose weight, and then they lose it steeply.
constexpr double kTrustedErrorRatio = 1.1;
constexpr double kDistrustExponent = 12;
constexpr double kLeastTrust = 0.005;
// The error of a relation that fades goes on growing after the history's end.
constexpr double kFadingExponent = 3;
// The score follows the few most surprised signals, so the worst tenth decides.
constexpr double kLeadersQuantile = 0.9;

/// Signals can move together by chance, as slow waves of like periods do for a while. The others
/// then do not help to forecast a signal on unseen rows. Groups are chosen for moving together in
/// these very rows, so they must also show that it lasts.
RelationDoubt doubt_relations(const Model& model, std::span<const LinearFit> fits,
                              std::span<const Statistic> statistics) {
  const auto deviations = [&](std::string_view name) -> const std::vector<float>& {
    return std::ranges::find(statistics, name, &Statistic::name)->deviation;
  };
  std::vector<double> ratios;
  std::ranges::transform(deviations("forecast"), deviations("jump"), std::back_inserter(ratios),
                         [](double all, double own) { return all * all / (own * own); });
  double ratio = quantile(ratios, 0.5);
  RelationDoubt doubt;
  if (fits.size() > 1) {
    for (size_t group = 0; group < fits.size(); ++group) {
      for (size_t i = 0; i < model.groups[group].size(); ++i)
        ratios[model.groups[group].signals[i]] = fits[group].later_error_ratios[i];
    }
    ratio = std::max(ratio, quantile(ratios, kLeadersQuantile));
    std::ranges::transform(ratios, std::back_inserter(doubt.widening), [](double later) {
      return static_cast<float>(std::pow(std::clamp(later, 1.0, 10.0), kFadingExponent));
    });
  }
  doubt.trust =
      std::clamp(std::pow(kTrustedErrorRatio / ratio, kDistrustExponent), kLeastTrust, 1.0);
  return doubt;
}

}  // namespace

std::vector<Predictor> LinearMember::predictors() const {
  return {{.name = "forecast", .tolerates_wander = true, .uses_past = true, .gives_band = true},
          {.name = "own",
           .tolerates_wander = true,
           .uses_relations = false,
           .uses_past = true,
           .gives_band = true},
          {.name = "mahalanobis"}};
}

std::vector<Statistic> LinearMember::statistics() const {
  // name, source, residual rows, square rows, quadratic, leading, weight, blame weight
  if (!beside_context_) {
    return {{"forecast", "forecast", 1, 4, false, 0, 4, 0.2},
            {"jump", "own", 1, 2, true, 0, 0.6, 0},
            {"shift", "own", 6, 1, true, 0, 0.8, 1},
            {"mahalanobis", "mahalanobis", 1, 4, false, 0, 1, 0}};
  }
  // What lasts is then found by others, so these may be quicker.
  return {{"forecast", "forecast", 1, 2.6F, false, 0, 5, 0.05},
          {"jump", "own", 1, 2, true, 0, 0.6, 0.5},
          {"shift", "own", 6, 1, true, 0, 1.1, 1},
          {"mahalanobis", "mahalanobis", 1, 4, false, 0, 1.5, 0}};
}

FitResult LinearMember::fit(Training& training) {
  const Model& model = training.model;
  const Fits fits = fit_groups(training, {.forecasts = true});
  FitResult result = held_out(model, fits);
  result.doubt_relations = [&model, fits](std::span<const Statistic> calibrated) {
    return doubt_relations(model, *fits, calibrated);
  };
  return result;
}

void LinearMember::serialize(ModelEntries& entries, const Model& model) {
  maps_.resize(model.groups.size());
  for (size_t group = 0; group < maps_.size(); ++group) {
    const std::string prefix = model.group_prefix(group) + "linear.";
    const size_t size = model.groups[group].size();
    const size_t averages = MovingAverages::kRows.size();
    serialize_map(entries, prefix + "forecast", maps_[group].forecast, averages * size, size);
    serialize_map(entries, prefix + "own", maps_[group].own, averages, size);
    serialize_map(entries, prefix + "mahalanobis", maps_[group].mahalanobis, size, size);
  }
}

void LinearMember::predict(const LinearMaps& maps, const GroupRow& row,
                           std::span<Prediction> predictions) const {
  maps.forecast.apply(row.averages, row.scratch);
  predictions[0].expect(row.group, row.values, row.scratch);
  maps.own.apply(row.averages, row.scratch);
  predictions[1].expect(row.group, row.values, row.scratch);
  row.whiten(maps.mahalanobis, predictions[2]);
}

}  // namespace mscred
