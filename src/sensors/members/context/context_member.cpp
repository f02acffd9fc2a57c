#include "sensors/members/context/context_member.h"

#include "core/moments.h"
#include "models/context_fit.h"
#include "sensors/fitting/fit.h"
#include "sensors/members/context/context_stream.h"
#include "sensors/members/context/spread_curve.h"

namespace mscred {
namespace {

// More rows would change the fits by less than their noise.
constexpr size_t kMostContextSamples = 16'000;
// The network is held out by thirds, and needs this many rows to be worth a try.
constexpr size_t kNetworkFolds = 3;
constexpr size_t kFewestNetworkSamples = 1500;
// The mean loss by which it must beat the linear fit.
constexpr double kLeastNetworkGain = 0.1;
// Of its spread on all rows, lest the network be too sure of a calm regime.
constexpr float kLeastNetworkSpread = 0.3F;
// A signal is not believed beyond this residual, nor within so many times its usual high ones.
constexpr float kLeastLimit = 4;
constexpr float kLimitMargin = 1.3F;
// What is left of the weight of all that rests on relations, if those came about by chance.
constexpr double kChanceTrust = 0.25;

/// One group's fit, and for each part of the history one that has not seen it.
class GroupFitter {
 public:
  GroupFitter(const Training& training, const Group& group)
      : training_(training), group_(group), features_(training.model, group) {
    gather_samples();
    maps_ = fit_context_maps(samples_, training.stop);
    fit_curves();
    if (samples_.count() >= kFewestNetworkSamples && group.size() > 1 && !maps_.is_by_chance)
      try_network();
    for (size_t place = 0; place < group.size(); ++place) {
      fit_.limit.push_back(
          std::max(kLeastLimit, kLimitMargin * quantile(residual_sizes(place), 0.99)));
      const bool is_linear = fit_.network_gain[place] == 0;
      fit_.widening.push_back(is_linear ? maps_.fading[place] : 1);
    }
    fit_.linear = maps_.all;
  }

  const ContextGroup& fit() const { return fit_; }
  bool is_by_chance() const { return maps_.is_by_chance; }

  /// For equal parts of the history.
  std::vector<ContextGroup> held_out_fits() const {
    std::vector parts(ContextMaps::kFolds * kNetworkFolds, fit_);
    for (size_t part = 0; part < parts.size(); ++part) {
      parts[part].linear = maps_.held_out.at(part / kNetworkFolds);
      if (!fit_.network.weights.empty())
        parts[part].network = networks_.at(part / ContextMaps::kFolds);
      std::ranges::fill(parts[part].widening, 1);
    }
    return parts;
  }

 private:
  void gather_samples() {
    const size_t signals = training_.model.signals.size();
    const size_t stride = ceil_div(training_.rows.rows(), kMostContextSamples);
    samples_.owners = features_.owners();
    values_.resize(group_.size());
    for (size_t row = 0; row < training_.rows.rows(); ++row) {
      if (training_.rows.depth[row] == 0) features_.restart();
      features_.next_row();
      for (size_t place = 0; place < group_.size(); ++place) {
        const float value = training_.standard[row * signals + group_.signals[place]];
        features_.set(place, value);
        if (row % stride == 0) values_[place].push_back(value);
      }
      if (row % stride == 0)
        std::ranges::copy(features_.features(), std::back_inserter(samples_.features));
    }
  }

  /// [signals][samples]
  std::vector<std::vector<float>> linear_predictions(bool held_out) const {
    std::vector<std::vector<float>> predictions(group_.size());
    std::vector<float> columns(samples_.owners.size());
    for (size_t i = 0; i < samples_.count(); ++i) {
      const size_t fold = i * ContextMaps::kFolds / samples_.count();
      (held_out ? maps_.held_out.at(fold) : maps_.all).apply(samples_.row(i), columns);
      for (size_t place = 0; place < group_.size(); ++place)
        predictions[place].push_back(features_.value_of(columns, place, values_[place][i]));
    }
    return predictions;
  }

  void fit_curves() {
    const auto fitted = linear_predictions(false);
    const auto held_out = linear_predictions(true);
    estimates_.resize(group_.size());
    fit_.network_gain.resize(group_.size());
    for (size_t place = 0; place < group_.size(); ++place) {
      const float least =
          fit_.least_spread.emplace_back(training_.least_spreads[group_.signals[place]]);
      const auto numbers = SpreadCurve::fit(values_[place], fitted[place], held_out[place], least);
      std::ranges::copy(numbers, std::back_inserter(fit_.curves));
      const SpreadCurve curve{std::span(numbers).first<SpreadCurve::kNumbers>()};
      for (const float predicted : held_out[place])
        estimates_[place].push_back(curve.at(predicted));
    }
  }

  /// A signal must gain on every third, and the others take no part in the next network.
  void try_network() {
    const Model& model = training_.model;
    std::vector<size_t> targets;
    for (size_t place = 0; place < group_.size(); ++place) {
      const size_t signal = group_.signals[place];
      if (!features_.is_angle(place) && !model.is_condition(signal) &&
          model.scaler.scale[signal] != 0)
        targets.push_back(place);
    }
    const MaskedNetwork::Run run{training_.backend, model.settings.seed, training_.stop};
    auto estimates = estimates_;
    for (size_t fold = kNetworkFolds; fold-- > 0 && !targets.empty();) {
      const size_t first = samples_.count() * fold / kNetworkFolds;
      const size_t end = samples_.count() * (fold + 1) / kNetworkFolds;
      const MaskedNetwork& network = networks_.at(fold) =
          MaskedNetwork::train(samples_, targets, {first, end}, run);
      std::vector<double> gains(group_.size());
      for (size_t i = first; i < end; ++i) {
        const MaskedNetwork::Hidden hidden = network.first_layer(samples_.row(i));
        for (const size_t place : targets) {
          Estimate& own = estimates[place][i] = network.estimate(samples_.row(i), hidden, place);
          own.spread = std::max(own.spread, fit_.least_spread[place]);
          // Student's scale is this share of the deviation that the curve gives.
          Estimate linear = estimates_[place][i];
          linear.spread = std::max(0.8F * linear.spread, fit_.least_spread[place]);
          gains[place] += linear.loss(values_[place][i]) - own.loss(values_[place][i]);
        }
      }
      std::erase_if(targets, [&](size_t place) {
        return gains[place] < kLeastNetworkGain * static_cast<double>(end - first);
      });
    }
    if (targets.empty()) return;
    fit_.network = MaskedNetwork::train(samples_, targets, {}, run);
    for (const size_t place : targets) adopt_network(place, std::move(estimates[place]));
  }

  void adopt_network(size_t place, std::vector<Estimate> held_out) {
    estimates_[place] = std::move(held_out);
    const float gain = fit_.network_gain[place] =
        std::max(1.0F, robust_deviation(residual_sizes(place)));
    std::vector<float> errors;
    errors.reserve(samples_.count());
    for (size_t i = 0; i < samples_.count(); ++i)
      errors.push_back(std::abs(values_[place][i] - estimates_[place][i].mean));
    float& least = fit_.least_spread[place];
    least = std::max(least, kLeastNetworkSpread * robust_deviation(std::move(errors)));
    for (Estimate& estimate : estimates_[place])
      estimate.spread = std::max(estimate.spread * gain, least);
  }

  /// Of a signal's held-out residuals, in their spreads.
  std::vector<float> residual_sizes(size_t place) const {
    std::vector<float> sizes;
    for (size_t i = 0; i < samples_.count(); ++i) {
      const Estimate& estimate = estimates_[place][i];
      sizes.push_back(std::abs(values_[place][i] - estimate.mean) / estimate.spread);
    }
    return sizes;
  }

  const Training& training_;
  const Group& group_;
  ContextFeatures features_;
  ContextSamples samples_;
  std::vector<std::vector<float>> values_;        ///< [signals][samples]
  std::vector<std::vector<Estimate>> estimates_;  ///< of those, held out
  ContextMaps maps_;
  std::array<MaskedNetwork, kNetworkFolds> networks_;
  ContextGroup fit_;
};

}  // namespace

std::vector<Predictor> ContextMember::predictors() const {
  return {{.name = "context",
           .slack = 0.2,
           .gives_band = true,
           .symptoms = {Symptom::offset, Symptom::unrest},
           .negligible_offset = 0.1F}};
}

std::vector<Statistic> ContextMember::statistics() const {
  return {{.name = "context",
           .source = "context",
           .square_rows = 4,
           .weight = 0.3,
           .blame_weight = 0.03}};
}

FitResult ContextMember::fit(Training& training) {
  const auto parts = std::make_shared<std::vector<std::vector<ContextGroup>>>();
  size_t by_chance = 0;
  for (const Group& group : training.model.groups) {
    const GroupFitter fitter(training, group);
    groups_.push_back(fitter.fit());
    by_chance += fitter.is_by_chance() ? 1U : 0U;
    parts->push_back(fitter.held_out_fits());
  }
  const auto held_out = [parts, rows = training.rows.rows()](size_t group, size_t row) -> auto& {
    return (*parts)[group][row * (*parts)[group].size() / rows];
  };
  const double trust = 2 * by_chance > groups_.size() ? kChanceTrust : 1;
  return {
      .held_out_stream = [&model = training.model,
                          held_out] { return std::make_unique<ContextStream>(model, held_out); },
      .doubt_relations =
          [trust](std::span<const Statistic> /*calibrated*/) {
            return RelationDoubt{.trust = trust};
          }};
}

void ContextMember::serialize(ModelEntries& entries, const Model& model) {
  groups_.resize(model.groups.size());
  for (size_t index = 0; index < groups_.size(); ++index) {
    ContextGroup& group = groups_[index];
    const std::string prefix = model.group_prefix(index) + "context.";
    const size_t size = model.groups[index].size();
    const size_t columns = ContextFeatures(model, model.groups[index]).owners().size();
    entries.tensor(prefix + "weight", group.linear.weights,
                   {ContextSamples::kFeaturesPerColumn * columns, columns});
    entries.tensor(prefix + "bias", group.linear.bias, {columns});
    entries.tensor(prefix + "curves", group.curves, {size, SpreadCurve::kNumbers});
    entries.tensor(prefix + "network_gain", group.network_gain, {size});
    entries.tensor(prefix + "least_spread", group.least_spread, {size});
    entries.tensor(prefix + "widening", group.widening, {size});
    entries.tensor(prefix + "limit", group.limit, {size});
    if (std::ranges::any_of(group.network_gain, [](float gain) { return gain > 0; })) {
      entries.network(prefix, MaskedNetwork::shape(columns).parameter_layout(),
                      group.network.weights);
    }
  }
}

std::unique_ptr<MemberStream> ContextMember::stream(const Model& model,
                                                    const StreamOptions& /*options*/) const {
  return std::make_unique<ContextStream>(
      model, [this](size_t group, size_t /*row*/) -> auto& { return groups_[group]; });
}

size_t ContextMember::network_weights() const {
  size_t count = 0;
  for (const ContextGroup& group : groups_) count += group.network.weights.size();
  return count;
}

}  // namespace mscred
