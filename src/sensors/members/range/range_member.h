#pragma once

#include "sensors/member.h"

namespace mscred {

/// Notices a signal that stays far outside its range. Forecasts get used to a new level, so it
/// joins `linear` in any model in which nothing else would keep such an alarm on.
class RangeMember : public Member {
 public:
  static MemberKind kind();
  explicit RangeMember(const Settings& /*settings*/) {}

  std::vector<Predictor> predictors() const override { return {}; }
  std::vector<Statistic> statistics() const override { return {}; }
  FitResult fit(Training& training) override;
  void serialize(ModelEntries& entries, const Model& model) override;
  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& options) const override;

  /// How many margins the signal is outside its range, both now and for some time.
  float excess(std::size_t signal, const MovingAverages& averages) const;

 private:
  /// Of each standardised signal's slowest moving average.
  std::vector<float> low_;
  std::vector<float> high_;
  std::vector<float> margin_;  ///< beyond them, at which the default threshold is reached
};

}  // namespace mscred
