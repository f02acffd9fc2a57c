#include <fmt/format.h>
#include <fmt/ranges.h>

#include "csv_files.h"
#include "data/labels/causes.h"
#include "data/labels/ranges.h"

namespace mscred {
namespace {

using testing::HasSubstr;

/// Ten days from 2021-02-01, a row an hour.
Series hourly(TimeKind kind = TimeKind::local) {
  Series series{.source = "data.csv", .names = {"Flow", "Flow rate", "rate", "Oil temp", "p"}};
  series.values.resize(240 * series.signals());
  series.times.kind = kind;
  for (std::int64_t row = 0; kind != TimeKind::row_number && row < 240; ++row) {
    series.times.ticks.push_back((1'612'137'600 + 3600 * row) * 1'000'000'000);
  }
  return series;
}

class Labels : public CsvFiles {
 protected:
  /// The rows as "first-last", or the refusal.
  std::string ranges(const std::string& text, Series series = hourly(),
                     const ReadOptions& options = {}) const {
    return outcome_of([&] {
      std::string found;
      for (const auto [first, last] :
           read_ranges(read_document(write({text})[0], options.encoding), series, options).rows) {
        found += fmt::format("{}{}-{}", found.empty() ? "" : " ", first, last);
      }
      return found + notes(series);
    });
  }

  /// The signals of the first cause, or the refusal.
  std::string cause(const std::string& text) const {
    Series series = hourly(TimeKind::row_number);
    return outcome_of([&] {
      const std::vector<KnownCause> causes =
          read_causes(read_document(write({text})[0], ""), series, {});
      return fmt::to_string(fmt::join(causes.at(0).signals, " "));
    });
  }

  /// The labels and the notes, or the refusal.
  std::string column(const std::vector<std::string>& texts, const std::string& name) const {
    return outcome_of([&] {
      const Series series = read_all(texts, {.wanted = {"a"}, .label_column = name});
      return fmt::to_string(fmt::join(series.labels, "")) + notes(series);
    });
  }
};

TEST_F(Labels, AColumnFollowsItsRowsAndIsNotNotedAsIgnored) {
  EXPECT_EQ(column({"time,a,Bad\n1,5,true\n2,6,FALSE\n"}, "bad"), "10");
  EXPECT_THAT(
      column({"time,a,bad\n5,5,1\n4,6,0\n3,6,0\n", "time,a,bad\n1,5,1.0\n2,6,0.0\n"}, "bad"),
      testing::StartsWith("10001a.csv: the newest row comes first"));
}

TEST_F(Labels, AColumnThatCannotBeLabelsIsRefused) {
  const std::string file = "A,anomaly,kind,gaps\n5,0,0,1\n6,1,2,\n";
  EXPECT_THAT(column({file}, "anomly"), HasSubstr("The closest column is \"anomaly\""));
  EXPECT_THAT(column({file}, "kind"), HasSubstr("line 3: column \"kind\" holds 2"));
  EXPECT_THAT(column({file}, "gaps"), HasSubstr("line 3: column \"gaps\" holds nothing"));
  EXPECT_THAT(column({file}, "A"), HasSubstr("one of the model's signals"));
}

TEST_F(Labels, RangesAreReadInManyForms) {
  for (const char* text : {
           "2021-02-01 03:00,2021-02-02 01:00",
           "start,end,note\n2021-02-01T02:10:00,2021-02-02T01:50:00,\"a; b\"\n",
           "Incidents\n\n;End time;Start time\n7;2-Feb-2021 01:00;1-Feb-2021 03:00\n# no more\n",
           "Beginn\tEnde\r\n2021/2/1 3:00 AM\t2021/2/2 1:00 AM\r\n",
           "44228,125;44229,04167",
       }) {
    EXPECT_EQ(ranges(text), "3-25") << text;
  }
  EXPECT_EQ(ranges("2021-02-01T05:00+02:00,2021-02-02T01:00Z", hourly(TimeKind::utc)), "3-25");
  EXPECT_EQ(ranges("1612148400,1612227600", hourly(TimeKind::utc)), "3-25");
  EXPECT_EQ(ranges("3,25\n0,0\n", hourly(TimeKind::row_number)), "3-25 0-0");
  EXPECT_EQ(ranges("start,end\n"), "");
}

TEST_F(Labels, TheDatasTimeFormatAppliesToRangesWhereItFits) {
  const ReadOptions options{.time_format = "%Hh %d.%m.%Y"};
  EXPECT_EQ(ranges("03h 01.02.2021,01h 02.02.2021", hourly(), options), "3-25");
  EXPECT_EQ(ranges("2021-02-01 03:00,2021-02-02 01:00", hourly(), options), "3-25");
}

TEST_F(Labels, TheDatasPeriodTellsDayFromMonthOrTheFileIsRefused) {
  for (const char* text : {"01/02/2021 03:00,02/02/2021 01:00", "2/1/21 03:00,2/2/21 01:00"}) {
    EXPECT_THAT(ranges(text), testing::StartsWith("3-25a.csv: read dates such as"));
  }
  Series longer = hourly();
  longer.times.ticks.back() *= 2;
  EXPECT_THAT(ranges("02/03/2021,02/03/2021", longer), HasSubstr("in the data either way"));
}

TEST_F(Labels, DatesAloneAreWholeDays) {
  EXPECT_EQ(ranges("2021-02-02,2021-02-02\n2021-02-04,2021-02-05"), "24-47 72-119");
}

TEST_F(Labels, ARangeThatSticksOutIsCutWithANote) {
  EXPECT_THAT(ranges("230,999", hourly(TimeKind::row_number)),
              testing::StartsWith("230-239a.csv: cut 1 range"));
}

TEST_F(Labels, ARangeBetweenTwoRowsBelongsToTheLater) {
  EXPECT_EQ(ranges("2021-02-01 02:10,2021-02-01 02:20"), "3-3");
}

TEST_F(Labels, RangesOfOtherPeriodsAreSkippedWithANote) {
  EXPECT_THAT(ranges("2020-01-01,2020-01-02\n2021-02-02,2021-02-02"),
              testing::StartsWith("24-47a.csv: skipped 1 range outside data.csv"));
}

TEST_F(Labels, RangesWithNoZoneTakeTheDatas) {
  EXPECT_EQ(ranges("2021-02-01 04:00,2021-02-02 02:00", hourly(TimeKind::utc),
                   {.timezone = "Europe/Paris"}),
            "3-25");
}

TEST_F(Labels, AnEmptyRowIsFaultyOnlyInsideAnIncident) {
  EXPECT_THAT(
      column({"time,a,bad\n1,5,0\n2,5,0\n3,5,0\n5,5,1\n7,5,1\n8,5,0\n8,5,1\n9,5,0\n"}, "bad"),
      testing::StartsWith("000011110"));
}

TEST_F(Labels, BadRangesAreRefusedWithTheirCause) {
  for (const auto& [text, fault] : {
           std::pair{"", "holds no ranges"},
           {"start,end\n2021-02-03 00:00,\n", "line 2: the range has no end"},
           {"2021-02-03 00:00,2021-02-02 00:00", "ends before it starts"},
           {"2021-03-03 00:00,2021-03-04 00:00", "outside data.csv, which runs from 2021-02-01T"},
           {"2021-02-03 00:00Z,2021-02-04 00:00Z", "but data.csv has times with no zone"},
           {"3,25", "has plain numbers as times"},
           {"2021-02-3O,2021-02-3O\n2021-02-03,2021-02-04", "line 1: \"2021-02-3O\" is not a time"},
       }) {
    EXPECT_THAT(ranges(text), HasSubstr(fault));
  }
  const Series rows = hourly(TimeKind::row_number);
  EXPECT_THAT(ranges("2021-02-03,2021-02-04", rows), HasSubstr("as row numbers"));
  EXPECT_THAT(ranges("3,4.5", rows), HasSubstr("\"4.5\" is not a row number"));
}

TEST_F(Labels, CausesMayNameSignalsThatHoldSpaces) {
  EXPECT_EQ(cause("1,2,p Oil temp  Flow p"), "4 3 0");
  EXPECT_EQ(cause("1,2,Flow rate"), "1");
  EXPECT_EQ(cause("start,end,signals,note\n1,2,Flow;rate,seen twice"), "0 2");
  EXPECT_EQ(cause("start,end,signals\n1,2,Flow rate,p"), "1 4");
  EXPECT_THAT(cause("1,2,p Flow rate"), HasSubstr("in two ways"));
  EXPECT_THAT(cause("1,2,p Oil tmp Flow"), HasSubstr("\"Oil tmp\". The closest is \"Oil temp\""));
  EXPECT_THAT(cause("1,2"), HasSubstr("names no signal"));
}

}  // namespace
}  // namespace mscred
