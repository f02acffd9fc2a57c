// Faults that a forecast gets used to, and normal running that only looks like one.

#include <gmock/gmock.h>

#include "support/station.h"

namespace mscred::testing {
namespace {

class WrongStates : public ::testing::Test, protected Station {
 protected:
  const Model model = trained(history(), judging());
  Series series = later();
};

TEST_F(WrongStates, NormalRunningIsScoredFromItsFirstRowAndRaisesNothing) {
  const Judged judged(model, series);
  EXPECT_EQ(judged.scored_rows, series.rows());
  EXPECT_THAT(judged.events, ::testing::IsEmpty());
}

TEST_F(WrongStates, AFaultIsOneEventThatEndsWithIt) {
  add(series, kCurrent, 4, 2 * kDay, 9 * kDay);
  const Judged judged(model, series);
  ASSERT_EQ(judged.events.size(), 1);
  const Event& event = judged.events[0];
  EXPECT_EQ(event.kind, EventKind::lasting);
  EXPECT_EQ(event.blame[0].signal, kCurrent);
  EXPECT_GT(judged.share_in_alarm(2 * kDay, 9 * kDay), 0.99);
  EXPECT_LT(event.end, 10 * kDay);
}

TEST_F(WrongStates, AFaultThatComesAndGoesIsOneEvent) {
  for (size_t day = 1; day < 13; day += 3) add(series, kCurrent, 4, day * kDay, (day + 2) * kDay);
  const Judged judged(model, series);
  ASSERT_EQ(judged.events.size(), 1);
  EXPECT_GT(judged.events[0].end, 11 * kDay);
}

TEST_F(WrongStates, AnOffsetWithinTheBandAddsUp) {
  Series waves = plant(5, 1500, 2);
  // Twice its noise.
  add(waves, 2, 0.6, 500, 1500);
  const Judged judged(trained(plant(5, 3000, 1), judging()), waves);
  EXPECT_EQ(judged.share_in_alarm(0, 500), 0);
  EXPECT_GT(judged.share_in_alarm(800, 1500), 0.9);
}

TEST_F(WrongStates, ALaterIncidentStandsOutBesideALastingFault) {
  add(series, kHumidity, 60, kDay, 14 * kDay);
  add(series, kPressure, 1.5, 10 * kDay, 10 * kDay + 6);
  const Judged judged(model, series);
  ASSERT_EQ(judged.events.size(), 2);
  EXPECT_EQ(judged.events[1].blame[0].signal, kPressure);
  EXPECT_GT(judged.scores[10 * kDay + 2], 1.5 * judged.scores[10 * kDay - 2]);
}

TEST_F(WrongStates, AFaultySignalSpoilsNoExpectedValue) {
  const Series sound = series;
  add(series, kFlow, 50, kDay, 14 * kDay);
  const Judged judged(model, series);
  for (size_t row = 2 * kDay; row < 14 * kDay; ++row) {
    ASSERT_NEAR(judged.expected[row][kFlow], sound.at(row, kFlow), 12) << row;
    ASSERT_NEAR(judged.expected[row][kCurrent], sound.at(row, kCurrent), 3) << row;
  }
}

TEST_F(WrongStates, ASlowDriftIsBlamedOnItsOwnSignal) {
  for (const size_t signal : {kFlow, kCurrent, kPressure}) {
    series = later();
    const double range = model.normal_high[signal] - model.normal_low[signal];
    for (size_t row = 0; row < series.rows(); ++row)
      cell(series, row, signal) +=
          0.4 * range * static_cast<double>(row) / static_cast<double>(series.rows());
    EXPECT_EQ(Judged(model, series).events.at(0).blame[0].signal, signal);
  }
}

TEST_F(WrongStates, AFaultIsFoundStraightAfterAnOutage) {
  for (size_t signal = 0; signal < series.signals(); ++signal) set(series, signal, NAN, 100, 200);
  add(series, kCurrent, 5, 200, 220);
  const Judged judged(model, series);
  ASSERT_EQ(judged.events.size(), 1);
  EXPECT_LE(judged.events[0].start, 204);
}

TEST_F(WrongStates, ASignalThatComesSeldomIsStillJudged) {
  for (size_t row = 0; row < series.rows(); ++row)
    cell(series, row, kCurrent) += row % 10 == 0 ? 5 : NAN;
  EXPECT_EQ(Judged(model, series).events.at(0).blame[0].signal, kCurrent);
}

TEST_F(WrongStates, ErrorCodesNowAndThenAreOneEvent) {
  for (size_t row = 100; row < 900; row += 60) cell(series, row, kHumidity) = -9999;
  const Judged judged(model, series);
  ASSERT_EQ(judged.events.size(), 1);
  EXPECT_EQ(judged.events[0].kind, EventKind::sensor);
}

TEST_F(WrongStates, AJobThatDoesNotRunIsAnEvent) {
  add(series, kFlush, -38, 5 * kDay + 3 * kHour, 5 * kDay + 5 * kHour);
  const Judged judged(model, series);
  ASSERT_EQ(judged.events.size(), 1);
  EXPECT_EQ(judged.events[0].blame[0].signal, kFlush);
}

TEST_F(WrongStates, AClockChangeIsLearntWithinADay) {
  const Judged judged(model, days(kHistoryDays, 14, 1));
  EXPECT_EQ(judged.share_in_alarm(kDay, 14 * kDay), 0);
}

TEST_F(WrongStates, AFailedSensorIsItsOwnEventAndTheOthersAreStillJudged) {
  for (const auto& [reading, failure] :
       {std::pair(55.5, SignalState::frozen), std::pair(std::nan(""), SignalState::dead),
        std::pair(-9999.0, SignalState::error_code)}) {
    series = later();
    set(series, kHumidity, reading, 2 * kDay, 8 * kDay);
    add(series, kCurrent, 5, 6 * kDay, 6 * kDay + 8);
    const Judged judged(model, series);
    ASSERT_EQ(judged.events.size(), 2) << reading;
    EXPECT_EQ(judged.events[0].kind, EventKind::sensor);
    EXPECT_EQ(judged.events[0].blame[0].signal, kHumidity);
    EXPECT_EQ(judged.events[0].blame[0].failure, failure);
    EXPECT_EQ(judged.share_in_alarm(3 * kDay, 8 * kDay), 1);
    EXPECT_EQ(judged.events[1].blame[0].signal, kCurrent);
  }
}

TEST_F(WrongStates, TheSensitivityIsWhatItCatches) {
  const auto [step, offset] = model.sensitivity.at(kCurrent);
  EXPECT_LT(offset, step);
  const auto with = [&](double size, size_t rows) {
    Series faulty = series;
    add(faulty, kCurrent, size, kDay, kDay + rows);
    return Judged(model, faulty);
  };
  EXPECT_GT(with(1.5 * step, 4).share_in_alarm(kDay, kDay + 6), 0);
  EXPECT_EQ(with(step / 2, 4).alarm_rows, 0);
  EXPECT_GT(with(1.5 * offset, 13 * kDay).share_in_alarm(11 * kDay, 14 * kDay), 0.9);
  EXPECT_EQ(with(offset / 3, 13 * kDay).alarm_rows, 0);
}

TEST(Trends, MayGoOnButNotLeap) {
  const auto with_wear = [](Series series, size_t first_day) {
    for (size_t row = 0; row < series.rows(); ++row)
      cell(series, row, Station::kHumidity) +=
          0.5 * static_cast<double>(first_day * Station::kDay + row);
    return series;
  };
  const Model model = trained(with_wear(Station::history(), 0), judging());
  Series series = with_wear(Station::later(60), Station::kHistoryDays);
  EXPECT_EQ(Judged(model, series).alarm_rows, 0);
  add(series, Station::kHumidity, 60, 4000, series.rows());
  EXPECT_EQ(Judged(model, series).events.at(0).blame[0].signal, Station::kHumidity);
  EXPECT_EQ(Judged(model, series).share_in_alarm(4010, series.rows()), 1);
}

TEST(Angles, AreNotTanksThatFillAndAreEmptied) {
  Series series = Station::history();
  for (size_t row = 0; row < series.rows(); ++row)
    cell(series, row, Station::kHumidity) = static_cast<double>(row % 50) / 8;
  EXPECT_THAT(Transforms::fit(series, {}).angles, ::testing::IsEmpty());
}

TEST(Angles, WrapWithoutAnAlarmOrABlindSpot) {
  const auto with_heading = [](Series series, double usual) {
    for (size_t row = 0; row < series.rows(); ++row) {
      double& value = cell(series, row, Station::kHumidity);
      value = std::fmod(value - 55 + usual + 15 * std::sin(static_cast<double>(row) / 30), 360);
    }
    return series;
  };
  Settings settings = judging();
  settings.angles = {"humidity"};
  const Model model = trained(with_heading(Station::history(), 355), settings);
  const size_t rows = Station::later().rows();
  // A third of the rows lie beyond 360. One chance event may come, as the processor rounds.
  EXPECT_LT(Judged(model, with_heading(Station::later(), 355)).share_in_alarm(0, rows), 0.01);
  EXPECT_GT(Judged(model, with_heading(Station::later(), 355 + 150)).share_in_alarm(0, rows), 0.9);
}

TEST(Wander, IsFollowedButALargeStepStaysInAlarm) {
  const auto with_season = [](Series series, size_t first_day) {
    for (size_t row = 0; row < series.rows(); ++row) {
      const auto day = static_cast<double>(first_day * Station::kDay + row) / Station::kDay;
      cell(series, row, Station::kHumidity) += 20 * std::sin(day / 9);
    }
    return series;
  };
  const Model model = trained(with_season(Station::history(), 0), judging());
  Series series = with_season(Station::later(30), Station::kHistoryDays);
  EXPECT_LT(Judged(model, series).share_in_alarm(0, series.rows()), 0.02);
  add(series, Station::kHumidity, 200, Station::kDay, series.rows());
  EXPECT_GT(Judged(model, series).share_in_alarm(Station::kDay, series.rows()), 0.99);
}

TEST(Calendar, TakesNoCycleOfTheMachinesForTheDays) {
  const auto with_cycle = [](Series series, size_t first_day) {
    for (size_t row = 0; row < series.rows(); ++row) {
      const auto day = static_cast<double>(first_day * Station::kDay + row) / Station::kDay;
      cell(series, row, Station::kHumidity) += 20 * std::sin(2 * std::numbers::pi * 4.005 * day);
    }
    return series;
  };
  const Model model = trained(with_cycle(Station::history(), 0), Settings("calendar"));
  EXPECT_LT(Judged(model, with_cycle(Station::days(110, 7), 110)).alarm_rows, 10);
}

/// Heat from a burner that follows the product of two inputs, which no straight line does.
Series burner(size_t rows, std::uint64_t seed) {
  Series series{.source = "burner.csv", .names = {"fuel", "air", "heat"}};
  Random random(seed);
  double fuel = 0;
  double air = 0;
  for (size_t row = 0; row < rows; ++row) {
    fuel = 0.9 * fuel + 0.4 * random.normal();
    air = 0.9 * air + 0.4 * random.normal();
    for (const double value :
         {fuel, air, std::tanh(fuel) * std::tanh(air) + 0.02 * random.normal()})
      series.values.push_back(value);
  }
  return series;
}

TEST(Context, LearnsACurvedRelationAndNeverBlamesACondition) {
  Settings settings("context");
  settings.conditions = {"fuel", "air"};
  const Model model = trained(burner(3000, 1), settings);
  EXPECT_GT(model.members[0]->network_weights(), 0);
  Series series = burner(1000, 2);
  for (size_t row = 500; row < 1000; ++row) cell(series, row, 2) += 0.3;
  const Judged judged(model, series);
  EXPECT_LT(judged.share_in_alarm(0, 500), 0.02);
  EXPECT_GT(judged.share_in_alarm(550, 1000), 0.9);
  for (const Event& event : judged.events) EXPECT_EQ(event.blame.size(), 1);
}

TEST(Shape, FindsAnOddPatternWithinTheUsualRange) {
  const Model model = trained(plant(1, 3000, 1), Settings("shape"));
  Series series = plant(1, 800, 2);
  for (size_t row = 500; row < 600; ++row)
    cell(series, row, 0) = 500 + 0.8 * std::sin(static_cast<double>(row));
  const Judged judged(model, series);
  EXPECT_EQ(judged.share_in_alarm(0, 500), 0);
  EXPECT_GT(judged.share_in_alarm(520, 600), 0.5);
}

TEST(Conditions, MustBeSignalsAndLeaveOneToWatch) {
  const auto refusal = [](std::vector<std::string> names) {
    Settings settings = judging();
    settings.conditions = std::move(names);
    return [settings] { trained(burner(300, 1), settings); };
  };
  using ::testing::HasSubstr;
  using ::testing::ThrowsMessage;
  EXPECT_THAT(refusal({"feul"}), ThrowsMessage<InputError>(HasSubstr("feul")));
  EXPECT_THAT(refusal({"fuel", "air", "heat"}),
              ThrowsMessage<InputError>(HasSubstr("none to watch")));
}

}  // namespace
}  // namespace mscred::testing
