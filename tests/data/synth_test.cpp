#include "data/synth.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "mscred/error.h"

namespace mscred {
namespace {

TEST(Synth, TheSeedAloneDecidesTheData) {
  const SynthOptions options{.signals = 4, .rows = 2000};
  EXPECT_EQ(synthesize(options).series.values, synthesize(options).series.values);
  EXPECT_NE(synthesize(options).series.values,
            synthesize({.signals = 4, .rows = 2000, .seed = 1}).series.values);
}

TEST(Synth, ASlowFaultComesLastAndGrowsToTheAmplitude) {
  const Synthetic plain = synthesize({.signals = 4, .rows = 3200});
  const Synthetic made = synthesize({.signals = 4, .rows = 3200, .slow_fault = true});
  ASSERT_EQ(made.incidents.size(), 6);
  const Incident& slow = made.incidents[5];
  EXPECT_GT(slow.start, made.incidents[4].end + 100);
  EXPECT_EQ(slow.end, 3199);
  ASSERT_LT(plain.incidents.back().end, slow.end);
  const size_t signal = slow.signals.at(0);
  EXPECT_NEAR(made.series.at(slow.end, signal) - plain.series.at(slow.end, signal), 1, 1e-9);
  EXPECT_THROW(synthesize({.rows = 3199, .slow_fault = true}), InputError);
}

TEST(Synth, FiveSeparateIncidentsFitInTheSecondHalf) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::size_t signals = 1 + seed % 5;
    const Synthetic made = synthesize({.signals = signals, .rows = 2000, .seed = seed});
    ASSERT_EQ(made.incidents.size(), 5U);
    std::size_t free_from = 1000;
    for (const Incident& incident : made.incidents) {
      const std::size_t length = incident.end - incident.start + 1;
      EXPECT_TRUE(length == 30 || length == 60 || length == 90);
      EXPECT_GT(incident.start, free_from);
      EXPECT_EQ(incident.signals.size(), std::min<std::size_t>(3, signals));
      free_from = incident.end;
    }
    EXPECT_LT(free_from, made.series.rows());
  }
}

TEST(Synth, OnlyTheListedSignalsJump) {
  const Synthetic made = synthesize({.signals = 6, .rows = 3000, .noise = 0});
  for (std::size_t row = 1; row < made.series.rows(); ++row) {
    for (std::size_t signal = 0; signal < 6; ++signal) {
      const bool edge = std::ranges::any_of(made.incidents, [&](const Incident& incident) {
        return (row == incident.start || row == incident.end + 1) &&
               std::ranges::count(incident.signals, signal) == 1;
      });
      // A wave moves by at most 1/40 in a row.
      ASSERT_NEAR(std::abs(made.series.at(row, signal) - made.series.at(row - 1, signal)),
                  edge ? 1.25 : 0, edge ? 0.28 : 0.03);
    }
  }
}

TEST(Synth, ImpossibleOptionsAreRefused) {
  EXPECT_THROW(synthesize({.signals = 0}), InputError);
  EXPECT_THROW(synthesize({.rows = 100}), InputError);
  EXPECT_THROW(synthesize({.rows = std::size_t{1} << 60U}), InputError);
  EXPECT_THROW(synthesize({.noise = -1}), InputError);
}

}  // namespace
}  // namespace mscred
