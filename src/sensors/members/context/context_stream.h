#pragma once

#include "sensors/members/context/context_features.h"
#include "sensors/members/context/context_member.h"

namespace mscred {

class ContextStream : public MemberStream {
 public:
  /// Gives a group's fit for a row, counted from the first.
  using Fits = std::function<const ContextGroup&(size_t group, size_t row)>;

  ContextStream(const Model& model, Fits fits);

  void predict(const TimedRow& row, std::span<Prediction> predictions) override;
  void restart() override;
  void serialize(StateArchive& archive) override;

 private:
  void expect(size_t group, const ContextGroup& fit, const TimedRow& row, Prediction& prediction);
  void predict_group(size_t group, const TimedRow& row, Prediction& prediction);
  std::optional<size_t> lasting_culprit(std::span<const size_t> signals,
                                        std::span<const float> doubt, const TimedRow& row,
                                        const Prediction& prediction);

  const Model& model_;
  Fits fits_;
  size_t next_row_ = 0;
  std::vector<ContextFeatures> features_;  ///< for each group
  std::vector<std::uint8_t> replaced_;     ///< by its expected value, for each signal
  std::vector<float> stand_ins_;
  std::vector<float> plain_offsets_;
  std::vector<float> columns_;  ///< scratch, like the next
  std::vector<float> doubt_;
};

}  // namespace mscred
