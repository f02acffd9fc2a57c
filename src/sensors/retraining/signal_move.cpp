#include "sensors/retraining/signal_move.h"

#include <array>
#include <map>

namespace mscred {
namespace {

// Shares of the variance within a signal's days, and of its deviation.
constexpr double kRhythmicVariance = 0.2;
constexpr double kWanderingDeviation = 0.25;
// In its deviations. The air warms by up to two a week in spring.
constexpr double kFastestSeasonAWeek = 5;
// Relations are kept while the errors are within so many of their earlier deviations.
constexpr double kKeptErrors = 3;
// Of a move. Two sensors on one worn bearing explain each other less well than this.
constexpr double kUnexplainedPart = 0.25;

using DailyMeans = std::map<std::int64_t, Moments>;

std::int64_t day_of(const Series& series, size_t row) {
  return series.times.tick(row) / kTicksPerDay;
}

/// Of the days that have at least half as many of the rows as the fullest.
DailyMeans daily_means(const Series& series, size_t signal, std::span<const size_t> rows) {
  DailyMeans days;
  std::map<std::int64_t, size_t> counts;
  size_t fullest = 0;
  for (const size_t row : rows) {
    days[day_of(series, row)].add(series.at(row, signal));
    fullest = std::max(fullest, ++counts[day_of(series, row)]);
  }
  std::erase_if(days, [&](const auto& day) { return 2 * counts[day.first] < fullest; });
  return days;
}

bool has_daily_rhythm(const Series& series, size_t signal, const RowList& rows) {
  const DailyMeans days = daily_means(series, signal, rows);
  std::array<Moments, 24> hours{};
  Moments within_days;
  for (const size_t row : rows) {
    const auto day = days.find(day_of(series, row));
    if (day == days.end()) continue;
    const double value = series.at(row, signal) - day->second.mean();
    hours.at(static_cast<size_t>(series.times.tick(row) / kTicksPerHour % 24 + 24) % 24).add(value);
    within_days.add(value);
  }
  Moments profile;
  for (const Moments& hour : hours) profile.add(hour.mean());
  return profile.deviation() > std::sqrt(kRhythmicVariance) * within_days.deviation();
}

bool has_wandered(const Series& series, size_t signal, std::span<const size_t> rows) {
  Moments of_days;
  for (const auto& [day, own] : daily_means(series, signal, rows)) of_days.add(own.mean());
  return of_days.deviation() > kWanderingDeviation * moments_of(series, signal, rows).deviation();
}

double largest_daily_move(const Series& series, size_t signal, const RowList& earlier,
                          const RowList& later) {
  const DailyMeans before = daily_means(series, signal, earlier);
  double last = before.rbegin()->second.mean();
  double largest = 0;
  for (const auto& [day, own] : daily_means(series, signal, later)) {
    largest = std::max(largest, std::abs(own.mean() - last));
    last = own.mean();
  }
  return largest;
}

}  // namespace

bool SignalMove::is_explained() const {
  return has_relations && std::abs(unexplained) < kUnexplainedPart * std::abs(level);
}

bool SignalMove::is_seasonal() const {
  if (!is_gradual) return false;
  return (is_explained() || !has_relations) && follows_weather;
}

SignalMove move_of(const Series& series, size_t signal, const RowList& all_earlier,
                   const RowList& all_later, std::span<const size_t> left_out) {
  const RowList earlier = rows_with_values(series, signal, all_earlier);
  const RowList later = rows_with_values(series, signal, all_later);
  if (earlier.size() < 2 || later.empty()) return {};
  const auto last_third = std::span(later).subspan(2 * later.size() / 3);
  const Regression regression(series, signal, earlier, Regression::Form::linear, left_out);
  const Moments before = moments_of(series, signal, earlier);
  SignalMove move{.level = moments_of(series, signal, last_third).mean() - before.mean(),
                  .unexplained = regression.errors(last_third).mean(),
                  .has_relations = regression.explains(earlier)};
  const Moments errors = regression.errors(later);
  move.keeps_relations =
      move.has_relations && std::hypot(kKeptErrors * errors.mean(), errors.deviation()) <
                                kKeptErrors * regression.errors(earlier).deviation();
  if (!has_dates(series.times.kind)) return move;
  const double weeks =
      ticks_between(series.times.tick(later.front()), series.times.tick(later.back())) /
      (7.0 * kTicksPerDay);
  move.is_gradual =
      std::abs(move.level) < kFastestSeasonAWeek * std::max(weeks, 1.0) * before.deviation() &&
      largest_daily_move(series, signal, earlier, later) < std::abs(move.level) / 2;
  // It is the one that has moved, or else one of those that explain it.
  for (size_t other = 0; other < series.signals() && !move.follows_weather; ++other) {
    const RowList own = rows_with_values(series, other, earlier);
    const Moments usual = moments_of(series, other, own);
    const double moved = std::abs(moments_of(series, other, last_third).mean() - usual.mean());
    const bool has_part = other == signal || (move.has_relations && moved > usual.deviation());
    if (own.empty() || !has_part) continue;
    const bool rhythmic = has_daily_rhythm(series, other, own);
    const bool wanders = has_wandered(series, other, std::span(own).first(own.size() / 2));
    move.follows_weather = move.has_relations ? rhythmic || wanders : rhythmic && wanders;
  }
  return move;
}

void fill_past(Series& series, size_t signal, const RowList& all_known,
               std::span<const size_t> left_out) {
  const RowList known = rows_with_values(series, signal, all_known);
  if (known.empty()) return;
  const Regression regression(series, signal, known, Regression::Form::curved, left_out);
  // Errors from the same time of day keep its rhythm.
  const std::int64_t first = series.times.tick(known.front());
  std::int64_t cycle = series.times.tick(known.back()) - first + series.alignment.step;
  if (has_dates(series.times.kind) && cycle > kTicksPerDay) cycle -= cycle % kTicksPerDay;
  for (size_t row = 0; row < known.front(); ++row) {
    if (is_blank(series.slice(row, 1))) continue;
    const std::int64_t time = first + cycle - 1 - (first - 1 - series.times.tick(row)) % cycle;
    const auto twin =
        std::lower_bound(known.begin(), known.end() - 1, time,
                         [&](size_t one, auto at) { return series.times.tick(one) < at; });
    series.values[row * series.signals() + signal] =
        regression.expected(row) + regression.error(*twin);
  }
}

}  // namespace mscred
