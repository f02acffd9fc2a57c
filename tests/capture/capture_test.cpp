#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "capture/columns.h"
#include "capture/flow_meter.h"
#include "data/time/timeline.h"

namespace mscred::capture {
namespace {

Packet packet_from(std::uint8_t host, unsigned flags, bool is_answer = false) {
  const Endpoints ends{ipv4_address(std::array<std::uint8_t, 4>{10, 0, 0, host}),
                       ipv4_address(std::array<std::uint8_t, 4>{10, 0, 1, 1}), 40'000, 80, kTcp};
  return {.ends = is_answer ? ends.reversed() : ends,
          .ip_bytes = 40,
          .flags = static_cast<std::uint8_t>(flags)};
}

struct TableRig {
  explicit TableRig(ConnectionTable::Limits limits)
      : table(recent, [this](const Connection& one) { ended.push_back(one); }, limits) {}

  RecentConnections recent{true};
  std::vector<Connection> ended;
  ConnectionTable table;
};

TEST(ConnectionTable, AFloodEvictsItsOwnAttemptsAndNoOpenConnection) {
  TableRig rig({.connections = 10});
  rig.table.add(packet_from(0, kSyn), 0);
  rig.table.add(packet_from(0, kSyn | kAck, true), 1);
  rig.table.add(packet_from(0, kAck), 1);
  for (std::uint8_t host = 1; host <= 200; ++host) {
    rig.table.add(packet_from(host, kSyn), host);
    if (host > 100) rig.table.add(packet_from(host, kSyn | kAck, true), host);
  }
  EXPECT_EQ(rig.table.size(), 10);
  EXPECT_EQ(rig.table.evicted(), 191);
  EXPECT_EQ(rig.ended.size(), 191);
  EXPECT_THAT(rig.ended, ::testing::Each(::testing::Property(&Connection::is_unanswered, true)));
}

TEST(ConnectionTable, GivesAnEndlessConnectionInParts) {
  TableRig rig({.ticks = 1800 * kTicksPerUnit});
  for (std::int64_t minute = 0; minute <= 60; ++minute) {
    for (const bool is_answer : {false, true})
      rig.table.add(packet_from(1, kAck, is_answer), minute * 60 * kTicksPerUnit);
  }
  ASSERT_EQ(rig.ended.size(), 2);
  EXPECT_EQ(rig.ended[1].start, 1800 * kTicksPerUnit);
  EXPECT_EQ(rig.ended[1].destination.packets, 30);
}

RC_GTEST_PROP(ConnectionTable, EachPacketIsInOneConnection,
              (const std::vector<std::array<std::uint8_t, 3>>& steps)) {
  TableRig rig({.connections = 3, .ticks = 100 * kTicksPerUnit});
  std::int64_t time = 1'000'000 * kTicksPerUnit;
  for (const auto& [host, flags, pause] : steps) {
    time += (pause % 16 == 1 ? -700 : pause % 8 * (pause % 5)) * kTicksPerUnit;
    rig.table.add(packet_from(host % 5, flags, host % 2 == 0), time);
  }
  rig.table.end_all();
  size_t packets = 0;
  for (const Connection& one : rig.ended) packets += one.source.packets + one.destination.packets;
  RC_ASSERT(packets == steps.size());
}

RC_GTEST_PROP(FlowMeter, ReadsNothingBeyondAFrame,
              (const std::vector<std::array<std::uint8_t, 3>>& changes)) {
  // A VLAN, IPv4 and a SYN.
  std::vector<std::uint8_t> sound(58);
  for (const auto& [place, value] :
       {std::pair(12U, 0x81), {16, 8}, {18, 0x45}, {21, 40}, {27, 6}, {50, 0x50}, {51, 2}})
    sound[place] = static_cast<std::uint8_t>(value);
  RecentConnections recent(true);
  std::string lines;
  FlowMeter meter(recent, [&](const Connection& one) {
    append_csv_line(one, columns_of(FeatureSet::kdd), lines);
  });
  meter.add({0, 1, sound, sound.size()});
  for (const auto& [place, value, cut] : changes) {
    std::vector<std::uint8_t> bytes = sound;
    bytes[12 + place % 46U] = value;
    // A vector of its own, so that the sanitizer knows its end.
    const std::vector<std::uint8_t> frame(bytes.begin(),
                                          bytes.end() - (cut % 4 == 0 ? cut % 59 : 0));
    meter.add({0, 1, frame, sound.size()});
  }
  meter.finish();
  RC_ASSERT(meter.counts().connections > 0U);
  RC_ASSERT(std::ranges::count(lines, '\n') ==
            static_cast<std::ptrdiff_t>(meter.counts().connections));
}

}  // namespace
}  // namespace mscred::capture
