#include "sensors/members/context/context_stream.h"

#include "sensors/members/context/spread_curve.h"

namespace mscred {
namespace {

// Each takes another pass over the group.
constexpr size_t kMostDoubted = 3;
// A signal that deviates is doubted from this residual on.
constexpr float kDeviatingLimit = 1;
// Two signals that explain each other must not take turns at being doubted.
constexpr float kStillDoubted = 1.5;
constexpr float kStillCulprit = 1.25F;
// The rows over which the residuals are averaged that no stand-in has touched.
constexpr float kPlainRows = 16;
constexpr float kLeastPlainOffset = 0.5F;

/// Of two signals that disagree, the one that has left its usual range is more likely at fault.
float unlikeliness(float standard) {
  return std::clamp(std::abs(standard) / 2.5F, 1.0F, 2.0F);
}

/// Signals that stand in for each other could otherwise run away together.
float plausible(float expected) {
  constexpr float kFarthestStandIn = 6;
  return std::clamp(expected, -kFarthestStandIn, kFarthestStandIn);
}

/// The place of the signal that is furthest beyond belief, if any is.
std::optional<size_t> oddest(std::span<const size_t> signals, std::span<const float> doubt,
                             const TimedRow& row, const Prediction& prediction) {
  std::optional<size_t> found;
  float highest = 0;
  for (size_t place = 0; place < signals.size(); ++place) {
    const float oddness = doubt[place] * std::abs(prediction.residuals[signals[place]]);
    const float rank = oddness * unlikeliness(row.standard[signals[place]]);
    if (oddness <= 1 || rank <= highest) continue;
    found = place;
    highest = rank;
  }
  return found;
}

}  // namespace

ContextStream::ContextStream(const Model& model, Fits fits)
    : model_(model),
      fits_(std::move(fits)),
      replaced_(model.signals.size()),
      stand_ins_(model.signals.size()),
      plain_offsets_(model.signals.size()) {
  for (const Group& group : model.groups) features_.emplace_back(model, group);
}

void ContextStream::predict(const TimedRow& row, std::span<Prediction> predictions) {
  predictions[0].expected.resize(replaced_.size());
  predictions[0].spreads.resize(replaced_.size());
  for (size_t group = 0; group < features_.size(); ++group)
    predict_group(group, row, predictions[0]);
  stand_ins_ = predictions[0].expected;
  ++next_row_;
}

// A faulty signal would spoil what its neighbours are expected to read. So the oddest is replaced
// by its own expected value, and the others are expected again.
void ContextStream::predict_group(size_t group, const TimedRow& row, Prediction& prediction) {
  const ContextGroup& fit = fits_(group, next_row_);
  const std::vector<size_t>& signals = model_.groups[group].signals;
  ContextFeatures& features = features_[group];
  features.next_row();
  doubt_.assign(signals.size(), 0);
  const std::span doubt = doubt_;
  bool any_absent = false;
  for (size_t place = 0; place < signals.size(); ++place) {
    const size_t signal = signals[place];
    const bool absent = row.presence[signal] == Presence::absent;
    features.set(place, absent ? plausible(stand_ins_[signal]) : row.standard[signal]);
    any_absent = any_absent || absent;
    if (!absent && !model_.is_condition(signal)) {
      doubt[place] =
          (replaced_[signal] != 0 ? kStillDoubted : 1) /
          (row.suspicions[signal] == Suspicion::deviating ? kDeviatingLimit : fit.limit[place]);
    }
  }
  expect(group, fit, row, prediction);
  for (size_t place = 0; any_absent && place < signals.size(); ++place) {
    if (row.presence[signals[place]] == Presence::absent)
      features.set(place, plausible(prediction.expected[signals[place]]));
  }
  if (any_absent) expect(group, fit, row, prediction);

  std::optional<size_t> next = lasting_culprit(signals, doubt, row, prediction);
  for (const size_t signal : signals) replaced_[signal] = 0;
  for (size_t left = std::min(kMostDoubted, signals.size() / 2); left > 0; --left) {
    if (!next) next = oddest(signals, doubt, row, prediction);
    if (!next) break;
    const size_t place = *next;
    next.reset();
    doubt[place] = 0;
    replaced_[signals[place]] = 1;
    features.set(place, plausible(prediction.expected[signals[place]]));
    expect(group, fit, row, prediction);
  }
}

// The first signal to pass its tolerance may only be the faulty one's neighbour. Replacing it would
// then hide the fault for good, so the choice rests on the residuals before any replacement.
std::optional<size_t> ContextStream::lasting_culprit(std::span<const size_t> signals,
                                                     std::span<const float> doubt,
                                                     const TimedRow& row,
                                                     const Prediction& prediction) {
  std::optional<size_t> culprit;
  bool any_deviates = false;
  float highest = kLeastPlainOffset;
  for (size_t place = 0; place < signals.size(); ++place) {
    if (doubt[place] == 0) continue;
    const size_t signal = signals[place];
    float& offset = plain_offsets_[signal];
    offset += (prediction.residuals[signal] - offset) / kPlainRows;
    any_deviates = any_deviates || row.suspicions[signal] == Suspicion::deviating;
    const float size = std::abs(offset) * unlikeliness(row.standard[signal]) *
                       (replaced_[signal] != 0 ? kStillCulprit : 1);
    if (size > highest) culprit = place;
    highest = std::max(highest, size);
  }
  return any_deviates ? culprit : std::nullopt;
}

void ContextStream::expect(size_t group, const ContextGroup& fit, const TimedRow& row,
                           Prediction& prediction) {
  const ContextFeatures& features = features_[group];
  columns_.resize(features.owners().size());
  fit.linear.apply(features.features(), columns_);
  MaskedNetwork::Hidden first{};
  if (!fit.network.weights.empty()) first = fit.network.first_layer(features.features());
  for (size_t place = 0; place < fit.limit.size(); ++place) {
    const size_t signal = model_.groups[group].signals[place];
    const float value = row.standard[signal];
    Estimate estimate;
    if (fit.network_gain[place] > 0) {
      estimate = fit.network.estimate(features.features(), first, place);
      estimate.spread =
          std::max(fit.least_spread[place], estimate.spread * fit.network_gain[place]);
    } else {
      const auto numbers = std::span(fit.curves).subspan(place * SpreadCurve::kNumbers);
      estimate = SpreadCurve{numbers.first<SpreadCurve::kNumbers>()}.at(
          features.value_of(columns_, place, value));
    }
    prediction.expected[signal] = estimate.mean;
    prediction.spreads[signal] =
        estimate.spread * fit.widening[place] + features.start_up_error(fit.linear, place);
    prediction.residuals[signal] = (value - estimate.mean) / prediction.spreads[signal];
  }
}

void ContextStream::restart() {
  for (ContextFeatures& features : features_) features.restart();
}

void ContextStream::serialize(StateArchive& archive) {
  for (ContextFeatures& features : features_) features.serialize(archive);
  archive.keep("context.replaced", replaced_);
  archive.keep("context.stand_ins", stand_ins_);
  archive.keep("context.plain_offsets", plain_offsets_);
}

}  // namespace mscred
