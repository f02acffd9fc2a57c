#include <gmock/gmock.h>

#include "sensors/warnings.h"
#include "support/plant.h"

namespace mscred::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr size_t kWarmUp = 45;

const Model& model() {
  static const Model instance = trained(plant(4, 2000, 1), with_networks());
  return instance;
}

struct Results {
  std::vector<float> scores;
  std::vector<Status> statuses;
};

Results streamed(const Series& series, size_t piece, size_t stride = 0) {
  Scorer scorer(model(), {make_cpu_backend(1), stride});
  Results results;
  for (size_t row = 0; row < series.rows(); row += piece) {
    const size_t count = std::min(piece, series.rows() - row);
    scorer.push(series, row, count, [&](const RowScore& score) {
      EXPECT_EQ(score.row, results.scores.size());
      results.scores.push_back(score.score);
      results.statuses.push_back(score.status);
    });
    EXPECT_EQ(results.scores.size(), row + count) << "a row's result was held back";
  }
  return results;
}

void expect_same_scores(std::span<const float> actual, std::span<const float> expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t row = 0; row < actual.size(); ++row) {
    ASSERT_NEAR(actual[row], expected[row], 1e-4 * expected[row]) << "row " << row;
  }
}

TEST(Scorer, AScoreStandsUntilTheNextUnderAStride) {
  const Series series = plant(4, 200, 2);
  std::vector<float> expected = streamed(series, 200).scores;
  for (size_t row = kWarmUp; row < 200; ++row) expected[row] = expected[row - (row - kWarmUp) % 7];
  expect_same_scores(streamed(series, 200, 7).scores, expected);
}

TEST(Scorer, ShortInputIsWarmingUp) {
  EXPECT_THAT(streamed(plant(4, 1, 2), 1).statuses, ElementsAre(Status::warming_up));
  EXPECT_THAT(streamed(plant(4, kWarmUp, 2), 100).statuses, Each(Status::warming_up));
  EXPECT_EQ(streamed(plant(4, kWarmUp + 1, 2), 100).statuses.back(), Status::ok);
}

void blank(Series& series, size_t signal, size_t first, size_t end) {
  for (size_t row = first; row < end; ++row) cell(series, row, signal) = NAN;
}

TEST(Scorer, AShortGapIsBridgedAndTheScoreStands) {
  Series series = plant(4, 200, 2);
  for (size_t signal = 0; signal < 4; ++signal) blank(series, signal, 100, 105);
  const Results results = streamed(series, 200);
  EXPECT_THAT(std::vector(results.statuses.begin() + kWarmUp, results.statuses.end()),
              Each(Status::ok));
  EXPECT_EQ(results.scores[104], results.scores[99]);
  EXPECT_THAT(detected(model(), series).events, IsEmpty());
}

TEST(Scorer, ALastReadingBeforeASilenceRaisesAnAlarm) {
  Series series = plant(4, 200, 2);
  for (size_t signal = 0; signal < 4; ++signal) {
    cell(series, 100, signal) = 0;
    blank(series, signal, 101, 200);
  }
  const std::vector<Event> events = detected(model(), series).events;
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0].start, 101U);
}

TEST(Scorer, AConstantThatWasRoundedHasNotMoved) {
  const auto with_set_point = [](Series series, double early, double late) {
    for (size_t row = 0; row < series.rows(); ++row)
      cell(series, row, 3) = row < 300 ? early : late;
    return series;
  };
  const auto as_float = static_cast<double>(0.1F);
  for (const double learnt : {0.1, as_float}) {
    const Model constant = trained(with_set_point(plant(4, 2000, 1), 0.1, learnt), linear_only());
    EXPECT_THAT(detected(constant, with_set_point(plant(4, 600, 2), 0.1, as_float)).events,
                IsEmpty());
    EXPECT_EQ(constant.distribution.bin_of(3, as_float), constant.distribution.bin_of(3, 0.1));
    EXPECT_EQ(detected(constant, with_set_point(plant(4, 600, 2), 0.1, 0.10001)).events.size(), 1U);
  }
}

TEST(Scorer, AnOutageIsFollowedByAWarmUpAndNoAlarm) {
  Series series = plant(4, 300, 2);
  for (size_t signal = 0; signal < 3; ++signal) blank(series, signal, 100, 160);
  std::vector expected(300, Status::warming_up);
  std::fill(expected.begin() + kWarmUp, expected.begin() + 105, Status::ok);
  std::fill(expected.begin() + 105, expected.begin() + 160, Status::no_data);
  std::fill(expected.begin() + 160 + kWarmUp, expected.end(), Status::ok);
  EXPECT_EQ(streamed(series, 7).statuses, expected);
  EXPECT_THAT(detected(model(), series).events, IsEmpty());
}

TEST(Scorer, ADeadSensorRaisesNothingAndHidesNoOthersFault) {
  for (const size_t end : {104U, 120U, 400U, 700U}) {
    Series series = plant(4, 700, 2);
    blank(series, 1, 100, end);
    EXPECT_THAT(detected(model(), series).events, IsEmpty()) << end;
    shift(series, 3, 3, 300, 330);
    const std::vector<Event> events = detected(model(), series).events;
    ASSERT_EQ(events.size(), 1U) << end;
    EXPECT_EQ(events[0].blame[0].signal, 3U);
  }
}

TEST(Scorer, ASignalThatMissesEveryOtherRowIsStillJudged) {
  Series series = plant(4, 400, 2);
  shift(series, 1, 5, 300, 400);
  for (size_t row = 100; row < 400; row += 2) blank(series, 1, row, row + 1);
  const std::vector<Event> events = detected(model(), series).events;
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0].start / 10, 30U);
}

TEST(Scorer, BreaksInTheTrainingRowsDoNotDullTheModel) {
  // Each stretch starts elsewhere in the load's cycle, and the stops hold wild values.
  Series history = plant(4, 6000, 1);
  for (size_t row = 0; row < history.rows(); ++row) {
    history.states.push_back(row % 260 < 200 ? RowState::running : RowState::off);
    if (history.states.back() == RowState::off) cell(history, row, 0) = 0;
  }
  const auto peak = [](const Series& rows) {
    Series faulty = plant(4, 300, 2);
    shift(faulty, 2, 1, 200, 230);
    const std::vector<float> scores = detected(trained(rows, linear_only()), faulty).scores;
    return std::ranges::max(std::span(scores).subspan(kWarmUp));
  };
  EXPECT_GT(peak(history), 0.85 * peak(plant(4, 4600, 1)));
}

TEST(Scorer, AMissingCellIsNotZero) {
  Series series = plant(4, 200, 2);
  cell(series, 199, 3) = NAN;
  const Detection detection = detected(model(), series);
  EXPECT_THAT(detection.events, IsEmpty());
  EXPECT_LT(detection.scores.back(), model().threshold());
  cell(series, 199, 3) = 0;
  EXPECT_GT(detected(model(), series).scores.back(), model().threshold());
}

TEST(Scorer, ASignalWithNoValuesIsNamed) {
  Series series = plant(4, 100, 2);
  blank(series, 2, 0, 100);
  EXPECT_EQ(detected(model(), series).scored_rows, 100 - kWarmUp);
  EXPECT_THAT(scoring_warnings(model(), series), ElementsAre(HasSubstr("judged there: \"s2\"")));
}

}  // namespace
}  // namespace mscred::testing
