#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "core/random.h"
#include "sensors/retraining/hidden_faults.h"
#include "sensors/retraining/signal_move.h"

namespace mscred {
namespace {

constexpr size_t kRowsADay = 48;
constexpr size_t kAmbient = 1;
constexpr size_t kWinding = 2;

/// A winding's temperature follows the load and the air. `air` and `wear` are added by the day.
Series motor_weeks(size_t weeks, const std::function<double(double)>& air,
                   const std::function<double(double)>& wear) {
  Series series{.names = {"load", "ambient", "winding"}, .times = {TimeKind::utc}};
  series.alignment.step = kTicksPerDay / static_cast<std::int64_t>(kRowsADay);
  Random random(3);
  for (size_t row = 0; row < 7 * weeks * kRowsADay; ++row) {
    const double day = static_cast<double>(row) / kRowsADay;
    const double load = 60 + 10 * random.normal();
    const double ambient = 10 + 3 * std::sin(2 * std::numbers::pi * day) + air(day);
    series.values.insert(series.values.end(),
                         {load, ambient, 0.5 * load + ambient + wear(day) + 0.2 * random.normal()});
    series.times.ticks.push_back(static_cast<std::int64_t>(row) * series.alignment.step);
  }
  return series;
}

RowList days_of(size_t first, size_t end) {
  RowList rows((end - first) * kRowsADay);
  std::iota(rows.begin(), rows.end(), first * kRowsADay);
  return rows;
}

double never(double /*day*/) {
  return 0;
}

double from_day_56(double day) {
  return std::max(0.0, day - 56) / 2;
}

HiddenFaults hidden_in(const Series& series) {
  return find_hidden_faults(series, kWinding, days_of(0, series.rows() / kRowsADay),
                            7.0 * kTicksPerDay, 0.1);
}

TEST(SignalMove, AWarmingThatKeepsTheRelationsIsASeasonAndWearIsNot) {
  const auto move_in = [](const Series& series, size_t signal) {
    return move_of(series, signal, days_of(0, 56), days_of(56, 84));
  };
  const Series summer = motor_weeks(12, from_day_56, never);
  EXPECT_TRUE(move_in(summer, kAmbient).is_seasonal());
  EXPECT_TRUE(move_in(summer, kWinding).is_seasonal());
  const SignalMove worn = move_in(motor_weeks(12, never, from_day_56), kWinding);
  EXPECT_FALSE(worn.is_seasonal());
  EXPECT_NEAR(worn.unexplained, 11.7, 0.2);
  const auto sudden = [](double day) { return day < 60 ? 0 : 12; };
  EXPECT_FALSE(move_in(motor_weeks(12, sudden, never), kAmbient).is_seasonal());
}

TEST(HiddenFaults, ACreepIsFoundFromBeforeItBeganButNoSeason) {
  const auto slight = [](double day) { return from_day_56(day) / 20; };
  const auto since = hidden_in(motor_weeks(12, never, slight)).creeps_since;
  EXPECT_THAT(since, ::testing::Optional(::testing::AllOf(::testing::Le(56 * kTicksPerDay),
                                                          ::testing::Ge(30 * kTicksPerDay))));
  EXPECT_FALSE(hidden_in(motor_weeks(12, from_day_56, never)).creeps_since);
}

TEST(HiddenFaults, RareEpisodesAreFoundButNoWeeklyJob) {
  const auto every = [](double days) {
    return [days](double day) { return std::fmod(day, days) < 0.2 ? 15 : 0; };
  };
  EXPECT_EQ(hidden_in(motor_weeks(12, never, every(11.3))).episodes.size(), 8);
  EXPECT_TRUE(hidden_in(motor_weeks(12, never, every(7))).episodes.empty());
}

TEST(FillPast, ANewSignalGetsAPastThatKeepsItsRelation) {
  const Series whole = motor_weeks(4, never, never);
  Series series = whole;
  for (const size_t row : days_of(0, 21)) series.values[3 * row + kWinding] = std::nan("");
  fill_past(series, kWinding, days_of(0, 28), {});
  Moments errors;
  for (const size_t row : days_of(0, 21))
    errors.add(series.at(row, kWinding) - whole.at(row, kWinding));
  EXPECT_NEAR(errors.mean(), 0, 0.1);
  EXPECT_NEAR(errors.deviation(), 0.2 * std::numbers::sqrt2, 0.06);
}

}  // namespace
}  // namespace mscred
