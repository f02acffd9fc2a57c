#include "sensors/members/linear_models.h"

#include "sensors/fitting/fit.h"

namespace mscred {
namespace {

class LinearStream : public MemberStream {
 public:
  /// Gives a group's maps for a row, counted from the first.
  using Maps = std::function<const LinearMaps&(size_t group, size_t row)>;

  LinearStream(const LinearModels& member, const Model& model, Maps maps)
      : member_(member), model_(model), maps_(std::move(maps)), scratch_(model.signals.size()) {}

  void predict(const TimedRow& row, std::span<Prediction> predictions) override {
    for (size_t index = 0; index < model_.groups.size(); ++index) {
      const Group& group = model_.groups[index];
      LinearModels::GroupRow own{group, row.standard, row.earlier.values(),
                                 std::span(scratch_).first(group.size())};
      if (model_.groups.size() > 1) {
        own.values = values_ = group.columns_of(own.values, scratch_.size());
        own.averages = averages_ = group.columns_of(own.averages, scratch_.size());
      }
      member_.predict(maps_(index, next_row_), own, predictions);
    }
    ++next_row_;
  }

 private:
  const LinearModels& member_;
  const Model& model_;
  Maps maps_;
  size_t next_row_ = 0;
  std::vector<float> scratch_;
  std::vector<float> values_;
  std::vector<float> averages_;
};

}  // namespace

LinearModels::LinearModels(const Settings& settings) : beside_context_(settings.has("context")) {}

void LinearModels::GroupRow::whiten(const AffineMap& map, Prediction& prediction) const {
  map.apply(values, scratch);
  prediction.expected.resize(prediction.residuals.size());
  for (size_t i = 0; i < group.size(); ++i) {
    prediction.residuals[group.signals[i]] = scratch[i];
    prediction.expected[group.signals[i]] = values[i] - scratch[i] / map.diagonal(i);
  }
}

std::unique_ptr<MemberStream> LinearModels::stream(const Model& model,
                                                   const StreamOptions& /*options*/) const {
  return std::make_unique<LinearStream>(
      *this, model, [this](size_t group, size_t /*row*/) -> auto& { return maps_[group]; });
}

LinearModels::Fits LinearModels::fit_groups(const Training& training, LinearChoice choice) {
  auto fits = std::make_shared<std::vector<LinearFit>>();
  for (const Group& group : training.model.groups) {
    const auto rows = group.columns_of(training.standard, training.model.signals.size());
    maps_.push_back(fits->emplace_back(fit_linear(rows, group.size(), choice, training.stop)).maps);
  }
  return fits;
}

FitResult LinearModels::held_out(const Model& model, const Fits& fits) const {
  const auto maps = [fits](size_t group, size_t row) -> auto& {
    return std::ranges::upper_bound((*fits)[group].folds, row, {}, &Fold::end_row)->maps;
  };
  return {[this, &model, maps] { return std::make_unique<LinearStream>(*this, model, maps); }};
}

}  // namespace mscred
