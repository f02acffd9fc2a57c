#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <snappy.h>

#include <protozero/pbf_writer.hpp>

#include "core/ascii.h"
#include "formats/unpack.h"
#include "sources/line_protocol/line_protocol.h"
#include "sources/prometheus/range_answer.h"
#include "sources/remote_write/remote_write.h"
#include "sources/series_names.h"

namespace mscred::sources {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

constexpr std::int64_t kSecond = 1'000'000'000;

SeriesBatch lines(const std::string& text) {
  return read_line_protocol(text, kSecond, 7);
}

TEST(LineProtocol, ReadsEachTypeOfValue) {
  const SeriesBatch batch = lines(
      "# a note\r\nm,host=h a=-1.5e1,b=3i,c=4u,d=T,e=false,f=\"x \\\" y,\nz=1\" 10\r\n\nm,host=h "
      "a=2");
  EXPECT_EQ(batch.skipped, 0);
  const std::int64_t time = 10 * kSecond;
  EXPECT_EQ(batch.streams.at("h"), (Signals{{"m.a", {{time, -15}, {7, 2}}},
                                            {"m.b", {{time, 3}}},
                                            {"m.c", {{time, 4}}},
                                            {"m.d", {{time, 1}}},
                                            {"m.e", {{time, 0}}}}));
}

TEST(LineProtocol, TheFirstOfTheUsualTagsNamesTheStream) {
  const SeriesBatch batch = lines(
      "m,host=h,asset=a v=1\nm,instance=i,stream=s v=1\nmy\\ pump,line=x\\,y v\\=w=1\n"
      "m,instance=http://x/ v=1");
  EXPECT_THAT(batch.streams.at("a"), ElementsAre(Key(R"(m.v{host="h"})")));
  EXPECT_THAT(batch.streams.at("s"), ElementsAre(Key(R"(m.v{instance="i"})")));
  EXPECT_THAT(batch.streams.at("my pump"), ElementsAre(Key(R"(my pump.v=w{line="x,y"})")));
  EXPECT_THAT(batch.streams.at("http:__x_"), ElementsAre(Key(R"(m.v{instance="http://x/"})")));
}

TEST(LineProtocol, ABadLineCostsNoOther) {
  for (const char* bad :
       {"m", "m 1", "m v=", "m v=1x", "m v=\"open 1", ",a=b v=1", "m,a v=1", "m v=1 soon", "m v=1,",
        "m v=1 99999999999999", "m v=1i2", "m,a=1,a=2 v=1"}) {
    const SeriesBatch batch = lines(fmt::format("m v=1 1\n{}\nm v=2,s=\"t\" 2\n", bad));
    EXPECT_EQ(batch.skipped, 1) << bad;
    EXPECT_THAT(batch.fault, HasSubstr("line 2 ")) << bad;
    EXPECT_EQ(batch.streams.at("m").at("m.v"), (Series{{kSecond, 1}, {2 * kSecond, 2}})) << bad;
  }
}

TEST(LineProtocol, SecondsThatAreTakenForNanosecondsAreNotFiledUnder1970) {
  for (const char* time : {"1700000000", "1700000000000", "1700000000000000"})
    EXPECT_THAT(read_line_protocol(fmt::format("m v=1 {}", time), 1, 0).fault,
                HasSubstr("precision"));
  EXPECT_EQ(read_line_protocol("m v=1 1700000000000000001", 1, 0).streams.at("m").at("m.v"),
            (Series{{1'700'000'000'000'000'001, 1}}));
}

RC_GTEST_PROP(LineProtocol, NoTwoSeriesMerge, ()) {
  const auto word = rc::gen::nonEmpty(rc::gen::resize(
      3, rc::gen::container<std::string>(rc::gen::elementOf(std::string("aA., =\\{}\"")))));
  const auto escaped = [](std::string text) {
    for (const char* mark : {"\\", ",", " ", "="})
      replace_all(text, mark, std::string("\\") + mark);
    return text;
  };
  const auto all =
      *rc::gen::nonEmpty(rc::gen::container<std::set<std::tuple<std::string, std::string, Labels>>>(
          rc::gen::tuple(word, word, rc::gen::resize(2, rc::gen::container<Labels>(word, word)))));
  std::string text;
  for (const auto& [measurement, field, tags] : all) {
    text += escaped(measurement) + ",stream=s";
    for (const auto& [name, value] : tags) text += ',' + escaped(name) + '=' + escaped(value);
    text += ' ' + escaped(field) + "=1\n";
  }
  RC_ASSERT(lines(text).streams.at("s").size() == all.size());
}

std::string time_series(const Labels& labels, const Series& milliseconds) {
  std::string bytes;
  {
    protozero::pbf_writer request(bytes);
    protozero::pbf_writer series(request, 1);
    for (const auto& [name, value] : labels) {
      protozero::pbf_writer label(series, 1);
      label.add_string(1, name);
      label.add_string(2, value);
    }
    for (const auto& [time, value] : milliseconds) {
      protozero::pbf_writer sample(series, 2);
      sample.add_double(1, value);
      sample.add_int64(2, time);
    }
  }
  return bytes;
}

SeriesBatch written(const std::string& request) {
  std::string packed;
  snappy::Compress(request.data(), request.size(), &packed);
  return read_remote_write(packed);
}

TEST(RemoteWrite, AStaleMarkerIsNoReadingAndNoFault) {
  const auto stale = std::bit_cast<double>(std::uint64_t{0x7FF0000000000002});
  const SeriesBatch batch =
      written(time_series({{"__name__", "up"}, {"instance", "a:1"}, {"job", "j"}},
                          {{1000, 0}, {2000, stale}}) +
              time_series({{"__name__", "load"}, {"job", "j"}}, {{1000, 2}}));
  EXPECT_EQ(batch.skipped, 0);
  EXPECT_EQ(batch.streams.at("a:1"), (Signals{{R"(up{job="j"})", {{kSecond, 0}}}}));
  EXPECT_EQ(batch.streams.at("j"), (Signals{{"load", {{kSecond, 2}}}}));
}

TEST(RemoteWrite, ABadSeriesCostsNoOther) {
  const SeriesBatch batch = written(time_series({{"job", "j"}}, {{1, 1}}) + "\x0A\x02\x0A\x7F" +
                                    time_series({{"__name__", "up"}}, {{1, 1}, {INT64_MAX, 1}}));
  EXPECT_EQ(batch.skipped, 3);
  EXPECT_EQ(batch.streams.at("up").at("up").size(), 1);
}

TEST(RemoteWrite, ABodyIsRefusedBeforeItIsUnpackedBeyondTheLimit) {
  EXPECT_THROW(read_remote_write("\xFF\xFF\xFF\xFF\x07x"), TooLarge);
  EXPECT_THROW(read_remote_write("plain text"), InputError);
  EXPECT_THROW(written("\x0A\x7F"), InputError);
}

TEST(RangeAnswer, KeepsTheMetricsNameOnlyWhereAQueryCanGiveSeveral) {
  const auto names = [](const char* expression) {
    SeriesBatch batch;
    add_range_answer(
        R"({"data":{"result":[{"metric":{"__name__":"up","pod":"p","instance":"i"},"values":[[1.5,"2"],[2,"+Inf"]]}]}})",
        {"q", expression, "pod", "all"}, batch);
    return batch.streams.at("p");
  };
  EXPECT_EQ(names("up{job='a'}"), (Signals{{R"(q{instance="i"})", {{3 * kSecond / 2, 2}}}}));
  EXPECT_THAT(names("{job='a'}"), ElementsAre(Key(R"(q{__name__="up",instance="i"})")));
  SeriesBatch batch;
  for (const char* other : {"<html>", "{}", R"({"data":{"result":[{"metric":{},"values":[[]]}]}})"})
    EXPECT_THROW(add_range_answer(other, {}, batch), InputError) << other;
}

}  // namespace
}  // namespace mscred::sources
