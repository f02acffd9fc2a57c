#pragma once

#include "sensors/member.h"
#include "sensors/members/calendar/profile.h"

namespace mscred {

/// Expects a signal at its usual level for the hour and the weekday, or for all times where those
/// do not help.
class CalendarMember : public Member {
 public:
  static MemberKind kind() { return {"calendar", make_member<CalendarMember>, true}; }
  explicit CalendarMember(const Settings& /*settings*/) {}

  std::vector<Predictor> predictors() const override;
  std::vector<Statistic> statistics() const override;
  FitResult fit(Training& training) override;
  void serialize(ModelEntries& entries, const Model& model) override;
  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& options) const override;

  MemberNeeds needs() const override {
    return {.warm_up_rows = 0, .cross_validates = true, .judges_signals = true};
  }

 private:
  std::vector<Profile> profiles_;  ///< for each signal
};

}  // namespace mscred
