#pragma once

#include "sensors/member.h"

namespace mscred {

/// Compares a signal's last rows with the nearest windows of its training, by a few statistics. It
/// finds odd patterns within the usual range.
class ShapeMember : public Member {
 public:
  static constexpr std::array<size_t, 2> kWindows{16, 64};
  static constexpr size_t kFeatures = 7;
  /// The windows that stand for a history: as many from each of its parts.
  static constexpr size_t kPrototypes = 80;

  static MemberKind kind() { return {"shape", make_member<ShapeMember>, /*in_default=*/true}; }
  explicit ShapeMember(const Settings& /*settings*/) {}

  std::vector<Predictor> predictors() const override {
    return {{.name = "shape", .uses_relations = false, .symptoms = {Symptom::excess}}};
  }
  std::vector<Statistic> statistics() const override { return {}; }
  FitResult fit(Training& training) override;
  void serialize(ModelEntries& entries, const Model& model) override;
  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& options) const override;

  MemberNeeds needs() const override {
    return {.warm_up_rows = 0, .cross_validates = true, .judges_signals = true};
  }

  /// Each is for a signal and a length of window, [signals, windows, ...].
  std::vector<float> weights;     ///< of the features; all 0 where shapes say nothing
  std::vector<float> prototypes;  ///< weighted, [..., features, prototypes]
};

}  // namespace mscred
