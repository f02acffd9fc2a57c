#include <gmock/gmock.h>

#include "support/plant.h"

namespace mscred::testing {
namespace {

using ::testing::AllOf;
using ::testing::Ge;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::MatchesRegex;
using ::testing::SizeIs;

float peak(const Detection& detection, size_t first, size_t end) {
  return std::ranges::max(std::span(detection.scores).subspan(first, end - first));
}

TEST(Alarms, AShiftThroughTheWholeFileAlarmsAndIsBlamed) {
  const Model model = trained(plant(5, 2000, 1));
  Series series = plant(5, 600, 2);
  EXPECT_THAT(detected(model, series).events, IsEmpty());
  shift(series, 3, 10, 0, 600);
  const Detection detection = detected(model, series);
  EXPECT_GE(detection.alarm_rows, series.rows() - 3);
  ASSERT_THAT(detection.events, SizeIs(1));
  const Event& event = detection.events.front();
  EXPECT_EQ(event.blame.front().signal, 3);
  EXPECT_EQ(event.severity, Severity::high);
  ASSERT_FALSE(event.pairs.empty());
  for (const BrokenPair& pair : event.pairs) EXPECT_TRUE(pair.first == 3 || pair.second == 3);
}

TEST(Alarms, ASignalThatChangedItsLevelInTrainingCanStillBeFarOff) {
  const auto with_setpoint = [](size_t rows, std::uint64_t seed, double from, double to) {
    Series series = plant(5, rows, seed);
    Random random(seed + 10);
    for (size_t row = 0; row < rows; ++row) {
      cell(series, row, 2) = (row < rows / 2 ? from : to) + 0.1 * random.normal();
    }
    return series;
  };
  const Model model = trained(with_setpoint(4000, 1, 0, 2), linear_only());
  const Detection detection = detected(model, with_setpoint(1000, 2, 12, 12));
  EXPECT_EQ(detection.alarm_rows, detection.scored_rows - 1);
}

TEST(Alarms, TheThresholdIsTheModelsHoweverFaultyTheFile) {
  const Model model = trained(plant(5, 2000, 1));
  for (const size_t faulty_rows : {0U, 400U}) {
    Series series = plant(5, 1000, 2);
    shift(series, 0, 6, 1000 - faulty_rows, 1000);
    const Detection detection = detected(model, series);
    const auto above = [&](float score) { return score > model.threshold(); };
    EXPECT_EQ(std::ranges::count_if(detection.scores, above), faulty_rows);
    EXPECT_EQ(detection.alarm_rows, faulty_rows == 0 ? 0 : faulty_rows - 1);
  }
}

TEST(Alarms, TheScoreRisesWithTheSizeOfAStep) {
  const Model model = trained(plant(5, 2000, 1));
  double smaller = model.threshold() / 2;
  for (const double deviations : {3, 6, 12}) {
    Series series = plant(5, 300, 2);
    shift(series, 2, deviations, 200, 300);
    const double score = peak(detected(model, series), 200, 300);
    EXPECT_GT(score, 1.3 * smaller) << deviations;
    smaller = score;
  }
}

TEST(Alarms, UnitsChangeNeitherAlarmsNorBlame) {
  const auto events_with = [](double factor, double offset, Scaling scaling) {
    std::array files{plant(5, 2000, 1), plant(5, 600, 2)};
    shift(files[1], 1, 3, 200, 240);
    shift(files[1], 4, -3, 400, 410);
    for (Series& series : files) {
      for (size_t row = 0; row < series.rows(); ++row) {
        cell(series, row, 1) = factor * cell(series, row, 1) + offset;
      }
    }
    std::vector<std::array<size_t, 3>> found;
    Settings settings = brief();
    settings.scaling = scaling;
    const Model model = trained(files[0], settings);
    for (const Event& event : detected(model, files[1]).events) {
      found.push_back({event.start, event.end, event.blame.front().signal});
    }
    return found;
  };
  for (const Scaling scaling : {Scaling::min_max, Scaling::centred}) {
    const auto expected = events_with(1, 0, scaling);
    ASSERT_THAT(expected, SizeIs(2));
    EXPECT_EQ(events_with(1e6, 0, scaling), expected);
    EXPECT_EQ(events_with(1, 1e9, scaling), expected);
  }
}

TEST(Alarms, SignalsThatPeakTogetherAlarmOnlyWhenOnePeaksAlone) {
  const auto peaks = [](size_t rows, std::uint64_t seed) {
    Series series = plant(4, rows, seed);
    Random random(seed);
    for (size_t i = 0; i < series.values.size(); ++i) {
      series.values[i] = (i / 4 % 50 < 10 ? 1 : 0) + 0.03 * random.normal();
    }
    return series;
  };
  Series series = peaks(600, 2);
  for (size_t row = 320; row < 330; ++row) cell(series, row, 2) += 1;
  const auto events = detected(trained(peaks(2000, 1), Settings()), series).events;
  ASSERT_THAT(events, SizeIs(1));
  EXPECT_THAT(events[0].start, AllOf(Ge(321), Le(322)));
  EXPECT_EQ(events[0].blame.front().signal, 2);
}

TEST(Alarms, AValvesUsualOpeningsAreQuietAndAConstantThatMovesIsNot) {
  const auto with_valve = [](size_t rows, std::uint64_t seed, size_t period) {
    Series series = plant(5, rows, seed);
    for (size_t row = 0; row < rows; ++row) {
      cell(series, row, 0) = (row + 70 * seed) % period < period / 20 ? 1 : 0;
      cell(series, row, 1) = 42;
    }
    return series;
  };
  for (const size_t period : {100U, 600U}) {
    Series series = with_valve(1300, 2, period);
    for (size_t row = 740; row < 760; ++row) cell(series, row, 1) = 42.001;
    const Detection detection = detected(trained(with_valve(3000, 1, period)), series);
    EXPECT_TRUE(std::isfinite(peak(detection, 45, 1300)));
    ASSERT_THAT(detection.events, SizeIs(1)) << period;
    EXPECT_EQ(detection.events[0].start, 741);
    EXPECT_EQ(detection.events[0].blame.front().signal, 1);
  }
}

class AlarmsAtEverySize : public ::testing::TestWithParam<size_t> {};

TEST_P(AlarmsAtEverySize, AShiftIsFoundAndBlamed) {
  const size_t signals = GetParam();
  const Model model = trained(plant(signals, 400, 1), brief(1).set("batch", {2}));
  Series series = plant(signals, 100, 2);
  shift(series, signals - 1, 20, 80, 100);
  const auto events = detected(model, series).events;
  ASSERT_FALSE(events.empty());
  EXPECT_EQ(events.back().end, 99);
  EXPECT_EQ(events.back().blame.front().signal, signals - 1);
}

INSTANTIATE_TEST_SUITE_P(Signals, AlarmsAtEverySize, ::testing::Values(1, 2, 7, 19, 33));

class EveryDetector : public ::testing::TestWithParam<const char*> {};

TEST_P(EveryDetector, IsQuietUntilASignalBreaksStepAndThenSaysWhatItShouldHaveRead) {
  const Settings settings = Settings(GetParam()).set("epochs", {3});
  Series series = plant(5, 500, 2);
  // The wave is at 496 here, and may reach 504.
  for (size_t row = 335; row < 355; ++row) cell(series, row, 3) += 12;
  const auto events = detected(trained(plant(5, 1500, 1), settings), series).events;
  ASSERT_THAT(events, SizeIs(1));
  EXPECT_THAT(events[0].start, AllOf(Ge(335), Le(337)));
  const Blame& blame = events[0].blame.front();
  EXPECT_EQ(blame.signal, 3);
  EXPECT_NEAR(blame.observed, 508.5, 1.5);
  EXPECT_NEAR(blame.expected, 497, 4);
}

INSTANTIATE_TEST_SUITE_P(Alarms, EveryDetector,
                         ::testing::Values("auto", "mscred", "linear", "pca", "autoencoder"));

TEST(Alarms, BlameTellsTheSignalThatMovedFirstFromTheOneThatMovedMost) {
  Series series = plant(6, 500, 2);
  shift(series, 1, 3, 300, 330);
  shift(series, 4, -5, 306, 330);
  const auto events = detected(trained(plant(6, 2000, 1), linear_only()), series).events;
  ASSERT_THAT(events, SizeIs(1));
  EXPECT_EQ(events[0].blame.front().signal, 4);
  EXPECT_EQ(events[0].first_mover()->signal, 1);
  EXPECT_THAT(events[0].summary(series.names),
              MatchesRegex("\"s4\" takes the most blame .* read 4[78][0-9.]+ where about "
                           "50[0-9.]+ was expected, but \"s1\" moved [56] rows before it .*"));
}

}  // namespace
}  // namespace mscred::testing
