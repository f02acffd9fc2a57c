#pragma once

#include "models/masked_network.h"
#include "sensors/member.h"

namespace mscred {

/// What one group's signals are expected by.
struct ContextGroup {
  AffineMap linear;
  std::vector<float> curves;  ///< [signals, `SpreadCurve::kNumbers`]
  /// For each signal, what the network's spread is multiplied by; 0 if the linear fit does as well.
  std::vector<float> network_gain;
  MaskedNetwork network;
  std::vector<float> least_spread;
  std::vector<float> widening;  ///< of a spread, for a relation that fades with time
  std::vector<float> limit;     ///< the residual beyond which a signal is not believed
};

/// Expects each signal from the others, now and smoothed, and never from its own past. So it does
/// not get used to a fault.
class ContextMember : public Member {
 public:
  static MemberKind kind() { return {"context", make_member<ContextMember>, /*in_default=*/true}; }
  explicit ContextMember(const Settings& /*settings*/) {}

  std::vector<Predictor> predictors() const override;
  std::vector<Statistic> statistics() const override;
  FitResult fit(Training& training) override;
  void serialize(ModelEntries& entries, const Model& model) override;
  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& options) const override;

  MemberNeeds needs() const override {
    return {.warm_up_rows = 0, .cross_validates = true, .judges_signals = true};
  }
  bool uses(std::string_view setting) const override { return setting == "seed"; }
  size_t network_weights() const override;

 private:
  std::vector<ContextGroup> groups_;
};

}  // namespace mscred
