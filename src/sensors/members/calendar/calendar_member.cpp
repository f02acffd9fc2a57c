#include "sensors/members/calendar/calendar_member.h"

#include "core/moments.h"
#include "sensors/fitting/fit.h"

namespace mscred {
namespace {

// No direction is wrong by itself, so an angle has a spread of so many turns.
constexpr float kAnyDirection = 2;

// The clock may be as in training, or an hour ahead or behind.
constexpr std::array<std::int64_t, 3> kClockShifts{0, kTicksPerHour, -kTicksPerHour};
// Another shift is adopted once it has fitted better by this loss, in rows of ten minutes.
constexpr float kClockChangeLoss = 30;
constexpr double kClockRowTicks = 600.0 * kTicksPerUnit;
// Such a row adds at most the first, less the second, so that neither an incident nor noise does
// it.
constexpr float kMostClockGain = 5;
constexpr float kClockHandicap = 0.5F;
// Signals follow the day together, so they count as no more than this many.
constexpr float kMostClockSignals = 1.5F;

// The statistic's weight, if no signal follows the calendar and if this share of them do.
constexpr double kFlatWeight = 1.2;
constexpr double kTimedWeight = 4.5;
constexpr double kTimedShare = 1.0 / 3;

float count_timed(std::span<const Profile> profiles) {
  return static_cast<float>(std::ranges::count_if(profiles, &Profile::is_timed));
}

class CalendarStream : public MemberStream {
 public:
  /// Gives the profiles for a row, counted from the first.
  using Profiles = std::function<std::span<const Profile>(size_t row)>;

  CalendarStream(const Model& model, Profiles profiles)
      : week_(Week::for_steps(model.alignment.kind, model.alignment.step)),
        row_weight_(static_cast<float>(
            std::min(1.0, static_cast<double>(model.alignment.step) / kClockRowTicks))),
        periods_(model.periods()),
        profiles_(std::move(profiles)) {}

  void predict(const TimedRow& row, std::span<Prediction> predictions) override {
    const std::span<const Profile> profiles = profiles_(next_row_++);
    const bool dated = has_dates(row.time_kind);
    if (dated) follow_clock(row, profiles);
    const auto [weekday, slot] = place_in_week(row.time, shift_);
    Prediction& prediction = predictions[0];
    prediction.expected.resize(profiles.size());
    prediction.spreads.resize(profiles.size());
    for (size_t signal = 0; signal < profiles.size(); ++signal) {
      const Profile& profile = profiles[signal];
      // Without a date, a signal with a profile may be anywhere in its range.
      Estimate usual = dated || !profile.is_timed() ? profile.at(week_, weekday, slot) : Estimate();
      if (periods_[signal] > 0) usual.spread = kAnyDirection * periods_[signal];
      prediction.expected[signal] = usual.mean;
      prediction.spreads[signal] = usual.spread;
      prediction.residuals[signal] = (row.standard[signal] - usual.mean) / usual.spread;
    }
  }

  void serialize(StateArchive& archive) override {
    archive.keep("calendar.shift", shift_);
    archive.keep("calendar.gains", gains_);
    if (shift_ >= kClockShifts.size()) StateArchive::misfit("calendar.shift");
  }

 private:
  std::pair<size_t, size_t> place_in_week(std::int64_t time, size_t shift) const {
    time = time % (7 * kTicksPerDay) + kClockShifts.at(shift);
    return {Week::weekday_of(Week::day_of(time)), week_.slot_of(time)};
  }

  /// Times in UTC do not show when people change their clocks, but the signals do.
  void follow_clock(const TimedRow& row, std::span<const Profile> profiles) {
    std::array<float, kClockShifts.size()> losses{};
    for (size_t shift = 0; shift < losses.size(); ++shift) {
      const auto [weekday, slot] = place_in_week(row.time, shift);
      for (size_t signal = 0; signal < profiles.size(); ++signal) {
        if (!profiles[signal].is_timed() || row.presence[signal] != Presence::judged) continue;
        losses.at(shift) += profiles[signal].at(week_, weekday, slot).loss(row.standard[signal]);
      }
    }
    const float signals = std::max(1.0F, count_timed(profiles) / kMostClockSignals);
    for (size_t shift = 0; shift < losses.size(); ++shift) {
      const float gain = std::min((losses.at(shift_) - losses.at(shift)) / signals, kMostClockGain);
      gains_.at(shift) = std::max(0.0F, gains_.at(shift) + row_weight_ * (gain - kClockHandicap));
    }
    if (const auto* best = std::ranges::max_element(gains_); *best > kClockChangeLoss) {
      shift_ = static_cast<size_t>(best - gains_.data());
      gains_ = {};
    }
  }

  Week week_;
  float row_weight_;
  std::vector<float> periods_;
  Profiles profiles_;
  size_t next_row_ = 0;
  size_t shift_ = 0;
  std::array<float, kClockShifts.size()> gains_{};  ///< of each shift over the present one
};

}  // namespace

std::vector<Predictor> CalendarMember::predictors() const {
  return {{.name = "calendar",
           .uses_relations = false,
           .slack = 0.13,
           .gives_band = true,
           .symptoms = {Symptom::offset},
           .negligible_offset = 1}};
}

std::vector<Statistic> CalendarMember::statistics() const {
  const double share =
      count_timed(profiles_) / std::max(1.0, static_cast<double>(profiles_.size()));
  return {{.name = "calendar",
           .source = "calendar",
           .square_rows = 3.5F,
           .weight = std::lerp(kFlatWeight, kTimedWeight, std::min(1.0, share / kTimedShare)),
           .blame_weight = 0.1}};
}

FitResult CalendarMember::fit(Training& training) {
  const Model& model = training.model;
  const size_t signals = model.signals.size();
  const auto times = std::make_shared<RowTimes>(
      training.rows.times, Week::for_steps(model.alignment.kind, model.alignment.step));
  const auto folds = std::make_shared<std::array<std::vector<Profile>, ProfileFit::kFolds>>();
  for (size_t signal = 0; signal < signals; ++signal) {
    training.stop.throw_if_requested();
    const std::vector<float> values = Group{{signal}}.columns_of(training.standard, signals);
    const float least = training.least_spreads[signal];
    ProfileFit fit = fit_profile(values, *times, least);
    profiles_.push_back(std::move(fit.all));
    for (size_t fold = 0; fold < ProfileFit::kFolds; ++fold)
      folds->at(fold).push_back(std::move(fit.held_out.at(fold)));
  }
  const auto held_out = [times, folds](size_t row) -> std::span<const Profile> {
    return folds->at(times->fold_of(row));
  };
  return {[&model, held_out] { return std::make_unique<CalendarStream>(model, held_out); }};
}

void CalendarMember::serialize(ModelEntries& entries, const Model& model) {
  const size_t slots = Week::for_steps(model.alignment.kind, model.alignment.step).slots_per_day;
  const size_t signals = model.signals.size();
  // The profiles lie end to end, and each has no, one, two or seven kinds of day.
  std::vector<float> kinds;
  std::vector<float> numbers;
  for (const Profile& profile : profiles_) {
    const size_t count = profile.is_timed() ? profile.means.size() / slots : 0;
    kinds.push_back(static_cast<float>(count));
    std::ranges::copy(profile.means, std::back_inserter(numbers));
    std::ranges::copy(profile.spreads, std::back_inserter(numbers));
  }
  entries.tensor("calendar.day_kinds", kinds, {signals});
  std::vector<size_t> sizes;
  for (const float kind : kinds) {
    const size_t count = kind == 7 || kind == 2 || kind == 1 ? static_cast<size_t>(kind) : 0;
    sizes.push_back(std::max<size_t>(count * slots, 1));
    sizes.push_back(std::max<size_t>(std::min<size_t>(count, 2) * slots, 1));
  }
  entries.tensor("calendar.profiles", numbers, {std::reduce(sizes.begin(), sizes.end())});
  if (!profiles_.empty()) return;
  profiles_.resize(signals);
  std::span<const float> rest = numbers;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const auto own = rest.first(sizes[i]);
    (i % 2 == 0 ? profiles_[i / 2].means : profiles_[i / 2].spreads).assign(own.begin(), own.end());
    rest = rest.subspan(own.size());
  }
}

std::unique_ptr<MemberStream> CalendarMember::stream(const Model& model,
                                                     const StreamOptions& /*options*/) const {
  return std::make_unique<CalendarStream>(model,
                                          [this](size_t /*row*/) { return std::span(profiles_); });
}

}  // namespace mscred
