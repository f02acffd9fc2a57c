#pragma once

#include "sensors/fitting/fit.h"
#include "sensors/members/linear_models.h"

namespace mscred {

/// Expects a row near the principal components of the training rows.
class PcaMember : public LinearModels {
 public:
  static MemberKind kind() { return {"pca", make_member<PcaMember>}; }
  using LinearModels::LinearModels;

  std::vector<Predictor> predictors() const override { return {{"pca"}}; }
  std::vector<Statistic> statistics() const override {
    return {
        {.name = "pca", .source = "pca", .square_rows = 5, .weight = 1.2, .blame_weight = 0.05}};
  }

  FitResult fit(Training& training) override {
    return held_out(training.model, fit_groups(training, {.pca = true}));
  }

  void serialize(ModelEntries& entries, const Model& model) override {
    maps_.resize(model.groups.size());
    for (size_t group = 0; group < maps_.size(); ++group) {
      const size_t size = model.groups[group].size();
      serialize_map(entries, model.group_prefix(group) + "pca", maps_[group].pca, size, size);
    }
  }

  void predict(const LinearMaps& maps, const GroupRow& row,
               std::span<Prediction> predictions) const override {
    row.whiten(maps.pca, predictions[0]);
  }

  const AffineMap* whitening(size_t group) const override { return &maps_[group].pca; }
};

}  // namespace mscred
