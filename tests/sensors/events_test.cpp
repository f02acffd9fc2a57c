#include <gmock/gmock.h>

#include "sensors/events/event_tracker.h"
#include "support/plant.h"

namespace mscred::testing {
namespace {

using ::testing::AllOf;
using ::testing::Ge;
using ::testing::Le;
using ::testing::SizeIs;

/// Each character is a row: the longest scale that fires, from 1, with an alarm if it is a digit
/// and without if it is a letter from b. A dot is a quiet row. The signal `a` takes the blame for a
/// 1, and mostly `b` for a 3.
std::vector<Event> events_of(std::string_view rows, const char* detector = "mscred") {
  Model model(Settings(detector).set("windows", {1, 2, 3}));
  model.signals = {"a", "b", "c"};
  model.scaler = {.offset = {0, 0, 0}, .scale = {1, 1, 1}};
  model.statistics = model.members[0]->statistics();
  model.alarm.threshold = 0.5;
  const auto owned = EventTracker::of(model);
  EventTracker& tracker = *owned;
  const std::array<double, 3> values{};
  for (size_t row = 0; row < rows.size(); ++row) {
    const char mark = rows[row];
    const bool alarm = mark >= '1' && mark <= '3';
    const float size = alarm ? static_cast<float>(mark - '0') : 0;
    const std::array contributions{1.0F, alarm ? 2 * (size - 1) : 0, 0.0F};
    tracker.add({.row = row,
                 .status = Status::ok,
                 .alarm = alarm,
                 .score = size,
                 .severity = static_cast<Severity>(mark == '.' ? 0 : mark - (alarm ? '1' : 'a')),
                 .contributions = contributions,
                 .fresh_contributions = contributions,
                 .observed = values,
                 .expected = values});
  }
  tracker.finish();
  return tracker.take_ended();
}

TEST(Events, AlarmsAboutOtherSignalsMergeAcrossAtMostTheLongestWindow) {
  const auto events = events_of(".1...3...1.");
  ASSERT_THAT(events, SizeIs(1));
  EXPECT_EQ(std::tuple(events[0].start, events[0].peak, events[0].end), std::tuple(1, 5, 9));
  EXPECT_THAT(events_of("111...3"), SizeIs(1));
  EXPECT_THAT(events_of("111....3"), SizeIs(2));
}

TEST(Events, AlarmsAboutTheSameSignalMergeAcrossAHundredRows) {
  EXPECT_THAT(events_of("1" + std::string(99, '.') + "1"), SizeIs(1));
  EXPECT_THAT(events_of("1" + std::string(100, '.') + "1"), SizeIs(2));
}

TEST(Events, MscredsSeverityIsTheLongestScaleThatFiredWithinTheEvent) {
  EXPECT_EQ(events_of("c11c").at(0).severity, Severity::low);
  EXPECT_EQ(events_of("121").at(0).severity, Severity::medium);
  EXPECT_EQ(events_of("1c1").at(0).severity, Severity::high);
  EXPECT_EQ(events_of("3....1").at(1).severity, Severity::low);
}

TEST(Events, OtherDetectorsSeverityComesFromThePeakAlone) {
  const char* const pca = "pca";
  EXPECT_EQ(events_of("1c1", pca).at(0).severity, Severity::medium);
  EXPECT_EQ(events_of("3", pca).at(0).severity, Severity::high);
  EXPECT_EQ(events_of(std::string(120, '1'), pca).at(0).severity, Severity::medium);
}

TEST(Events, BlameIsEachSignalsShareOverTheAlarms) {
  const auto blame = events_of("3c3").at(0).blame;
  ASSERT_THAT(blame, SizeIs(2));
  EXPECT_EQ(blame[0].signal, 1);
  EXPECT_DOUBLE_EQ(blame[0].share, 0.8);
  EXPECT_EQ(blame[1].signal, 0);
}

TEST(Events, TheSentenceHasEnoughDigitsToShowTheDifference) {
  const Event event{.blame = {{.share = 0.5, .observed = 50.01234, .expected = 49.99871}}};
  EXPECT_EQ(event.summary({"Hz"}),
            "\"Hz\" takes the most blame (50%): it read 50.0123 where about 49.9987 was expected.");
}

TEST(Events, ALastingShiftIsOneEventAndLaterIncidentsHaveTheirOwn) {
  constexpr size_t kRows = 6000;
  Series series = plant(8, kRows, 2);
  shift(series, 0, 5, 500, kRows);
  shift(series, 3, 3, 2000, 2020);
  shift(series, 6, -3, 4000, 4010);
  const auto events = detected(trained(plant(8, 2000, 1), linear_only()), series).events;
  ASSERT_THAT(events, SizeIs(3));
  const auto story = [](const Event& event) {
    return std::pair(event.start, event.blame[0].signal);
  };
  EXPECT_EQ(story(events[0]), std::pair(501UL, 0UL));
  EXPECT_EQ(events[0].end, kRows - 1);
  EXPECT_EQ(story(events[1]), std::pair(2001UL, 3UL));
  EXPECT_THAT(events[1].end, AllOf(Ge(2005), Le(2060)));
  EXPECT_EQ(story(events[2]), std::pair(4001UL, 6UL));
}

TEST(Events, AShiftedSignalThatGetsWorseOpensAnEventButNotWhenItRecovers) {
  Series series = plant(8, 3000, 2);
  for (size_t row = 500; row < 2500; ++row) cell(series, row, 2) += row / 30 == 50 ? 25 : 10;
  const auto events = detected(trained(plant(8, 2000, 1), linear_only()), series).events;
  ASSERT_THAT(events, SizeIs(2));
  EXPECT_EQ(events[1].start, 1501);
  EXPECT_EQ(events[1].blame.front().signal, 2);
}

TEST(Events, AnOutageDoesNotSplitAFault) {
  Series series = plant(5, 2000, 2);
  shift(series, 2, 5, 300, 2000);
  std::ranges::fill(std::span(series.values).subspan(size_t{1000} * 5, size_t{200} * 5), NAN);
  EXPECT_THAT(detected(trained(plant(5, 2000, 1), linear_only()), series).events, SizeIs(1));
}

TEST(Events, EndAlsoWhereManySignalsKeepTheUsualScoreNearTheThreshold) {
  const auto noise = [](size_t rows, std::uint64_t seed) {
    Series series = plant(60, rows, seed);
    Random random(seed);
    for (double& value : series.values) value = random.normal();
    return series;
  };
  const Model model = trained(noise(3000, 1), Settings("pca"));
  EXPECT_GT(model.tail.median, 0.55);
  Series series = noise(1500, 2);
  for (const size_t start : {200U, 1200U}) shift(series, 2, 15, start, start + 30);
  EXPECT_THAT(detected(model, series).events, SizeIs(2));
}

TEST(Events, ASignalWithoutReadingsIsNotSaidToHaveReadAnything) {
  const Event event{.blame = {{.signal = 0, .share = 1, .observed = NAN, .expected = 5}}};
  EXPECT_THAT(event.summary({"Flow"}), ::testing::HasSubstr("had no new reading"));
}

TEST(Events, SlowDriftIsOneEvent) {
  constexpr size_t kRows = 12'000;
  Series series = plant(5, kRows, 2);
  for (size_t row = 0; row < kRows; ++row) {
    cell(series, row, 2) += 3 * static_cast<double>(row) / kRows;
  }
  const auto events = detected(trained(plant(5, 2000, 1), linear_only()), series).events;
  ASSERT_THAT(events, SizeIs(AllOf(Ge(1), Le(2))));
  EXPECT_EQ(events.back().blame.front().signal, 2);
  EXPECT_EQ(events.back().end, kRows - 1);
}

}  // namespace
}  // namespace mscred::testing
