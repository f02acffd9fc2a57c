#include <gtest/gtest.h>

#include <numeric>

#include "core/random.h"
#include "models/linear_fit.h"
#include "models/moving_averages.h"

namespace mscred {
namespace {

using std::size_t;

/// Unit variances. The first two signals have a correlation of 0.8, and the third repeats what the
/// first was a row ago.
std::vector<float> related_rows(size_t count) {
  Random random(1);
  std::vector<float> rows;
  double before = 0;
  for (size_t row = 0; row < count; ++row) {
    const double first = random.normal();
    for (const double value : {first, 0.8 * first + 0.6 * random.normal(), before}) {
      rows.push_back(static_cast<float>(value));
    }
    before = first;
  }
  return rows;
}

double squared_length(const AffineMap& map, std::array<float, 3> row) {
  std::array<float, 3> white{};
  map.apply(row, white);
  return std::inner_product(white.begin(), white.end(), white.begin(), 0.0);
}

TEST(Linear, WhiteningGivesTheMahalanobisDistanceAndPcaItsT2PlusQ) {
  const LinearMaps maps = fit_linear(related_rows(20'000), 3, {true, true}, {}).maps;
  // The variances along these axes are 1.8, 0.2 and 1, and each has 0.01 added.
  for (const AffineMap* map : {&maps.mahalanobis, &maps.pca}) {
    EXPECT_NEAR(squared_length(*map, {1, 1, 0}), 2 / 1.81, 0.05);
    EXPECT_NEAR(squared_length(*map, {1, -1, 0}), 2 / 0.21, 0.4);
    EXPECT_NEAR(squared_length(*map, {0, 0, 1}), 1 / 1.01, 0.05);
  }
}

TEST(Linear, PcaTreatsTheDirectionsThatItLeavesOutAlike) {
  Random random(2);
  std::vector<float> rows;
  for (size_t row = 0; row < 20'000; ++row) {
    for (const double size : {1.0, 0.3, 0.1}) {
      rows.push_back(static_cast<float>(size * random.normal()));
    }
  }
  const AffineMap pca = fit_linear(rows, 3, {.pca = true}, {}).maps.pca;
  EXPECT_NEAR(squared_length(pca, {0, 1, 0}), 1 / 0.06, 0.7);
  EXPECT_NEAR(squared_length(pca, {0, 0, 1}), 1 / 0.06, 0.7);
}

TEST(Linear, OnlyTheForecastFromAllSignalsSeesThatOneFollowsAnother) {
  const std::vector<float> rows = related_rows(3000);
  const LinearMaps maps = fit_linear(rows, 3, {.forecasts = true}, {}).maps;
  MovingAverages averages(3);
  double from_all = 0;
  double from_own = 0;
  for (size_t first = 0; first < rows.size(); first += 3) {
    std::array<float, 3> expected{};
    maps.forecast.apply(averages.values(), expected);
    from_all += std::pow(expected[2] - rows[first + 2], 2) / 3000;
    maps.own.apply(averages.values(), expected);
    from_own += std::pow(expected[2] - rows[first + 2], 2) / 3000;
    averages.add(std::span(rows).subspan(first, 3));
  }
  EXPECT_LT(from_all, 0.3);
  EXPECT_NEAR(from_own, 1, 0.1);
}

TEST(Linear, AFoldsMapsKnowNothingOfItsRows) {
  std::vector<float> rows = related_rows(1000);
  const LinearFit before = fit_linear(rows, 3, {.pca = true}, {});
  rows[3 * before.folds[1].end_row] = 30;
  const LinearFit after = fit_linear(rows, 3, {.pca = true}, {});
  EXPECT_EQ(after.folds.back().end_row, 1000);
  for (size_t fold = 0; fold < after.folds.size(); ++fold) {
    const float change = after.folds[fold].maps.pca.bias[0] - before.folds[fold].maps.pca.bias[0];
    EXPECT_EQ(std::abs(change) < 1e-6, fold == 2) << fold;
  }
}

}  // namespace
}  // namespace mscred
