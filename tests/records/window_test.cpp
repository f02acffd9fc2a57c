#include <gmock/gmock.h>

#include "core/random.h"
#include "records/window_hosts.h"
#include "records/window_mix.h"

namespace mscred {
namespace {

/// Three common categories, and ten rare ones that share 1%.
std::vector<double> service_shares() {
  std::vector<double> shares{0.6, 0.3, 0.09};
  shares.resize(13, 0.001);
  return shares;
}

size_t drawn_service(Random& random) {
  double left = random.uniform(0, 1);
  const std::vector<double> shares = service_shares();
  size_t input = 0;
  while (input + 1 < shares.size() && (left -= shares[input]) > 0) ++input;
  return input;
}

template <class Next>
size_t shifted_windows(CategoryMix& mix, size_t windows, const Next& next) {
  size_t count = 0;
  for (size_t i = 0; i < windows * CategoryMix::kWindow; ++i) count += mix.add(next(i)) ? 1 : 0;
  return count;
}

/// How many of so many probes, ten minutes apart, are in excess. Each comes with `answered` others.
size_t excesses(ProbeWindow& window, std::uint32_t probes, std::uint32_t answered,
                std::uint32_t targets) {
  size_t count = 0;
  for (std::uint32_t probe = 0; probe < probes; ++probe) {
    const std::int64_t time = probe * (600 * kTicksPerUnit);
    for (std::uint32_t i = 0; i < answered; ++i)
      window.add(time, 1000 + probe * answered + i, false);
    count += window.add(time, probe % targets, true).excess > 1 ? 1 : 0;
  }
  return count;
}

TEST(ProbeWindow, FollowsAScanThroughItsWindowsButNoBrowserOrRetry) {
  std::array<ProbeWindow, 3> windows;
  EXPECT_EQ(excesses(windows[0], 40, 0, 1000), 25);
  EXPECT_EQ(excesses(windows[1], 40, 2, 1000), 0);
  EXPECT_EQ(excesses(windows[2], 40, 0, 3), 0);
}

TEST(HostBaselines, GoOnFromTheirState) {
  HostBaselines before;
  for (std::int64_t second = 0; second < 1500; second += 10)
    before.add(second * kTicksPerUnit, "a", std::to_string(second % 70));
  StateArchive saved;
  before.serialize(saved);
  HostBaselines after;
  StateArchive restored(saved.lists());
  after.serialize(restored);
  for (const char* source : {"a", "b"}) {
    const auto wanted = before.add(1500 * kTicksPerUnit, source, "10").window.destinations;
    const auto found = after.add(1500 * kTicksPerUnit, source, "10").window.destinations;
    EXPECT_EQ(found.count, wanted.count);
    EXPECT_EQ(found.usual, 7);
  }
}

TEST(CategoryMix, GivesPearsonsStatisticAndNamesWhatRose) {
  CategoryMix mix({0.5, 0.3, 0.2});
  std::optional<CategoryMix::Shift> last;
  for (size_t i = 0; i < CategoryMix::kWindow; ++i) last = mix.add(i < 300 ? i % 2 : 2);
  const CategoryMix::Shift shift = last.value_or(CategoryMix::Shift{});
  EXPECT_NEAR(shift.statistic, 100.0 * 100 / 250 + 100.0 * 100 / 100, 1e-9);
  EXPECT_THAT(shift.risen, ::testing::ElementsAre(2));
  EXPECT_EQ(shift.seen, 200);
}

TEST(CategoryMix, IsQuietByChanceAndSeesAScanOfOneRecordInTwenty) {
  Random random(1);
  CategoryMix mix(service_shares());
  EXPECT_EQ(shifted_windows(mix, 100, [&](size_t /*i*/) { return drawn_service(random); }), 0);
  const auto with_scan = [&](size_t i) {
    return i % 20 == 0 ? 3 + i / 20 % 10 : drawn_service(random);
  };
  EXPECT_EQ(shifted_windows(mix, 3, with_scan), 3);
}

TEST(CategoryMix, GetsUsedToBurstsAndToAnotherMix) {
  Random random(2);
  CategoryMix mix(service_shares());
  size_t burst = 0;
  const auto in_bursts = [&](size_t i) { return i % 20 == 0 ? burst = random.below(3) : burst; };
  EXPECT_GT(shifted_windows(mix, 100, in_bursts), 0);
  EXPECT_EQ(shifted_windows(mix, 100, in_bursts), 0);
}

/// The last of `count` records in the given ten minutes, which go to `destinations` in turn.
HostBaselines::Window talk(HostBaselines& hosts, const std::string& source, std::int64_t window,
                           size_t count, size_t destinations) {
  HostBaselines::Window last;
  for (size_t i = 0; i < count; ++i)
    last = hosts.add(window * HostBaselines::kWindowTicks, source, std::to_string(i % destinations))
               .window;
  return last;
}

TEST(HostBaselines, EachHostIsHeldToItsOwnHabits) {
  HostBaselines hosts;
  for (std::int64_t window = 0; window < 3; ++window) {
    EXPECT_LT(talk(hosts, "desk", window, 20, 3).destinations.excess(), 1);
    EXPECT_LT(talk(hosts, "proxy", window, 900, 300).destinations.excess(), 1);
  }
  EXPECT_GT(talk(hosts, "desk", 3, 40, 40).destinations.excess(), 1);
  EXPECT_GT(talk(hosts, "desk", 4, 40, 40).destinations.excess(), 1);
  EXPECT_GT(talk(hosts, "desk", 5, 900, 1).records.excess(), 1);
  EXPECT_LT(talk(hosts, "proxy", 5, 900, 300).records.excess(), 1);
}

TEST(HostBaselines, LateRecordsTeachNothingAndAWrongTimeIsGotOver) {
  HostBaselines hosts;
  for (std::int64_t window = 10; window < 30; ++window) {
    talk(hosts, "proxy", window, 50, 50);
    talk(hosts, "proxy", window - 3, 1, 1);
  }
  EXPECT_EQ(talk(hosts, "proxy", 30, 1, 1).destinations.usual, 50);
  talk(hosts, "proxy", 100, 1, 1);
  EXPECT_GT(talk(hosts, "proxy", 31, 300, 300).destinations.excess(), 1);
}

TEST(HostBaselines, SourcesThatNeverReturnStillGiveABaseline) {
  HostBaselines hosts;
  talk(hosts, "once", 0, 1, 1);
  EXPECT_GT(talk(hosts, "scanner", 1, 40, 40).destinations.excess(), 1);
}

TEST(Streak, ReportsANewSourceAtOnceAndAKnownOneAtTheTwelfth) {
  EXPECT_EQ(Streak().add(true, 1), 1);
  Streak streak;
  for (size_t i = 1; i <= 100; ++i) EXPECT_EQ(streak.add(i % 10 == 0, 1), 0);
  for (size_t i = 0; i < 32; ++i) streak.add(false, 1);
  std::vector<size_t> reported(13);
  for (size_t& count : reported) count = streak.add(true, 1);
  EXPECT_THAT(reported, ::testing::ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 12, 1));
}

TEST(HostBaselines, ANewHostIsHeldToTheOthersAndRecordsWithNoSourceToNothing) {
  HostBaselines hosts;
  for (std::int64_t window = 0; window < 2; ++window) talk(hosts, "desk", window, 20, 3);
  EXPECT_GT(talk(hosts, "new", 1, 40, 40).destinations.excess(), 1);
  for (std::int64_t window = 1; window < 3; ++window)
    EXPECT_EQ(talk(hosts, "", window, 900, 900).destinations.excess(), 0);
}

}  // namespace
}  // namespace mscred
