#include <gmock/gmock.h>

#include "support/plant.h"

namespace mscred::testing {
namespace {

using ::testing::IsEmpty;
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
  EXPECT_EQ(detection.alarm_rows, detection.scored_rows);
  ASSERT_THAT(detection.events, SizeIs(1));
  const Event& event = detection.events.front();
  EXPECT_EQ(event.blame.front().signal, 3);
  EXPECT_EQ(event.severity, Severity::high);
  ASSERT_FALSE(event.pairs.empty());
  for (const BrokenPair& pair : event.pairs) EXPECT_TRUE(pair.first == 3 || pair.second == 3);
}

TEST(Alarms, TheThresholdIsTheModelsHoweverFaultyTheFile) {
  const Model model = trained(plant(5, 2000, 1));
  for (const size_t faulty_rows : {0U, 400U}) {
    Series series = plant(5, 1000, 2);
    shift(series, 0, 6, 1000 - faulty_rows, 1000);
    const Detection detection = detected(model, series);
    const auto above = [&](float score) { return score > model.threshold(); };
    EXPECT_EQ(detection.alarm_rows, std::ranges::count_if(detection.scores, above));
    EXPECT_EQ(detection.alarm_rows, faulty_rows);
  }
}

TEST(Alarms, TheScoreRisesWithTheSizeOfAStep) {
  const Model model = trained(plant(5, 2000, 1));
  double smaller = model.threshold() / 2;
  for (const double deviations : {3, 6, 12}) {
    Series series = plant(5, 300, 2);
    shift(series, 2, deviations, 200, 300);
    const double score = peak(detected(model, series), 200, 300);
    EXPECT_GT(score, 2 * smaller) << deviations;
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
    const Model model = trained(files[0], {.scaling = scaling, .epochs = 2});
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
  const auto events = detected(trained(peaks(2000, 1), {}), series).events;
  ASSERT_THAT(events, SizeIs(1));
  EXPECT_EQ(events[0].start, 320);
  EXPECT_EQ(events[0].blame.front().signal, 2);
}

TEST(Alarms, AValvesUsualOpeningsAreQuietAndAConstantThatMovesIsNot) {
  const auto with_valve = [](size_t rows, std::uint64_t seed) {
    Series series = plant(5, rows, seed);
    for (size_t row = 0; row < rows; ++row) {
      cell(series, row, 0) = (row + 7 * seed) % 100 < 5 ? 1 : 0;
      cell(series, row, 1) = 42;
    }
    return series;
  };
  Series series = with_valve(800, 2);
  for (size_t row = 740; row < 760; ++row) cell(series, row, 1) = 42.001;
  const Detection detection = detected(trained(with_valve(2000, 1), {}), series);
  EXPECT_TRUE(std::isfinite(peak(detection, 45, 800)));
  ASSERT_THAT(detection.events, SizeIs(1));
  EXPECT_EQ(detection.events[0].start, 740);
  EXPECT_EQ(detection.events[0].blame.front().signal, 1);
}

class AlarmsAtEverySize : public ::testing::TestWithParam<size_t> {};

TEST_P(AlarmsAtEverySize, AShiftIsFoundAndBlamed) {
  const size_t signals = GetParam();
  const Model model = trained(plant(signals, 400, 1), {.epochs = 1, .batch = 2});
  Series series = plant(signals, 100, 2);
  shift(series, signals - 1, 20, 80, 100);
  const auto events = detected(model, series).events;
  ASSERT_FALSE(events.empty());
  EXPECT_EQ(events.back().end, 99);
  EXPECT_EQ(events.back().blame.front().signal, signals - 1);
}

INSTANTIATE_TEST_SUITE_P(Signals, AlarmsAtEverySize, ::testing::Values(1, 2, 7, 19, 33));

/// Each character is a row: the longest scale that fires, from 1, with an alarm if it is a digit
/// and without if it is a letter from b. A dot is a quiet row.
std::vector<Event> events_of(std::string_view rows) {
  EventTracker tracker(Model{.signals = {"a", "b", "c"}, .settings = {.windows = {1, 2, 3}}});
  std::vector<Event> events;
  for (size_t row = 0; row < rows.size(); ++row) {
    const char mark = rows[row];
    const bool alarm = mark >= '1' && mark <= '3';
    const auto size = static_cast<float>(mark - '0');
    const std::array contributions{1.0F, size - 1, 0.0F};
    const RowScore score{.row = row,
                         .status = Status::ok,
                         .alarm = alarm,
                         .scales = {size},
                         .fired = {alarm, mark == '2' || mark == 'b', mark == '3' || mark == 'c'},
                         .contributions = contributions};
    if (const auto event = tracker.add(score)) events.push_back(*event);
  }
  if (const auto event = tracker.finish()) events.push_back(*event);
  return events;
}

TEST(Events, AlarmsMergeAcrossAtMostTheLongestWindow) {
  const auto events = events_of(".1...2....1");
  ASSERT_THAT(events, SizeIs(2));
  EXPECT_EQ(std::tuple(events[0].start, events[0].peak, events[0].end), std::tuple(1, 5, 5));
  EXPECT_EQ(std::tuple(events[1].start, events[1].peak, events[1].end), std::tuple(10, 10, 10));
}

TEST(Events, SeverityIsTheLongestScaleThatFiredWithinTheEvent) {
  EXPECT_EQ(events_of("c11c").at(0).severity, Severity::low);
  EXPECT_EQ(events_of("121").at(0).severity, Severity::medium);
  EXPECT_EQ(events_of("1c1").at(0).severity, Severity::high);
  EXPECT_EQ(events_of("3....1").at(1).severity, Severity::low);
}

TEST(Events, BlameIsEachSignalsShareOverTheAlarms) {
  const auto blame = events_of("3c3").at(0).blame;
  ASSERT_THAT(blame, SizeIs(2));
  EXPECT_EQ(blame[0].signal, 1);
  EXPECT_DOUBLE_EQ(blame[0].share, 4.0 / 6);
  EXPECT_EQ(blame[1].signal, 0);
}

}  // namespace
}  // namespace mscred::testing
