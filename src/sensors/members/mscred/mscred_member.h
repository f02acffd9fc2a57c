#pragma once

#include "models/mscred_objective.h"
#include "sensors/member.h"

namespace mscred {

/// Expects the products of pairs of signals to be as the last few dozen rows suggest. One network
/// serves all groups, since convolutions fit a matrix of any size.
class MscredMember : public Member {
 public:
  /// Of each residual cell of a group on normal rows, [size, size, kScales].
  struct Cells {
    std::vector<float> mean;
    std::vector<float> deviation;
  };

  static MemberKind kind();
  explicit MscredMember(const Settings& settings);

  std::vector<Predictor> predictors() const override;
  std::vector<Statistic> statistics() const override;
  FitResult fit(Training& training) override;
  void serialize(ModelEntries& entries, const Model& model) override;
  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& options) const override;
  MemberNeeds needs() const override;
  Conventions conventions() const override;
  bool uses(std::string_view /*setting*/) const override { return true; }
  size_t network_weights() const override { return weights.size(); }
  NetworkWork work(size_t signals, size_t rows) const override;
  PairExplainer pair_explainer(const Model& model,
                               const std::shared_ptr<const Backend>& backend) const override;

  MscredShape shape(size_t signals) const;
  /// As `MemberStream::own_score`, from each signal's part of the shortest scale's score.
  virtual float own_score(std::span<const float> /*parts*/, RowBlame& /*blame*/) const { return 0; }

  std::vector<float> weights;
  std::vector<Cells> cells;  ///< for each group
  double count_above = 0;    ///< as in `ResidualScores`
  /// A scale fires when its score exceeds its threshold.
  std::array<double, kScales> thresholds{};

 protected:
  virtual Cells usual_cells(const Training& training, const Group& group) const;
  /// Between the windows that calibrate it, among so many rows.
  virtual size_t calibration_stride(const Model& model, size_t rows) const;

  TrainingPlan plan_;
  Sampling sampling_;
  double scale_quantile_ = 0.999;  ///< of a scale's held-out scores, behind its threshold

 private:
  void train(Training& training);
  FitResult calibrate(const Training& training);

  MscredShape shape_;
  /// Beside the member context it finds nothing more, and is run only at the peaks of events.
  bool only_explains_;
};

}  // namespace mscred
