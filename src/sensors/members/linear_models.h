#pragma once

#include "models/linear_fit.h"
#include "sensors/member.h"

namespace mscred {

/// What the members with closed-form fits share: maps for each group, and five more fits that each
/// leave out a part of the history.
class LinearModels : public Member {
 public:
  /// One group's columns of a row.
  struct GroupRow {
    const Group& group;
    std::span<const float> values;
    std::span<const float> averages;  ///< of the earlier rows
    std::span<float> scratch;

    /// A signal is expected where its own residual would vanish.
    void whiten(const AffineMap& map, Prediction& prediction) const;
  };

  explicit LinearModels(const Settings& settings);

  /// The averages are plain means at first, which do for a forecast but not for the range member.
  MemberNeeds needs() const override {
    return {.warm_up_rows = beside_context_ ? 2 : MovingAverages::kWarmUpRows,
            .cross_validates = true};
  }
  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& options) const override;

  virtual void predict(const LinearMaps& maps, const GroupRow& row,
                       std::span<Prediction> predictions) const = 0;

 protected:
  using Fits = std::shared_ptr<const std::vector<LinearFit>>;

  Fits fit_groups(const Training& training, LinearChoice choice);
  FitResult held_out(const Model& model, const Fits& fits) const;

  template <class Map>
  static void serialize_map(ModelEntries& entries, const std::string& name, Map& map,
                            std::size_t inputs, std::size_t outputs) {
    entries.tensor(name + ".weight", map.weights, {inputs, outputs});
    entries.tensor(name + ".bias", map.bias, {outputs});
  }

  std::vector<LinearMaps> maps_;  ///< for each group
  bool beside_context_;
};

}  // namespace mscred
