#include <gmock/gmock.h>

#include "support/plant.h"

namespace mscred::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

constexpr size_t kWarmUp = 45;

const Model& model() {
  static const Model instance = trained(plant(4, 2000, 1));
  return instance;
}

struct Results {
  std::vector<float> scores;
  std::vector<Status> statuses;
};

Results streamed(const Series& series, size_t piece, size_t stride = 0) {
  Scorer scorer(model(), make_cpu_backend(1), stride);
  Results results;
  for (size_t row = 0; row < series.rows(); row += piece) {
    const size_t count = std::min(piece, series.rows() - row);
    scorer.push(series.slice(row, count), [&](const RowScore& score) {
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

TEST(Scorer, LaterRowsNeverChangeEarlierScores) {
  Series series = plant(4, 1000, 2);
  Series start = series;
  start.values.resize(size_t{500} * 4);
  Random random(3);
  for (double& value : std::span(series.values).last(size_t{500} * 4))
    value = 1e12 * random.normal();
  const auto whole = streamed(series, 1000).scores;
  expect_same_scores(std::span(whole).first(500), streamed(start, 500).scores);
  EXPECT_GT(whole.back(), model().threshold());
}

TEST(Scorer, PiecesOfAnySizeGiveTheSameResults) {
  Series series = plant(4, 300, 2);
  for (const size_t row : {0U, 1U, 2U, 100U, 104U, 105U}) cell(series, row, 1) = NAN;
  for (const size_t stride : {1U, 3U, 70U}) {
    const Results whole = streamed(series, 300, stride);
    for (const size_t piece : {1U, 7U}) {
      const Results pieces = streamed(series, piece, stride);
      expect_same_scores(pieces.scores, whole.scores);
      EXPECT_EQ(pieces.statuses, whole.statuses);
    }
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

TEST(Scorer, RowsWithoutValuesHaveNoScore) {
  Series series = plant(4, 200, 2);
  cell(series, 0, 3) = NAN;
  for (size_t signal = 0; signal < 4; ++signal) cell(series, 100, signal) = NAN;
  std::vector expected(200, Status::ok);
  std::fill_n(expected.begin(), 1 + kWarmUp, Status::warming_up);
  expected[0] = expected[100] = Status::no_data;
  EXPECT_EQ(streamed(series, 200).statuses, expected);
}

TEST(Scorer, AnOutageIsFollowedByAWarmUpAndNoAlarm) {
  Series series = plant(4, 300, 2);
  std::ranges::fill(std::span(series.values).subspan(size_t{100} * 4, size_t{60} * 4), NAN);
  std::vector expected(300, Status::warming_up);
  std::fill(expected.begin() + kWarmUp, expected.begin() + 100, Status::ok);
  std::fill(expected.begin() + 100, expected.begin() + 160, Status::no_data);
  std::fill(expected.begin() + 160 + kWarmUp, expected.end(), Status::ok);
  EXPECT_EQ(streamed(series, 7).statuses, expected);
  EXPECT_THAT(detected(model(), series).events, IsEmpty());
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
  for (size_t row = 0; row < 100; ++row) cell(series, row, 2) = NAN;
  EXPECT_THAT([&] { detected(model(), series); },
              ThrowsMessage<InputError>(HasSubstr("no values of \"s2\"")));
}

}  // namespace
}  // namespace mscred::testing
