#include "sensors/members/shape/shape_member.h"

#include <set>

#include "core/moments.h"
#include "sensors/fitting/fit.h"
#include "sensors/score_limits.h"

namespace mscred {
namespace {

constexpr auto kWindows = ShapeMember::kWindows;
constexpr size_t kFeatures = ShapeMember::kFeatures;
constexpr size_t kPrototypes = ShapeMember::kPrototypes;
constexpr size_t kPrototypesPerPart = kPrototypes / kHistoryParts;
static_assert(std::has_single_bit(kPrototypesPerPart));
// A window is looked at this many times while it passes.
constexpr size_t kLooksPerWindow = 4;
constexpr size_t kMostCandidates = 400;
// A signal with fewer values is a switch or a setting, whose every new one would be odd.
constexpr size_t kFewestValues = 8;
// The usual distance is at least this, in the features' deviations.
constexpr float kLeastDistance = 0.5F;
constexpr double kUsualQuantile = 0.7;
// A history with fewer windows, end to end, has not shown their variety.
constexpr size_t kFewestWindows = 30;

using Features = std::array<float, kFeatures>;

/// The level is left to the other members.
MSCRED_VECTORISED Features features_of(std::span<const float> window) {
  constexpr size_t kLanes = 8;
  static_assert(kWindows[0] % kLanes == 0 && kWindows[1] % kLanes == 0);
  using Lanes = std::array<float, kLanes>;
  const auto fold = [](const Lanes& lanes, auto join) {
    return join(join(join(lanes[0], lanes[4]), join(lanes[2], lanes[6])),
                join(join(lanes[1], lanes[5]), join(lanes[3], lanes[7])));
  };
  const float* const values = window.data();
  std::array<float, kWindows.back()> step_sizes;  // NOLINT(*-member-init): it is filled here
  step_sizes[0] = 0;
  for (size_t i = 1; i < window.size(); ++i) step_sizes[i] = std::abs(values[i] - values[i - 1]);
  Lanes sums{};
  for (size_t first = 0; first < window.size(); first += kLanes) {
#pragma omp simd
    for (size_t i = 0; i < kLanes; ++i) sums[i] += values[first + i];
  }
  const auto count = static_cast<float>(window.size());
  const float mean = fold(sums, std::plus()) / count;
  Lanes below{};
  Lanes above{};
  Lanes squares{};
  Lanes steps{};
  Lanes step_squares{};
  Lanes largest_steps{};
  for (size_t first = 0; first < window.size(); first += kLanes) {
#pragma omp simd
    for (size_t i = 0; i < kLanes; ++i) {
      const float offset = values[first + i] - mean;
      const float step = step_sizes[first + i];
      below[i] = greater(below[i], -offset);
      above[i] = greater(above[i], offset);
      squares[i] += offset * offset;
      steps[i] += step;
      step_squares[i] += step * step;
      largest_steps[i] = greater(largest_steps[i], step);
    }
  }
  const auto most = [&](const Lanes& lanes) {
    return fold(lanes, [](float a, float b) { return greater(a, b); });
  };
  return {most(below),
          most(above),
          std::sqrt(fold(squares, std::plus()) / count),
          most(below) + most(above),
          std::sqrt(fold(step_squares, std::plus()) / count),
          fold(steps, std::plus()) / count,
          most(largest_steps)};
}

Features weighted(Features features, const float* weights) {
  for (size_t i = 0; i < kFeatures; ++i) features[i] *= weights[i];
  return features;
}

float square_distance(const Features& features, const float* other) {
  float sum = 0;
  for (size_t i = 0; i < kFeatures; ++i) sum += (features[i] - other[i]) * (features[i] - other[i]);
  return sum;
}

/// `prototypes` is [features, prototypes].
MSCRED_VECTORISED float nearest_distance(const Features& features, const float* prototypes,
                                         size_t unseen_part) {
  constexpr float kFar = std::numeric_limits<float>::max();
  std::array<float, kPrototypesPerPart> nearest{};
  nearest.fill(kFar);
  for (size_t part = 0; part < kHistoryParts; ++part) {
    if (part == unseen_part) continue;
    const float* const own = prototypes + part * kPrototypesPerPart;
#pragma omp simd
    for (size_t i = 0; i < kPrototypesPerPart; ++i) {
      float sum = 0;
      for (size_t feature = 0; feature < kFeatures; ++feature) {
        const float difference = features[feature] - own[feature * kPrototypes + i];
        sum += difference * difference;
      }
      nearest[i] = lesser(nearest[i], sum);
    }
  }
  for (size_t half = kPrototypesPerPart / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) nearest[i] = lesser(nearest[i], nearest[i + half]);
  }
  return std::sqrt(nearest[0]);
}

/// Each next one is the farthest from those so far, so that rare shapes have one too.
void choose_prototypes(std::span<const Features> windows, size_t part,
                       std::span<float> prototypes) {
  std::vector distances(windows.size(), std::numeric_limits<float>::max());
  for (size_t count = 0; count < kPrototypesPerPart; ++count) {
    const Features& next =
        windows[static_cast<size_t>(std::ranges::max_element(distances) - distances.begin())];
    for (size_t feature = 0; feature < kFeatures; ++feature)
      prototypes[feature * kPrototypes + part * kPrototypesPerPart + count] = next[feature];
    for (size_t i = 0; i < windows.size(); ++i)
      distances[i] = std::min(distances[i], square_distance(windows[i], next.data()));
  }
}

using WindowsByPart = std::array<std::vector<Features>, kHistoryParts>;

WindowsByPart windows_of(std::span<const float> values, const TrainingRows& rows, size_t length) {
  WindowsByPart parts;
  const size_t stride = std::max<size_t>(2, values.size() / kHistoryParts / kMostCandidates);
  for (size_t end = length; end <= values.size(); end += stride) {
    if (rows.depth[end - 1] + 1 < length) continue;
    parts.at((end - 1) * kHistoryParts / values.size())
        .push_back(features_of(values.subspan(end - length, length)));
  }
  return parts;
}

/// Appends the weights and the prototypes. They make the usual held-out distance 1.
void fit_windows(WindowsByPart parts, float least_spread, ShapeMember& member) {
  Features weights{};
  std::vector<float> prototypes(kFeatures * kPrototypes);
  if (std::ranges::none_of(parts, &std::vector<Features>::empty)) {
    for (size_t i = 0; i < kFeatures; ++i) {
      Moments moments;
      for (const auto& part : parts) {
        for (const Features& window : part) moments.add(window[i]);
      }
      weights[i] = 1 / (static_cast<float>(moments.deviation()) + least_spread);
    }
    for (size_t part = 0; part < kHistoryParts; ++part) {
      for (Features& window : parts.at(part)) window = weighted(window, weights.data());
      choose_prototypes(parts.at(part), part, prototypes);
    }
    std::vector<float> distances;
    for (size_t part = 0; part < kHistoryParts; ++part) {
      for (const Features& window : parts.at(part))
        distances.push_back(nearest_distance(window, prototypes.data(), part));
    }
    const float usual = std::max(quantile(std::move(distances), kUsualQuantile), kLeastDistance);
    for (float& weight : weights) weight /= usual;
    for (float& number : prototypes) number /= usual;
  }
  std::ranges::copy(weights, std::back_inserter(member.weights));
  std::ranges::copy(prototypes, std::back_inserter(member.prototypes));
}

bool is_continuous(std::span<const float> values) {
  std::set<float> seen;
  return std::ranges::any_of(values, [&](float value) {
    seen.insert(value);
    return seen.size() >= kFewestValues;
  });
}

class ShapeStream : public MemberStream {
 public:
  /// With the rows of a history, it does not look at the part that it is in.
  ShapeStream(const ShapeMember& member, size_t signals, size_t history_rows = 0)
      : member_(member),
        history_rows_(history_rows),
        last_rows_(signals * kWindows.back()),
        sound_rows_(signals),
        distances_(signals * kWindows.size()) {}

  void predict(const TimedRow& row, std::span<Prediction> predictions) override {
    const size_t part =
        history_rows_ == 0 ? kHistoryParts : next_row_ * kHistoryParts / history_rows_;
    ++next_row_;
    std::ranges::copy(std::span(last_rows_).subspan(1), last_rows_.begin());
    for (size_t signal = 0; signal < sound_rows_.size(); ++signal) {
      const auto own = std::span(last_rows_).subspan(signal * kWindows.back(), kWindows.back());
      own.back() = row.standard[signal];
      // A fault that is known would stay in the windows long after its end.
      const bool known = row.suspicions[signal] != Suspicion::none;
      const bool sound = row.presence[signal] != Presence::absent && !known;
      sound_rows_[signal] = sound ? sound_rows_[signal] + 1 : 0;
      predictions[0].residuals[signal] = 0;
      for (size_t window = 0; window < kWindows.size(); ++window) {
        const size_t length = kWindows.at(window);
        const size_t cell = signal * kWindows.size() + window;
        const float* const weights = &member_.weights[cell * kFeatures];
        if (sound_rows_[signal] < length || weights[kFeatures - 1] == 0) {
          distances_[cell] = 0;
        } else if (sound_rows_[signal] % (length / kLooksPerWindow) == 0) {
          distances_[cell] =
              nearest_distance(weighted(features_of(own.last(length)), weights),
                               &member_.prototypes[cell * kPrototypes * kFeatures], part);
        }
        predictions[0].residuals[signal] =
            std::max(predictions[0].residuals[signal], distances_[cell]);
      }
    }
  }

  void restart() override { std::ranges::fill(sound_rows_, 0); }

  void serialize(StateArchive& archive) override {
    archive.keep("shape.last_rows", last_rows_);
    archive.keep("shape.sound_rows", sound_rows_);
    archive.keep("shape.distances", distances_);
  }

 private:
  const ShapeMember& member_;
  size_t history_rows_;
  size_t next_row_ = 0;
  std::vector<float> last_rows_;  ///< [signals, rows]
  std::vector<size_t> sound_rows_;
  std::vector<float> distances_;  ///< [signals, windows]
};

}  // namespace

FitResult ShapeMember::fit(Training& training) {
  const size_t signals = training.model.signals.size();
  const std::vector<float> periods = training.model.periods();
  for (size_t signal = 0; signal < signals; ++signal) {
    training.stop.throw_if_requested();
    const std::vector<float> values = Group{{signal}}.columns_of(training.standard, signals);
    const bool has_shape = periods[signal] == 0 && is_continuous(values);
    const float least = training.least_spreads[signal];
    for (const size_t length : kWindows)
      fit_windows(has_shape && length * kFewestWindows <= values.size()
                      ? windows_of(values, training.rows, length)
                      : WindowsByPart(),
                  least, *this);
  }
  return {[this, signals, rows = training.rows.rows()] {
    return std::make_unique<ShapeStream>(*this, signals, rows);
  }};
}

void ShapeMember::serialize(ModelEntries& entries, const Model& model) {
  const size_t signals = model.signals.size();
  entries.tensor("shape.weights", weights, {signals, kWindows.size(), kFeatures});
  entries.tensor("shape.prototypes", prototypes,
                 {signals, kWindows.size(), kFeatures, kPrototypes});
}

std::unique_ptr<MemberStream> ShapeMember::stream(const Model& model,
                                                  const StreamOptions& /*options*/) const {
  return std::make_unique<ShapeStream>(*this, model.signals.size());
}

}  // namespace mscred
