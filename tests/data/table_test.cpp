#include "data/table/batch.h"

#include <cctz/time_zone.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidcheck.h>

#include <bit>

#include "csv_files.h"
#include "data/table/delimited.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

using TextPairs = std::vector<std::pair<std::string, std::string>>;

Batch table_of(const std::string& text, const ReadOptions& options = {}) {
  return read_batch({"a.csv", text}, options);
}

/// The last time and the names of the other columns, or the message that refuses the text.
std::string end_of_table(const std::string& text, const ReadOptions& options = {}) {
  try {
    const Batch table = table_of(text, options);
    std::string end = table.times.format(table.lines.size() - 1);
    for (const Column& column : table.columns) end += " " + column.name();
    return end;
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string mix_of(const std::vector<std::string>& pieces) {
  const auto count = *rc::gen::inRange<std::size_t>(0, 20);
  return fmt::format("{}", fmt::join(*rc::gen::container<std::vector<std::string>>(
                                         count, rc::gen::elementOf(pieces)),
                                     ""));
}

TEST(Table, UsualNumbersReadAsAnyOtherDoes) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<std::string> digits{"0", "0", "1", "3", "7", "9"};
    const std::string whole = *rc::gen::element("", "-") + mix_of(digits);
    const std::string text = whole + *rc::gen::element(".", ",", "") + mix_of(digits) + "e1,2";
    for (std::size_t start = 0; start <= whole.size(); ++start) {
      for (std::size_t length = 0; start + length <= text.size(); ++length) {
        const Cell fast = parse_cell(text.substr(start, length));
        const Cell slow = parse_any_cell(text.substr(start, length));
        RC_ASSERT((fast.kind == slow.kind && fast.mark == slow.mark));
        RC_ASSERT(std::bit_cast<std::uint64_t>(fast.value) ==
                  std::bit_cast<std::uint64_t>(slow.value));
      }
    }
  }));
}

TEST(Table, LinesWithoutQuotesSplitAsThoseWithThem) {
  EXPECT_TRUE(rc::check([] {
    const char delimiter = *rc::gen::element(',', ';', '\t', '|');
    const std::string line =
        mix_of({{delimiter}, {delimiter}, " ", "\t", "\u00A0", "a", "1.5"}) + delimiter;
    const std::string text = line + "z" + *rc::gen::element("\n", "\r", "\r\n") + line + "\"z\"";
    RecordReader reader(text, delimiter);
    Record plain;
    Record quoted;
    RC_ASSERT((reader.next(plain) && reader.next(quoted)));
    RC_ASSERT(plain.fields == quoted.fields);
    RC_ASSERT(quoted.line == 2U);
  }));
}

TEST(Table, TimesReadAsCctzWroteThemInAnyOrderOfFields) {
  EXPECT_TRUE(rc::check([] {
    const std::string format =
        std::string(*rc::gen::element("%Y-%m-%d", "%y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y",
                                      "%d-%b-%y", "%a, %d %b %Y", "%A, %B %e, %Y", "%Y%m%d")) +
        *rc::gen::element(" %H:%M:%E*S", "T%H:%M:%E9S", " %I:%M:%E*S %p", "T%H%M%E*S%Ez");
    const auto zone = cctz::fixed_time_zone(std::chrono::hours(format.ends_with("z") ? -5 : 0));
    const std::int64_t start = *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(1, 30'000));
    const std::int64_t step = kTicksPerDay / 4 + *rc::gen::inRange(0, 1'000'000'000);
    std::string text = "time;a\n";
    std::vector<std::int64_t> ticks;
    // Three series, of which each starts again.
    for (int row = 0; row < 36; ++row) {
      ticks.push_back((start + 1) * kTicksPerDay + row % 12 * step);
      const cctz::time_point<std::chrono::nanoseconds> time{std::chrono::nanoseconds(ticks.back())};
      text += cctz::format(format, time, zone) + ";1\n";
    }
    RC_ASSERT(table_of(text).times.ticks == ticks);
  }));
}

TEST(Table, ALargeFileReadsAlikeOnAnyNumberOfThreads) {
  std::string text = "a,b,c,d,e,note\n";
  std::vector<double> expected;
  for (int row = 0; row < 5000; ++row) {
    expected.push_back(row);
    text += fmt::format(
        fmt::runtime(row % 3 == 0 ? "1,2,3,4,\"{}\",{:x<220}\n" : "1,2,3,4,{},{:x<220}\n"), row,
        "");
  }
  for (const std::size_t threads : {1U, 0U}) {
    Batch table = table_of(text, {.threads = threads});
    EXPECT_EQ(take_values(table, table.columns[4]), expected);
    EXPECT_EQ(table.lines.back(), 5001U);
  }
  EXPECT_THROW(table_of(text + "1,2\n"), InputError);
}

TEST(Table, OddTimesAreRead) {
  for (const auto& [text, time] : TextPairs{
           {"2021-01-31 13", "2021-01-31T13:00:00"},
           {"2021013113", "2021-01-31T13:00:00"},
           {"1/31/21 1 PM", "2021-01-31T13:00:00"},
           {"1/31/21 12:05 a.m.", "2021-01-31T00:05:00"},
           {"31.01.2021 24:00", "2021-02-01T00:00:00"},
           {"31.01.2021 13.05.09", "2021-01-31T13:05:09"},
           {"31.01.2021 13:05:09:250", "2021-01-31T13:05:09.25"},
           {"30 Sept 2021", "2021-09-30T00:00:00"},
           {"31-Jan-99 13:05:09.123", "1999-01-31T13:05:09.123"},
           {"2020-01-01T00:00:00.000000", "2020-01-01T00:00:00"},
           {"2021-07-31 13:05 CEST", "2021-07-31T11:05:00Z"},
           {"1/31/2021 1:05 PM EST", "2021-01-31T18:05:00Z"},
           {"2021-01-31 13:05:09 +0530 IST", "2021-01-31T07:35:09Z"},
           {"Sun Jan 31 2021 13:05:09 GMT+0100 (Central)", "2021-01-31T12:05:09Z"},
           {"1/31/2021 23:00,1\n2/1/2021", "2021-02-01T00:00:00"},
           {"1/31/2021,1\n1/31/2021 1:00", "2021-01-31T01:00:00"},
       }) {
    EXPECT_EQ(end_of_table("timestamp,value\n" + text + ",1\n"), time + " value") << text;
  }
}

TEST(Table, DoubtfulTimesAreRefused) {
  for (const std::string text : {"2021-01-31 24:01", "2021-01-31 13:05 PM", "2021-01-31 13.50",
                                 "2021-01-31 13:60", "Mon 2021-01-31", "2021-01-31-05"}) {
    EXPECT_THAT(end_of_table("time,a\n2021-01-30,1\n" + text + ",1\n"), HasSubstr("line 3"));
  }
  EXPECT_THAT(end_of_table("time,a\n01/02/03 10:00,1\n01/02/03 11:00,1\n"),
              HasSubstr("or 2003-01-02 (`time_format` '%m/%d/%y')"));
  // Days or months: starting again favours neither.
  EXPECT_THAT(end_of_table("time,a\n1/1/2021,1\n1/2/2021,1\n1/3/2021,1\n1/1/2021,2\n"),
              HasSubstr("may be"));
}

TEST(Table, AZoneWithSeveralMeaningsNeedsAFormat) {
  const std::string text = "when,a\n2021-01-31 13:05:09 CST,1\n";
  EXPECT_THAT(end_of_table(text), HasSubstr("'%Y-%m-%d %H:%M:%S %Z'"));
  EXPECT_EQ(end_of_table(text, {.time_format = "%Y-%m-%d %H:%M:%S %Z"}), "2021-01-31T13:05:09 a");
}

TEST(Table, ADateTakesItsClockFromOtherColumns) {
  for (const auto& [text, end] : TextPairs{
           {"Date,Hour,a\n2021-01-31,23,1\n2021-01-31,24,1\n", "2021-02-01T00:00:00 a"},
           {"date,hour,minute,a\n2021-01-31,7,5,1\n", "2021-01-31T07:05:00 a"},
           {"Date,Time,a\n1/31/2021,1 PM,1\n", "2021-01-31T13:00:00 a"},
           {"Date,Time,a\n20210131,13:05,1\n", "2021-01-31T13:05:00 a"},
           {"Date,Time,a\n2021-01-31 00:00:00,13:05,1\n", "2021-01-31T13:05:00 a"},
           {"time,hour\n2021-01-31,0\n2021-01-31 01:00,1\n", "2021-01-31T01:00:00 hour"},
           {"date,hours\n2021-01-31,8\n", "2021-01-31T00:00:00 hours"},
       }) {
    EXPECT_EQ(end_of_table(text), end) << text;
  }
}

TEST(Table, InfluxExportsAreRead) {
  const std::string annotations =
      "#group,false,false,true,false,false,true\r\n"
      "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,string\r\n"
      "#default,_result,,,,,\r\n";
  const std::string row = ",,0,2021-01-01T00:00:00Z,2021-01-31T00:00:00Z,1.5,flow\r\n\r\n";
  const std::string block = annotations + ",result,table,_start,_time,_value,_field\r\n" + row;
  EXPECT_EQ(end_of_table(block + block), "2021-01-31T00:00:00Z  result table _start _value _field");
  EXPECT_THAT(table_of(block + block).lines, ElementsAre(5, 11));
  EXPECT_THAT(end_of_table(block + annotations + ",result,table,_start,_time,_value,host\n" + row),
              HasSubstr("line 10: the columns change."));

  const std::string series = "name,tags,time,value\npump,\"a=1,b=2\",1612098309000000001,5\n";
  EXPECT_EQ(end_of_table(series + series), "2021-01-31T13:05:09.000000001Z name tags value");
}

TEST(Table, UnitsComeFromTheirRow) {
  for (const std::string head : {
           "time,a,b\nTS,Metres/Second,Deg\n,Avg,Smp\n",
           "time,a,b\n,Analog,Analog\nDD.MM.YYYY,[Metres/Second],[Deg]\n",
           "time,a,b\n,Wind at the mast,Its direction\nUnit,Metres/Second,Deg\n",
           "Y_Unit_Label,Metres/Second,Deg\ntime,a,b\n",
       }) {
    EXPECT_THAT(table_of(head + "2021-01-31,1,2\n").units,
                ElementsAre(Pair("a", "Metres/Second"), Pair("b", "Deg")))
        << head;
  }
  EXPECT_THAT(table_of("time,a,b\n,Avg,North pump\n2021-01-31,1,2\n").units, IsEmpty());
}

TEST(Table, UnitsComeFromTheEndsOfNames) {
  EXPECT_THAT(
      table_of("Time (s),a [l/s],a [l/s],b (bar),c (Avg),d,d,e[2],f (north)\n0,1,2,3,4,5,6,7,8\n")
          .units,
      ElementsAre(Pair("a [l/s]", "l/s"), Pair("a [l/s] (2)", "l/s"), Pair("b (bar)", "bar")));
}

using TextFiles = CsvFiles;

TEST_F(TextFiles, ALineHasALimit) {
  EXPECT_THAT(refusal("a\n1\n" + std::string((16U << 20U) + 1, '7')),
              HasSubstr("line 3, is longer than the limit of 16 MiB"));
}

TEST_F(TextFiles, ParquetAndOldExcelPointToPython) {
  EXPECT_THAT(refusal("PAR1\x15\x04"), HasSubstr("pandas.read_parquet"));
  EXPECT_THAT(refusal("\xD0\xCF\x11\xE0"), HasSubstr("mscred's Python package"));
}

}  // namespace
}  // namespace mscred
