#pragma once

#include "sensors/member.h"

namespace mscred {

/// Notices a sensor that is frozen, is dead, or gives an error code.
class SensorMember : public Member {
 public:
  static MemberKind kind() { return {"sensor", make_member<SensorMember>, /*in_default=*/true}; }
  explicit SensorMember(const Settings& /*settings*/) {}

  std::vector<Predictor> predictors() const override { return {}; }
  std::vector<Statistic> statistics() const override { return {}; }
  FitResult fit(Training& training) override;
  void serialize(ModelEntries& entries, const Model& model) override;
  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& options) const override;

  MemberNeeds needs() const override {
    return {.warm_up_rows = 0, .cross_validates = true, .judges_signals = true};
  }

  /// For each signal, the most readings in a row that may be the same; 0 for any number.
  std::vector<float> most_repeats;
  /// [signals, 2]: values at which it may rest for any time, such as 0 or full scale.
  std::vector<float> rests;
  /// The most rows without a reading, while others have one.
  std::vector<float> most_silence;
};

}  // namespace mscred
