#include "sensors/fitting/sensitivity.h"

#include "sensors/scoring/fusion.h"

namespace mscred {
namespace {

// Leaves a size uncertain by about a seventh.
constexpr size_t kHalvings = 6;
// A step is tried at so many places, after rows that settle the forecasts.
constexpr size_t kStepPlaces = 3;
constexpr size_t kSettlingRows = 60;
constexpr size_t kStepRows = 4;

/// Closes in on the smallest fault of one signal that is caught.
class SizeSearch {
 public:
  SizeSearch(const Model& model, size_t signal)
      : unit_(model.scaler.scale[signal] * model.scaler.deviation[signal]) {
    // Any move of a constant counts alike, once it is more than rounding.
    if (unit_ == 0) unit_ = 1e-3 * std::max(1.0, std::abs(model.scaler.offset[signal]));
    const auto angle = std::ranges::find(model.transforms.angles, signal, &Angle::signal);
    missed_ = unit_ / 128;
    largest_ = angle == model.transforms.angles.end() ? 64 * unit_ : angle->period / 2;
    caught_ = largest_;
  }

  double size() const { return std::sqrt(missed_ * caught_); }
  void note(bool is_caught) { (is_caught ? caught_ : missed_) = size(); }
  /// Infinite if none was caught.
  double smallest() const {
    return caught_ < largest_ ? caught_ : std::numeric_limits<double>::infinity();
  }

 private:
  double unit_;
  double missed_ = 0;
  double caught_ = 0;
  double largest_ = 0;
};

float shifted(const Scaler& scaler, size_t signal, float scaled, double size) {
  return scaler.apply(signal, scaler.offset[signal] + scaler.scale[signal] * scaled + size);
}

/// Tries steps from one row of the history on. Groups do not affect each other's predictions, so
/// one run of the members serves a signal of each.
class StepTrials {
 public:
  StepTrials(const Model& model, const TrainingRows& history, size_t first_row,
             const std::shared_ptr<const Backend>& backend)
      : model_(model),
        history_(history),
        first_row_(first_row),
        judged_(model.signals.size()),
        ensemble_(model, {backend}),
        settled_(model, ensemble_) {
    const size_t start = first_row - std::min(first_row, kSettlingRows);
    ensemble_.load(rows(start, first_row - start));
    for (size_t row = start; row < first_row; ++row) {
      advance(row);
      settled_.add(judged_, row - start);
    }
    ensemble_.serialize(state_);
  }

  /// Each signal's smallest step in this direction.
  std::vector<double> smallest(double sign, StopRequest stop) {
    std::vector<SizeSearch> searches;
    searches.reserve(judged_.size());
    for (size_t signal = 0; signal < judged_.size(); ++signal)
      searches.emplace_back(model_, signal);
    const size_t widest = std::ranges::max(model_.groups, {}, &Group::size).size();
    for (size_t place = 0; place < widest; ++place) {
      stop.throw_if_requested();
      for (size_t halving = 0; halving < kHalvings; ++halving) try_place(place, sign, searches);
    }
    std::vector<double> sizes;
    std::ranges::transform(searches, std::back_inserter(sizes), &SizeSearch::smallest);
    return sizes;
  }

 private:
  struct Trial {
    size_t signal = 0;
    std::vector<Presence> presence;  ///< The other groups are paused.
    Fusion fusion;
    AlarmGate gate;
    bool is_caught = false;
  };

  std::span<const float> rows(size_t first, size_t count) const {
    return std::span(history_.scaled).subspan(first * judged_.size(), count * judged_.size());
  }

  void advance(size_t row) {
    ensemble_.advance(history_.times.ticks[row], history_.times.kind, judged_,
                      settled_.suspicions());
  }

  void try_place(size_t place, double sign, std::span<SizeSearch> searches) {
    const auto sound = rows(first_row_, kStepRows);
    std::vector faulty(sound.begin(), sound.end());
    std::vector<Trial> trials;
    trials.reserve(model_.groups.size());
    for (const Group& group : model_.groups) {
      if (place >= group.size()) continue;
      const size_t signal = group.signals[place];
      for (size_t i = signal; i < faulty.size(); i += judged_.size())
        faulty[i] = shifted(model_.scaler, signal, faulty[i], sign * searches[signal].size());
      trials.push_back(
          {signal, std::vector(judged_.size(), Presence::paused), settled_,
           AlarmGate({model_.threshold(), 1, std::min(model_.alarm.min_length, kStepRows)})});
      for (const size_t member : group.signals) trials.back().presence[member] = Presence::judged;
    }
    StateArchive settled(state_.lists());
    ensemble_.serialize(settled);
    ensemble_.load(faulty);
    for (size_t row = first_row_; row < first_row_ + kStepRows; ++row) {
      advance(row);
      for (Trial& trial : trials) {
        trial.fusion.add(trial.presence, model_.statistics_warm_up_rows());
        const bool changed = trial.gate.add(trial.fusion.geometric_mean() / model_.score_unit);
        trial.is_caught = trial.is_caught || changed ||
                          is_deviating(trial.fusion.evidence().states()[trial.signal]);
      }
    }
    for (const Trial& trial : trials) searches[trial.signal].note(trial.is_caught);
  }

  const Model& model_;
  const TrainingRows& history_;
  size_t first_row_;
  std::vector<Presence> judged_;
  Ensemble ensemble_;
  Fusion settled_;
  StateArchive state_;
};

/// The predictors that give evidence never see a signal's own past, so an offset simply adds to
/// their residuals, and all signals can be tried at once. It must be in alarm on most of the last
/// third of the rows.
std::vector<bool> offsets_caught(const Model& model, std::span<const HeldOutRow> rows,
                                 std::span<const float> offsets) {
  EvidenceTrack track(model);
  const std::vector<Presence> presence(offsets.size());
  std::vector<Prediction> predictions(model.predictors.size());
  std::vector<size_t> alarms(offsets.size());
  const size_t counted = rows.size() / 3;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t place = 0; place < predictions.size(); ++place) {
      Prediction& prediction = predictions[place] = rows[row].predictions[place];
      if (!model.predictors[place].gives_band) continue;
      for (size_t signal = 0; signal < prediction.residuals.size(); ++signal)
        prediction.residuals[signal] += offsets[signal] / prediction.spread_of(signal);
    }
    // As if they came straight after training.
    const auto time = model.last_time + model.alignment.step * static_cast<std::int64_t>(row + 1);
    track.add(predictions, presence, time, model.alignment.kind);
    for (size_t signal = 0; row + counted >= rows.size() && signal < alarms.size(); ++signal)
      alarms[signal] += is_deviating(track.states()[signal]) ? 1U : 0U;
  }
  std::vector<bool> caught;
  std::ranges::transform(alarms, std::back_inserter(caught),
                         [&](size_t count) { return 2 * count > counted; });
  return caught;
}

std::vector<SizeSearch> search_offsets(const Model& model, std::span<const HeldOutRow> rows,
                                       double sign, StopRequest stop) {
  const Scaler& scaler = model.scaler;
  std::vector<float> offsets(model.signals.size());
  std::vector<SizeSearch> searches;
  searches.reserve(offsets.size());
  for (size_t signal = 0; signal < offsets.size(); ++signal) searches.emplace_back(model, signal);
  for (size_t halving = 0; halving < kHalvings; ++halving) {
    stop.throw_if_requested();
    for (size_t signal = 0; signal < offsets.size(); ++signal) {
      offsets[signal] = scaler.standardised(
          signal, shifted(scaler, signal, scaler.mean[signal], sign * searches[signal].size()));
    }
    const std::vector<bool> caught = offsets_caught(model, rows, offsets);
    for (size_t signal = 0; signal < offsets.size(); ++signal)
      searches[signal].note(caught[signal]);
  }
  return searches;
}

}  // namespace

std::vector<Sensitivity> measure_sensitivity(const Model& model, const TrainingRows& rows,
                                             std::span<const HeldOutRow> held_out,
                                             const std::shared_ptr<const Backend>& backend,
                                             StopRequest stop) {
  std::vector<std::vector<double>> steps(model.signals.size());
  for (size_t place = 1; place <= kStepPlaces; ++place) {
    StepTrials trials(model, rows, (rows.rows() - kStepRows) * place / kStepPlaces, backend);
    const std::vector<double> sizes = trials.smallest(place % 2 == 0 ? -1 : 1, stop);
    for (size_t signal = 0; signal < steps.size(); ++signal) steps[signal].push_back(sizes[signal]);
  }
  const std::vector<SizeSearch> up = search_offsets(model, held_out, 1, stop);
  const std::vector<SizeSearch> down = search_offsets(model, held_out, -1, stop);
  std::vector<Sensitivity> result(steps.size());
  for (size_t signal = 0; signal < result.size(); ++signal) {
    if (model.is_condition(signal)) continue;
    std::ranges::sort(steps[signal]);
    const auto or_zero = [](double size) { return std::isfinite(size) ? size : 0; };
    result[signal] = {or_zero(steps[signal][kStepPlaces / 2]),
                      or_zero(std::max(up[signal].smallest(), down[signal].smallest()))};
  }
  // A smaller offset is followed as a part of the trend.
  for (const Trend& trend : model.transforms.trends) {
    double& offset = result[trend.signal].offset;
    if (offset > 0) offset = std::max(offset, trend.leap);
  }
  return result;
}

}  // namespace mscred
