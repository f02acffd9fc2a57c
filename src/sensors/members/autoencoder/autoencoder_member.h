#pragma once

#include "nn/trainer.h"
#include "sensors/member.h"

namespace mscred {

/// Expects a row to survive being squeezed to a quarter of its size.
class AutoencoderMember : public Member {
 public:
  static MemberKind kind();
  explicit AutoencoderMember(const Settings& settings);

  std::vector<Predictor> predictors() const override;
  std::vector<Statistic> statistics() const override;
  FitResult fit(Training& training) override;
  void serialize(ModelEntries& entries, const Model& model) override;
  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& options) const override;
  bool uses(std::string_view setting) const override;
  size_t network_weights() const override;
  NetworkWork work(size_t signals, size_t rows) const override;

  const std::vector<float>& weights(size_t group) const { return weights_[group]; }

 private:
  bool alone_;
  TrainingPlan plan_;
  size_t batch_;
  std::vector<std::vector<float>> weights_;
};

}  // namespace mscred
