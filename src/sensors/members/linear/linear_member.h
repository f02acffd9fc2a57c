#pragma once

#include "sensors/members/linear_models.h"

namespace mscred {

/// Forecasts each signal from the recent past of all and of itself, and measures the Mahalanobis
/// distance.
class LinearMember : public LinearModels {
 public:
  static MemberKind kind() { return {"linear", make_member<LinearMember>, /*in_default=*/true}; }
  using LinearModels::LinearModels;

  std::vector<Predictor> predictors() const override;
  std::vector<Statistic> statistics() const override;
  FitResult fit(Training& training) override;
  void serialize(ModelEntries& entries, const Model& model) override;
  void predict(const LinearMaps& maps, const GroupRow& row,
               std::span<Prediction> predictions) const override;
  const AffineMap* whitening(size_t group) const override { return &maps_[group].mahalanobis; }
};

}  // namespace mscred
