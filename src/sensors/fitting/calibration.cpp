#include "sensors/fitting/calibration.h"

#include <numeric>

#include "core/moments.h"
#include "core/view.h"
#include "sensors/fitting/bands.h"
#include "sensors/fitting/grouping.h"
#include "sensors/fitting/tolerances.h"
#include "sensors/score_limits.h"
#include "sensors/scoring/fusion.h"

namespace mscred {
namespace {

// A signal's variance grows by this times the square of the share that is wander.
constexpr double kWanderWeight = 30;
// The top of the normal range, for a contribution and for a statistic.
constexpr double kTopQuantile = 0.995;
// How many times the top of plain noise a signal's contribution may reach undamped.
constexpr float kSpikeAllowance = 3;
constexpr size_t kQuantileSamples = 8192;
// The held-out rows that simulated offsets last for.
constexpr size_t kTrialRows = 1000;

/// Runs the model over its held-out training rows, as often as calibration needs.
struct Replay {
  const Model& model;
  const TrainingRows& history;
  std::span<const FitResult> fits;
  size_t first_row = 0;
  const std::shared_ptr<const Backend>& backend;
  StopRequest stop;

  /// How many rows from this one on are scored.
  size_t rows_from(size_t row) const { return history.warm_rows(model, std::max(row, first_row)); }

  /// `visit` gets the count of the rows that were scored before.
  void run(const std::function<void(size_t index, Fusion&)>& visit) const {
    const size_t signals = model.signals.size();
    const size_t rows_per_load = rows_per_block(signals);
    Ensemble ensemble(model, {backend}, fits);
    Fusion fusion(model, ensemble);
    std::vector<Presence> presence(signals);
    size_t index = 0;
    for (size_t row = 0; row < history.rows(); ++row) {
      if (row % rows_per_load == 0) {
        stop.throw_if_requested();
        const size_t count = std::min(rows_per_load, history.rows() - row);
        ensemble.load(std::span(history.scaled).subspan(row * signals, count * signals));
      }
      if (history.depth[row] == 0) {
        ensemble.restart();
        fusion.restart();
      }
      ensemble.advance(history.times.ticks[row], history.times.kind, presence, fusion.suspicions());
      if (row < first_row || history.depth[row] < model.statistics_warm_up_rows()) continue;
      fusion.add(presence, history.depth[row]);
      visit(index++, fusion);
    }
  }
};

/// The sums behind one residual's deviation.
struct ResidualSums {
  double squares = 0;
  double unseen_squares = 0;  ///< on the rows that the networks have not seen
  std::array<double, kHistoryParts> parts{};

  /// The share of the squares that comes from the differences between the parts of the history.
  double wander(double rows) const {
    const double between = std::inner_product(parts.begin(), parts.end(), parts.begin(), 0.0);
    return squares > 0 ? between * kHistoryParts / rows / squares : 0;
  }
};

float deviation_of(const ResidualSums& sums, const Predictor& source, double rows,
                   double unseen_rows) {
  double square = sums.squares / rows;
  if (source.has_seen_history) square = std::max(square, sums.unseen_squares / unseen_rows);
  // Where a signal wanders, as a warming pump does, its future will be as surprising as the parts
  // of its history are to each other, and more so.
  if (!source.tolerates_wander) square *= 1 + kWanderWeight * std::pow(sums.wander(rows), 2);
  return static_cast<float>(std::sqrt(square) + source.slack);
}

void choose_statistics(Model& model) {
  const size_t signals = model.signals.size();
  for (const auto& member : model.members) {
    for (Statistic& statistic : member->statistics()) {
      if (signals > kMostUngroupedSignals) statistic.leading = kLeadingSignals;
      statistic.deviation.assign(signals, 1);
      statistic.damping.assign(signals, 1);
      model.statistics.push_back(std::move(statistic));
    }
  }
  normalise_weights(model.statistics);
}

/// The least deviation of a signal's residual, in its standard deviations, if it hardly ever moves.
/// One stray count in a month must not outweigh all else, but some in a row do count.
float least_deviation(const Model& model, const Statistic& statistic, size_t signal) {
  constexpr float kOfConstant = 0.2F;
  constexpr float kConstantSpreads = 2;
  constexpr float kOfRange = 1.0F / 6;
  if (!model.needs.judges_signals) return 0;
  const bool in_spreads = !model.predictor_of(statistic).symptoms.empty();
  if (model.scaler.scale[signal] == 0) return in_spreads ? kConstantSpreads : kOfConstant;
  const bool is_rare = model.normal_low[signal] == model.normal_high[signal];
  return is_rare && !in_spreads && statistic.residual_rows == 1
             ? kOfRange / model.scaler.deviation[signal]
             : 0;
}

void measure_deviations(Model& model, const Replay& replay, ToleranceFit& tolerances) {
  const size_t rows = replay.rows_from(0);
  const size_t unseen = replay.rows_from(model.settings.fit_rows(model.record.rows));
  std::vector<ResidualSums> cells(model.statistics.size() * model.signals.size());
  replay.run([&](size_t row, const Fusion& fusion) {
    tolerances.add_symptoms(row, fusion);
    const size_t part = row * kHistoryParts / rows;
    auto cell = cells.begin();
    for (const StatisticTrack& track : fusion.tracks()) {
      for (const double residual : track.averaged_residuals()) {
        ResidualSums& sums = *cell++;
        sums.squares += residual * residual;
        if (row >= rows - unseen) sums.unseen_squares += residual * residual;
        sums.parts.at(part) += residual;
      }
    }
  });
  tolerances.set_units();
  auto cell = cells.begin();
  for (Statistic& statistic : model.statistics) {
    for (size_t signal = 0; signal < model.signals.size(); ++signal) {
      float& deviation = statistic.deviation[signal];
      deviation = deviation_of(*cell++, model.predictor_of(statistic), static_cast<double>(rows),
                               static_cast<double>(unseen));
      deviation = std::max(deviation, least_deviation(model, statistic, signal));
    }
  }
}

void apply_doubt(Model& model, const RelationDoubt& doubt) {
  for (Statistic& statistic : model.statistics) {
    if (!model.predictor_of(statistic).uses_relations) continue;
    statistic.weight *= doubt.trust;
    for (size_t signal = 0; signal < doubt.widening.size(); ++signal)
      statistic.deviation[signal] *= doubt.widening[signal];
  }
  normalise_weights(model.statistics);
}

/// A signal's high contributions are brought down to a few times what Gaussian noise would give.
/// Less is left of those that are alike all through the history, as a valve's are.
float damping_of(const std::vector<float>& contributions, const Statistic& statistic) {
  std::vector<float> highs;
  std::vector<float> highest;
  const size_t length = ceil_div(contributions.size(), kHistoryParts);
  for (auto rest = std::span(contributions); !rest.empty();) {
    const auto part = rest.first(std::min(length, rest.size()));
    highs.push_back(quantile(std::vector(part.begin(), part.end()), kTopQuantile));
    highest.push_back(std::ranges::max(part));
    rest = rest.subspan(part.size());
  }
  const float usual_high = quantile(highs, 0.5);
  const float likeness = usual_high > 0 ? usual_high / quantile(highest, 0.5) : 0;
  const float high = std::max(quantile(contributions, kTopQuantile) / kSpikeAllowance,
                              usual_high * std::pow(likeness, 3.0F));
  const float of_noise = 1 + 7 / std::pow(statistic.square_rows, 0.85F);
  return std::max(1.0F, high / of_noise);
}

void measure_damping(Model& model, const Replay& replay, ToleranceFit& tolerances) {
  constexpr size_t kMostSamplesOfAll = 4'000'000;
  const size_t kept =
      std::clamp(kMostSamplesOfAll / model.signals.size(), kQuantileSamples / 4, kQuantileSamples);
  const size_t stride = ceil_div(replay.rows_from(0), kept);
  std::vector<std::vector<float>> samples(model.statistics.size() * model.signals.size());
  replay.run([&](size_t row, const Fusion& fusion) {
    tolerances.add_averages(row, fusion);
    if (row % stride != 0) return;
    auto of_signal = samples.begin();
    for (const StatisticTrack& track : fusion.tracks()) {
      for (const float contribution : track.contributions()) (of_signal++)->push_back(contribution);
    }
  });
  tolerances.set_tolerances();
  auto of_signal = samples.begin();
  for (Statistic& statistic : model.statistics) {
    for (float& damping : statistic.damping) damping = damping_of(*of_signal++, statistic);
  }
}

HeldOutRow symptoms_of(const Model& model, const Fusion& fusion) {
  HeldOutRow row{std::vector<Prediction>(model.predictors.size())};
  for (size_t place = 0; place < model.predictors.size(); ++place) {
    const Prediction& prediction = fusion.predictions()[place];
    if (!model.predictors[place].symptoms.empty())
      row.predictions[place] = {.residuals = prediction.residuals, .spreads = prediction.spreads};
  }
  return row;
}

HeldOutScores measure_tops(Model& model, const Replay& replay) {
  const size_t stride = ceil_div(replay.rows_from(0), kQuantileSamples);
  std::vector<std::vector<double>> samples(model.statistics.size());
  HeldOutScores scores;
  const size_t rows = replay.rows_from(0);
  BandFit bands(model, rows);
  replay.run([&](size_t row, const Fusion& fusion) {
    scores.statistics.push_back(static_cast<float>(fusion.geometric_mean()));
    if (!model.evidence.empty()) {
      scores.evidence.push_back(std::ranges::max(fusion.evidence().evidence()));
      bands.add(row, fusion.predictions());
      if (row + kTrialRows >= rows) scores.last_rows.push_back(symptoms_of(model, fusion));
    }
    if (row % stride != 0) return;
    for (size_t i = 0; i < samples.size(); ++i) samples[i].push_back(fusion.tracks()[i].score());
  });
  // In a geometric mean, the tops come to one common factor.
  double factor = 1;
  for (size_t i = 0; i < samples.size(); ++i) {
    Statistic& statistic = model.statistics[i];
    statistic.top = quantile(samples[i], kTopQuantile);
    factor *= std::pow(statistic.top, statistic.weight);
  }
  for (float& score : scores.statistics) score = static_cast<float>(score / factor);
  if (!model.evidence.empty()) bands.set_bands();
  return scores;
}

std::vector<float> own_scores(const Replay& replay) {
  const std::vector<Presence> presence(replay.model.signals.size());
  std::vector<float> scores;
  Assessment assessment;
  replay.run([&](size_t /*row*/, Fusion& fusion) {
    fusion.assess({.presence = presence}, assessment);
    scores.push_back(assessment.score);
  });
  return scores;
}

std::vector<float> with_repeats(std::span<const float> scores, const Replay& replay) {
  const TrainingRows& history = replay.history;
  if (scores.empty()) return {};
  const size_t warm_up = replay.model.statistics_warm_up_rows();
  std::vector<float> all;
  auto score = scores.begin();
  for (size_t row = replay.first_row; row < history.rows(); ++row) {
    if (history.depth[row] >= warm_up) all.insert(all.end(), 1 + history.repeats[row], *score++);
  }
  return all;
}

}  // namespace

size_t first_calibration_row(const Model& model) {
  return model.needs.cross_validates ? model.statistics_warm_up_rows()
                                     : model.settings.fit_rows(model.record.rows);
}

HeldOutScores calibrate(Model& model, const TrainingRows& rows, std::span<const FitResult> fits,
                        const std::shared_ptr<const Backend>& backend, StopRequest stop) {
  Replay replay{model, rows, fits, first_calibration_row(model), backend, stop};
  for (const FitResult& fit : fits) replay.first_row = std::max(replay.first_row, fit.first_row);
  choose_statistics(model);
  ToleranceFit tolerances(model, rows, replay.rows_from(0));
  if (!model.is_fused() && model.evidence.empty())
    return {with_repeats(own_scores(replay), replay)};
  measure_deviations(model, replay, tolerances);
  for (const FitResult& fit : fits) {
    if (!fit.doubt_relations) continue;
    const RelationDoubt doubt = fit.doubt_relations(model.statistics);
    apply_doubt(model, doubt);
    tolerances.doubt_groups(doubt.trust);
  }
  measure_damping(model, replay, tolerances);
  HeldOutScores scores = measure_tops(model, replay);
  scores.statistics = with_repeats(scores.statistics, replay);
  scores.evidence = with_repeats(scores.evidence, replay);
  return scores;
}

}  // namespace mscred
