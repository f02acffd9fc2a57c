#pragma once

#include "sensors/model.h"

namespace mscred {

/// How many rows to score at a time, so that their copies stay small.
inline size_t rows_per_block(size_t signals) {
  return std::clamp<size_t>(250'000 / signals, 256, 4096);
}

/// Takes a model's members through one row after another.
class Ensemble {
 public:
  /// The model must outlive it. Calibration gives `fits`, for their held-out streams.
  Ensemble(const Model& model, const StreamOptions& options, std::span<const FitResult> fits = {});

  /// Takes the next rows, [count, signals] and scaled, which must stay until the next call.
  void load(std::span<const float> scaled);
  /// Moves on to the next of them.
  void advance(std::int64_t time, TimeKind kind, std::span<const Presence> presence,
               std::span<const Suspicion> suspicions);
  /// Forgets the rows so far.
  void restart();
  /// Once `advance` has been through all rows.
  void serialize(StateArchive& archive);

  std::span<const std::unique_ptr<MemberStream>> streams() const { return streams_; }
  std::int64_t time() const { return time_; }
  TimeKind time_kind() const { return time_kind_; }
  /// One for each of the model's predictors.
  std::span<const Prediction> predictions() const { return predictions_; }
  /// Each signal's slowest average, before the current row.
  std::span<const float> levels() const { return levels_; }
  /// With the current row in them.
  const MovingAverages& averages() const { return averages_; }

 private:
  const Model& model_;
  std::vector<std::unique_ptr<MemberStream>> streams_;
  std::vector<Prediction> predictions_;
  MovingAverages averages_;
  std::vector<float> periods_;
  std::vector<float> levels_;
  std::vector<float> standard_;
  std::span<const float> rows_left_;
  std::int64_t time_ = 0;
  TimeKind time_kind_ = TimeKind::row_number;
};

}  // namespace mscred
