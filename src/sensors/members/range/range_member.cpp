#include "sensors/members/range/range_member.h"

#include "core/moments.h"
#include "core/view.h"
#include "sensors/fitting/fit.h"
#include "sensors/score_limits.h"

namespace mscred {
namespace {

constexpr double kRangeTail = 0.001;
constexpr size_t kRangeSamples = 20'000;
constexpr double kRangeMargin = 2;
// A signal that wandered during training, like a warming pump, has not shown its range yet.
constexpr double kWanderMargin = 60;
// Even so, this far out is a fault; further after a history of only about so many rows.
constexpr double kWidestMargin = 4;
constexpr double kShortHistoryRows = 1200;

/// The variance between the means of the first, second... part.
double wander(std::span<const float> levels) {
  Moments parts;
  for (size_t part = 0; part < kHistoryParts; ++part) {
    Moments within;
    const size_t end = levels.size() * (part + 1) / kHistoryParts;
    for (size_t i = levels.size() * part / kHistoryParts; i < end; ++i) within.add(levels[i]);
    parts.add(within.mean());
  }
  return parts.deviation() * parts.deviation();
}

class RangeStream : public MemberStream {
 public:
  explicit RangeStream(const RangeMember& member) : member_(member) {}

  float own_score(const MovingAverages& averages, std::span<const Presence> presence,
                  RowBlame& blame) const override {
    float highest = 0;
    for (size_t signal = 0; signal < presence.size(); ++signal) {
      if (presence[signal] == Presence::absent) continue;
      const float excess = member_.excess(signal, averages);
      highest = std::max(highest, excess);
      if (excess > 0) blame.whole[signal] += tamed_square(excess);
    }
    return highest;
  }

 private:
  const RangeMember& member_;
};

}  // namespace

MemberKind RangeMember::kind() {
  return {.name = "range",
          .make = make_member<RangeMember>,
          .is_implied = [](const Settings& settings) {
            return settings.has("linear") && !settings.has("context") && !settings.has("calendar");
          }};
}

FitResult RangeMember::fit(Training& training) {
  const std::span<const float> rows = training.standard;
  const size_t signals = training.model.signals.size();
  const size_t count = rows.size() / signals;
  const size_t stride = ceil_div(count, kRangeSamples);
  std::vector<std::vector<float>> levels(signals);
  MovingAverages averages(signals);
  for (size_t row = 0; row < count; ++row) {
    averages.add(rows.subspan(row * signals, signals));
    if (row < MovingAverages::kWarmUpRows || row % stride != 0) continue;
    for (size_t i = 0; i < signals; ++i) levels[i].push_back(averages.slowest()[i]);
  }
  const double widest = kWidestMargin * (1 + kShortHistoryRows / static_cast<double>(count));
  for (const std::vector<float>& of_signal : levels) {
    low_.push_back(quantile(of_signal, kRangeTail));
    high_.push_back(quantile(of_signal, 1 - kRangeTail));
    margin_.push_back(
        static_cast<float>(std::min(widest, kRangeMargin + kWanderMargin * wander(of_signal))));
  }
  return {};
}

void RangeMember::serialize(ModelEntries& entries, const Model& model) {
  entries.tensor("range.low", low_, {model.signals.size()});
  entries.tensor("range.high", high_, {model.signals.size()});
  entries.tensor("range.margin", margin_, {model.signals.size()});
}

std::unique_ptr<MemberStream> RangeMember::stream(const Model& /*model*/,
                                                  const StreamOptions& /*options*/) const {
  return std::make_unique<RangeStream>(*this);
}

float RangeMember::excess(size_t signal, const MovingAverages& averages) const {
  const float fast = averages.fastest()[signal];
  const float slow = averages.slowest()[signal];
  const float beyond =
      std::max(std::min(fast, slow) - high_[signal], low_[signal] - std::max(fast, slow));
  return std::max(0.0F, beyond) / margin_[signal];
}

}  // namespace mscred
