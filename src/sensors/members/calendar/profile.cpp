#include "sensors/members/calendar/profile.h"

#include <complex>
#include <numbers>

#include "core/moments.h"

namespace mscred {
namespace {

constexpr std::int64_t kMostSlots = 288;
constexpr size_t kFewestDays = 5;
constexpr size_t kProfileFolds = ProfileFit::kFolds;

struct ProfileShape {
  size_t day_kinds = 1;
  size_t smoothing = 0;  ///< slots on each side, for each 144 in a day
};

// From the plainest. A later one must bring the mean held-out error down to this share.
constexpr std::array<ProfileShape, 6> kShapes{{{1, 3}, {1, 0}, {2, 3}, {2, 0}, {7, 3}, {7, 0}}};
constexpr double kBetterShare = 0.97;
constexpr double kBetterThanFlat = 0.93;
// Of the spread at all times, lest an hour that happened to be calm get none.
constexpr float kLeastSlotSpread = 0.5F;

// Of a profile's variance, in one wave.
constexpr double kOwnCycleShare = 0.7;

size_t kind_of_day(size_t weekday, size_t kinds) {
  if (kinds == 2) return weekday < 5 ? 0 : 1;
  return kinds == 1 ? 0 : weekday;
}

float median_or(std::vector<float>& values, float otherwise) {
  if (values.empty()) return otherwise;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle
                                : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

/// Each slot's mean with its neighbours in its own day, around midnight too.
std::vector<float> smoothed(const std::vector<float>& values, size_t slots, size_t smoothing) {
  const size_t reach = smoothing * slots / 144;
  std::vector<float> result(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t day = i - i % slots;
    for (size_t near = i + slots - reach; near <= i + slots + reach; ++near)
      result[i] += values[day + near % slots] / static_cast<float>(2 * reach + 1);
  }
  return result;
}

/// A value's mean in each slot of each day; NaN where there is no row.
class DayTable {
 public:
  DayTable(std::span<const float> values, const RowTimes& times)
      : times_(times), slots_(times.week.slots_per_day), cells_(times.weekdays.size() * slots_) {
    std::vector<float> counts(cells_.size());
    for (size_t row = 0; row < values.size(); ++row) {
      cells_[times.cells[row]] += values[row];
      ++counts[times.cells[row]];
    }
    for (size_t i = 0; i < cells_.size(); ++i) cells_[i] /= counts[i];
  }

  /// `summary(values, slot)` for each kind of day and slot, without the days of one fold.
  template <class Summary>
  std::vector<float> summarise(size_t kinds, size_t unseen_fold, const Summary& summary) const {
    std::vector<float> result;
    std::vector<float> values;
    for (size_t kind = 0; kind < kinds; ++kind) {
      std::vector<size_t> days;
      for (size_t day = 0; day < times_.weekdays.size(); ++day) {
        if (kind_of_day(times_.weekdays[day], kinds) == kind && fold_of(day) != unseen_fold)
          days.push_back(day);
      }
      for (size_t slot = 0; slot < slots_; ++slot) {
        values.clear();
        for (const size_t day : days) {
          if (const float value = cells_[day * slots_ + slot]; !std::isnan(value))
            values.push_back(value);
        }
        result.push_back(summary(values, slot));
      }
    }
    return result;
  }

  /// A slot that a kind of day lacks takes that of all days, or else `level`.
  std::vector<float> medians(size_t kinds, size_t unseen_fold, float level) const {
    const auto any_day = kinds == 1 ? std::vector(slots_, level) : medians(1, unseen_fold, level);
    return summarise(kinds, unseen_fold, [&](std::vector<float>& values, size_t slot) {
      return median_or(values, any_day[slot]);
    });
  }

 private:
  size_t fold_of(size_t day) const { return day * kProfileFolds / times_.weekdays.size(); }

  const RowTimes& times_;
  size_t slots_;
  std::vector<float> cells_;
};

std::vector<float> held_out_errors(const ProfileFit& fit, std::span<const float> values,
                                   const RowTimes& times) {
  const size_t slots = times.week.slots_per_day;
  std::vector<float> errors(values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    const Profile& profile = fit.held_out.at(times.fold_of(row));
    const size_t cell = times.cells[row];
    errors[row] = std::abs(values[row] -
                           profile.at(times.week, times.weekdays[cell / slots], cell % slots).mean);
  }
  return errors;
}

ProfileFit flat_profile(std::span<const float> values, const RowTimes& times) {
  const auto without = [&](size_t fold) {
    std::vector<float> seen;
    for (size_t row = 0; row < values.size(); ++row) {
      if (times.fold_of(row) != fold) seen.push_back(values[row]);
    }
    return Profile{{median_or(seen, 0)}, {1}};
  };
  ProfileFit fit{without(kProfileFolds)};
  for (size_t fold = 0; fold < kProfileFolds; ++fold) fit.held_out.at(fold) = without(fold);
  return fit;
}

/// A plain wave that is not the day's or the week's is a machine's own cycle. It fits the calendar
/// by chance, and slides out of it.
bool is_own_cycle(std::span<const float> means, size_t days) {
  Moments all;
  for (const float mean : means) all.add(mean);
  const auto count = static_cast<double>(means.size());
  for (size_t waves = 2; waves <= std::min(24 * days, means.size() / 4); ++waves) {
    if (waves == days || waves == 2 * days) continue;
    const auto turn = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(waves) / count);
    std::complex<double> sum;
    for (const double mean : means) sum = sum * turn + mean;
    if (2 * std::norm(sum / count) > kOwnCycleShare * all.deviation() * all.deviation())
      return true;
  }
  return false;
}

void choose_means(ProfileFit& best, std::span<const float> values, const RowTimes& times) {
  const size_t slots = times.week.slots_per_day;
  const DayTable table(values, times);
  const ProfileFit flat = best;
  const auto error_of = [&](const ProfileFit& fit) {
    const std::vector<float> errors = held_out_errors(fit, values, times);
    return std::accumulate(errors.begin(), errors.end(), 0.0);
  };
  double to_beat = kBetterThanFlat * error_of(flat);
  std::array<std::vector<float>, kProfileFolds> medians;
  for (const ProfileShape& shape : kShapes) {
    // A kind of day must have come more than once.
    if (shape.day_kinds > 1 && times.weekdays.size() < 7 + 2 * shape.day_kinds) break;
    ProfileFit fit = flat;
    for (size_t fold = 0; fold < kProfileFolds; ++fold) {
      if (medians.at(fold).size() != shape.day_kinds * slots)
        medians.at(fold) = table.medians(shape.day_kinds, fold, flat.held_out.at(fold).means[0]);
      fit.held_out.at(fold).means = smoothed(medians.at(fold), slots, shape.smoothing);
    }
    const double error = error_of(fit);
    if (error >= to_beat) continue;
    fit.all.means = smoothed(table.medians(shape.day_kinds, kProfileFolds, flat.all.means[0]),
                             slots, shape.smoothing);
    if (is_own_cycle(fit.all.means, shape.day_kinds)) continue;
    to_beat = kBetterShare * error;
    best = std::move(fit);
  }
}

std::vector<float> slot_spreads(std::vector<float> errors, const RowTimes& times, size_t kinds,
                                float usual) {
  for (float& error : errors) error *= error;
  const auto without_worst = [&](std::vector<float>& squares, size_t /*slot*/) {
    if (squares.size() < 2) return usual * usual;
    // The worst days may have been incidents.
    std::ranges::sort(squares);
    squares.resize(squares.size() - (squares.size() + 10) / 16);
    return std::reduce(squares.begin(), squares.end()) / static_cast<float>(squares.size());
  };
  std::vector<float> own = DayTable(errors, times).summarise(kinds, kProfileFolds, without_worst);
  for (float& square : own) square = std::sqrt(square);
  std::vector<float> spreads = smoothed(own, times.week.slots_per_day, 4);
  // A job that runs in one slot has its own noise.
  for (size_t i = 0; i < own.size(); ++i) spreads[i] = std::max(spreads[i], 0.8F * own[i]);
  return spreads;
}

}  // namespace

Week Week::for_steps(TimeKind kind, std::int64_t step) {
  if (!has_dates(kind)) return {};
  return {static_cast<size_t>(std::clamp<std::int64_t>(kTicksPerDay / step, 1, kMostSlots))};
}

std::int64_t Week::day_of(std::int64_t time) {
  return time / kTicksPerDay - (time % kTicksPerDay < 0 ? 1 : 0);
}

size_t Week::weekday_of(std::int64_t day) {
  return static_cast<size_t>((day % 7 + 10) % 7);  // 1970 began on a Thursday.
}

size_t Week::slot_of(std::int64_t time) const {
  const std::int64_t since_midnight = (time % kTicksPerDay + kTicksPerDay) % kTicksPerDay;
  return static_cast<size_t>(since_midnight) * slots_per_day / kTicksPerDay;
}

Estimate Profile::at(const Week& week, size_t weekday, size_t slot) const {
  const size_t slots = week.slots_per_day;
  const auto pick = [&](const std::vector<float>& values) {
    if (values.size() == 1) return values[0];
    return values[kind_of_day(weekday, values.size() / slots) * slots + slot];
  };
  return {pick(means), pick(spreads)};
}

RowTimes::RowTimes(const Timeline& times, const Week& slots) : week(slots) {
  std::optional<std::int64_t> last_day;
  for (const std::int64_t time : times.ticks) {
    const std::int64_t day = has_dates(times.kind) ? Week::day_of(time) : 0;
    if (day != std::exchange(last_day, day)) weekdays.push_back(Week::weekday_of(day));
    cells.push_back(static_cast<std::uint32_t>((weekdays.size() - 1) * week.slots_per_day +
                                               week.slot_of(time)));
  }
}

size_t RowTimes::fold_of(size_t row) const {
  if (weekdays.size() < kFewestDays) return row * kProfileFolds / cells.size();
  return cells[row] / week.slots_per_day * kProfileFolds / weekdays.size();
}

ProfileFit fit_profile(std::span<const float> values, const RowTimes& times, float least_spread) {
  ProfileFit fit = flat_profile(values, times);
  if (times.weekdays.size() >= kFewestDays) choose_means(fit, values, times);
  const std::vector<float> errors = held_out_errors(fit, values, times);
  const float usual = robust_deviation(errors);
  const size_t kinds = std::min<size_t>(fit.all.means.size() / times.week.slots_per_day, 2);
  fit.all.spreads =
      fit.all.means.size() == 1 ? std::vector{usual} : slot_spreads(errors, times, kinds, usual);
  for (float& spread : fit.all.spreads)
    spread = std::max({spread, least_spread, kLeastSlotSpread * usual});
  for (Profile& profile : fit.held_out) profile.spreads = fit.all.spreads;
  return fit;
}

}  // namespace mscred
