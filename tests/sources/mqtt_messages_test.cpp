#include <gmock/gmock.h>

#include <protozero/pbf_writer.hpp>

#include "sources/mqtt/arrival_clock.h"
#include "sources/mqtt/sparkplug.h"
#include "sources/mqtt/topic_pattern.h"
#include "support/memory_host.h"

namespace mscred::sources {
namespace {

using Values = std::vector<std::pair<std::string, double>>;

constexpr std::int64_t kSomeTime = 1'700'000'000 * kTicksPerUnit;

std::vector<PayloadRow> payload(std::string_view text, const std::string& signal = "") {
  return read_payload(text, signal, TimeZone("+01:00"), kSomeTime);
}

Values values_of(const std::vector<PayloadRow>& rows) {
  Values all;
  for (const PayloadRow& row : rows) all.insert(all.end(), row.values.begin(), row.values.end());
  return all;
}

TEST(Topic, LevelsNameTheStreamAndTheSignal) {
  const TopicPattern pattern("plant/{stream}/+/{stream}/{signal}/#");
  EXPECT_EQ(pattern.filter(), "plant/+/+/+/+/#");
  const TopicPattern::Match match =
      pattern.match("plant/a/x/b/motor/temp").value_or(TopicPattern::Match());
  EXPECT_EQ(match.stream, "a.b");
  EXPECT_EQ(match.signal, "motor.temp");
  EXPECT_FALSE(pattern.match("office/a/x/b/c"));
  EXPECT_FALSE(TopicPattern("a/+").match("a/b/c"));
  for (const char* bad : {"a/#/b", "a/pump{stream}", "{machine}", "a+"})
    EXPECT_THROW(TopicPattern{bad}, InputError) << bad;
}

TEST(Payload, APlainValueIsItsTopicsSignal) {
  for (const char* one :
       {"1", " +1.0\r\n", "ON", "true", "\"1\"", R"({"value": 1, "unit": "bar"})"})
    EXPECT_EQ(values_of(payload(one, "p")), (Values{{"p", 1}})) << one;
  for (const char* none : {"", "null", R"({"value": null})", R"({"value": 0, "quality": "Bad"})"})
    EXPECT_TRUE(payload(none, "p").empty()) << none;
  for (const char* bad : {"1,5", "12 bar", "{", "[1]", R"({"unit": "bar"})"})
    EXPECT_THROW(payload(bad, "p"), InputError) << bad;
  EXPECT_THROW(payload("1"), InputError);
}

TEST(Payload, NestedKeysAreJoined) {
  EXPECT_EQ(
      values_of(payload(R"([{"values": {"a": 1}, "motor": {"a": "2"}, "id": "x"}, {"a": false}])")),
      (Values{{"a", 1}, {"motor.a", 2}, {"a", 0}}));
}

TEST(Payload, ATimeMayBeWrittenInManyWays) {
  for (const char* time :
       {"1700000000", "1700000000.0", "1700000000000", "\"1700000000000000\"",
        "1700000000000000000", "\"2023-11-14T22:13:20Z\"", "\"2023-11-14 23:13:20\""})
    EXPECT_EQ(payload(fmt::format(R"({{"a": 1, "Time": {}}})", time)).at(0).time, kSomeTime)
        << time;
  for (const char* bad : {"12", "-5", "1e300", "\"soon\"", "\"nan\"", "[]"})
    EXPECT_THROW(payload(fmt::format(R"({{"a": 1, "ts": {}}})", bad)), InputError) << bad;
}

TEST(ArrivalClock, ABurstIsOneRowAndARepeatIsTheNext) {
  ArrivalClock clock([](const std::string& /*stream*/) { return std::nullopt; }, kSomeTime);
  EXPECT_EQ(clock.time_of("m", "a", kSomeTime), kSomeTime);
  EXPECT_EQ(clock.time_of("m", "b", kSomeTime + 5'000'000), kSomeTime);
  EXPECT_GT(clock.time_of("m", "a", kSomeTime), kSomeTime);
  EXPECT_EQ(clock.time_of("m", "b", kSomeTime + kTicksPerUnit), kSomeTime + kTicksPerUnit);
}

TEST(ArrivalClock, ABacklogGoesOnAtTheStreamsPaceUntilItHasCaughtUp) {
  constexpr std::int64_t kGap = 10 * kTicksPerUnit;
  constexpr std::int64_t kLast = kSomeTime - 100 * kGap;
  const auto pace = [](const std::string& /*stream*/) { return StreamPace{kLast, kGap}; };
  ArrivalClock clock(pace, kSomeTime);
  for (std::int64_t row = 1; row < 50; ++row) {
    EXPECT_EQ(clock.time_of("m", "a", kSomeTime + row), kLast + row * kGap);
    EXPECT_EQ(clock.time_of("m", "b", kSomeTime + row), kLast + row * kGap);
  }
  EXPECT_EQ(clock.time_of("m", "a", kSomeTime + kGap), kSomeTime + kGap);
  EXPECT_EQ(clock.time_of("m", "a", kSomeTime + kGap + 1000), kSomeTime + kGap + 1000);
  EXPECT_EQ(clock.time_of("live", "a", kSomeTime + kGap), kSomeTime + kGap);
}

/// A payload with one metric that is a whole number. What is empty or 0 is left out.
std::string sparkplug_payload(const std::string& name, unsigned type, std::uint32_t bits) {
  std::string bytes;
  {
    protozero::pbf_writer message(bytes);
    message.add_int64(1, kSomeTime / kMillisecond);
    protozero::pbf_writer metric(message, 2);
    if (!name.empty()) metric.add_string(1, name);
    metric.add_uint64(2, 7);
    if (type != 0) metric.add_uint32(4, type);
    metric.add_uint32(10, bits);
  }
  return bytes;
}

TEST(SparkplugB, AliasesAndSignsOutlastARestart) {
  testing::MemoryHost host;
  Sparkplug first(host);
  first.read("spBv1.0/g/NBIRTH/n", sparkplug_payload("bdSeq", 4, 0));
  const auto birth = first.read("spBv1.0/g/DBIRTH/n/d", sparkplug_payload("Motor/Temp", 2, 5));
  EXPECT_EQ(birth.stream, "g.n.d");
  EXPECT_EQ(birth.rows.at(0).time, kSomeTime);
  EXPECT_TRUE(first.take_rebirth_topics().empty());
  first.save();
  Sparkplug second(host);
  for (const std::uint32_t bits : {0xFFFBU, 0xFFFFFFFBU}) {
    EXPECT_EQ(values_of(second.read("spBv1.0/g/DDATA/n/d", sparkplug_payload("", 0, bits)).rows),
              (Values{{"Motor/Temp", -5}}));
  }
  EXPECT_THAT(second.take_rebirth_topics(), ::testing::ElementsAre("spBv1.0/g/NCMD/n"));
}

TEST(SparkplugB, AnAliasOfAnotherDeviceNamesNothing) {
  testing::MemoryHost host;
  Sparkplug sparkplug(host);
  sparkplug.read("spBv1.0/g/DBIRTH/n/d", sparkplug_payload("t", 2, 5));
  const auto reading = sparkplug.read("spBv1.0/g/DDATA/n/other", sparkplug_payload("", 0, 1));
  EXPECT_EQ(reading.unknown, 1);
  EXPECT_TRUE(reading.rows.empty());
  EXPECT_TRUE(sparkplug.read("spBv1.0/STATE/host", "{}").rows.empty());
  EXPECT_THROW(sparkplug.read("spBv1.0/g/NDATA/n", "\x12\x7F"), InputError);
}

}  // namespace
}  // namespace mscred::sources
