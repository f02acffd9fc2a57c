#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "data/feed/feed_numbers.h"
#include "data/feed/intake.h"
#include "data/feed/leap_filter.h"
#include "data/feed/line_feed.h"
#include "mscred/error.h"

namespace mscred {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Range = FeedNumbers::Range;

/// Takes a table of the signals a and b line by line, and keeps "time a b" for each aligned row.
class Feeder {
 public:
  explicit Feeder(Alignment alignment, Range a = {1, 3}, Range b = {1, 3})
      : alignment_(std::move(alignment)),
        numbers_(std::array{std::optional(std::move(a)), std::optional(std::move(b))}) {}

  void add(std::initializer_list<std::string_view> lines) {
    for (const std::string_view line : lines) {
      SampleBatch batch = feed_.add(line, intake_.next_time());
      intake_.require_fit(batch);
      leaps_.require_possible(batch);
      missing = batch.missing;
      Delivery delivery = leaps_.filter(batch.kind, batch.samples);
      if (delivery.went_back_to) {
        intake_.reset();
        rows.clear();
      }
      batch.samples = std::move(delivery.taken);
      intake_.choose_grid(batch, [this] { rows.clear(); });
      for (Sample& sample : batch.samples) late += intake_.add(sample) ? 0 : 1;
    }
  }

  std::vector<std::string> rows;
  std::vector<std::string> missing;  ///< in the last line
  int late = 0;

 private:
  Alignment alignment_;
  FeedNumbers numbers_;
  LineFeed feed_{
      "the feed",
      {.wanted = {"a", "b"}, .learnt = alignment_, .feed = FeedContext{.numbers = &numbers_}}};
  LeapFilter leaps_{alignment_};
  Intake intake_{
      alignment_, [this](std::int64_t time, std::span<const double> values, RowState /*state*/) {
        rows.push_back(fmt::format("{} {}", time_text(time, intake_.kind().value_or(TimeKind::utc)),
                                   fmt::join(values, " ")));
      }};
};

Alignment every(std::int64_t seconds, TimeKind kind = TimeKind::local) {
  return {.kind = kind, .step = seconds * kTicksPerUnit, .holds = {0, 0}};
}

TEST(Feed, ARowOnTheGridIsOutAtOnceAndOneBetweenWaitsForTheNext) {
  Feeder feeder(every(10, TimeKind::number));
  feeder.add({"time,a,b", "10,1,1", "20,2,2", "30,3,3", "40,4,4", "43,5,5", "47,7,7"});
  EXPECT_EQ(feeder.rows.size(), 4);
  feeder.add({"47,7,7", "45,9,9", "30,9,9", "51,0,0"});
  EXPECT_EQ(feeder.rows.back(), "50 6 6");
  EXPECT_EQ(feeder.late, 3);
}

TEST(Feed, DatesThatFitTwoOrdersGoOnFromTheLastRow) {
  Feeder feeder(every(86'400));
  feeder.add({"time,a,b", "31/01/2021,1,1", "01/02/2021,2,2"});
  EXPECT_THAT(feeder.rows, ElementsAre("2021-01-31T00:00:00 1 1", "2021-02-01T00:00:00 2 2"));
}

TEST(Feed, TheHourThatComesTwiceIsNotLate) {
  Alignment alignment = every(1800, TimeKind::utc);
  alignment.timezone = "Europe/Brussels";
  Feeder feeder(alignment);
  feeder.add({"time,a,b", "2021-10-31 01:30,1,1", "2021-10-31 02:00,2,2", "2021-10-31 02:30,3,3",
              "2021-10-31 02:00,4,4", "2021-10-31 02:30,5,5", "2021-10-31 03:00,6,6"});
  EXPECT_EQ(feeder.late, 0);
  EXPECT_THAT(std::span(feeder.rows).last(3),
              ElementsAre("2021-10-31T01:00:00Z 4 4", "2021-10-31T01:30:00Z 5 5",
                          "2021-10-31T02:00:00Z 6 6"));
}

TEST(Feed, TimesOfDayGoOnPastMidnight) {
  Feeder feeder(every(60, TimeKind::number));
  feeder.add({"time,a,b", "23:59:00,1,1", "00:00:00,2,2"});
  EXPECT_THAT(feeder.rows, ElementsAre("86340 1 1", "86400 2 2"));
}

TEST(Feed, ALongLayoutsRowIsOutOnceEverySignalHasCome) {
  Alignment alignment = every(10, TimeKind::number);
  alignment.long_columns = {"tag", "value"};
  Feeder feeder(alignment);
  feeder.add({"time,tag,value", "10,a,1"});
  EXPECT_EQ(feeder.rows.size(), 0);
  feeder.add({"10,b,2", "20,b,3", "30,b,4"});
  EXPECT_THAT(feeder.rows, ElementsAre("10 1 2", "20 nan 3"));
}

TEST(Feed, TitlesUnitsDecimalCommasAndARepeatedHeaderAreReadAsInAFile) {
  Feeder feeder(every(60));
  feeder.add({"Pump 7", "", "time;a;b", ";bar;rpm", "2021-01-31 00:01;1,234;2,500", "time;a;b",
              "# rotated", "2021-01-31 00:02;1,5;Doubtful"});
  EXPECT_THAT(feeder.rows,
              ElementsAre("2021-01-31T00:01:00 1.234 2.5", "2021-01-31T00:02:00 1.5 nan"));
}

TEST(Feed, ABadLineIsNamedByItsOwnNumberAndDoesNoHarm) {
  Feeder feeder(every(60));
  feeder.add({"time,a,b", "2021-01-31 00:01,1,1", "2021-01-31 00:02,2,2"});
  EXPECT_THAT([&] { feeder.add({"2021-01-31 00:03,3x3,3"}); },
              ThrowsMessage<InputError>(HasSubstr("line 4: \"3x3\"")));
  EXPECT_THAT([&] { feeder.add({"2201-01-31 00:03,3,3"}); },
              ThrowsMessage<InputError>(HasSubstr("in the future")));
  feeder.add({"2021-01-31 00:03,3,3"});
  EXPECT_EQ(feeder.rows.back(), "2021-01-31T00:03:00 3 3");
}

TEST(Feed, AModelWithoutTimesTakesEachDatedRowAsItStands) {
  Feeder feeder(every(1, TimeKind::row_number));
  feeder.add({"time,a,b", "2021-01-31 00:01,1,1", "2021-01-31 09:00,2,2", "2021-01-31 09:00,2,2"});
  EXPECT_THAT(feeder.rows, ElementsAre("2021-01-31T00:01:00 1 1", "2021-01-31T09:00:00 2 2"));
}

/// The times of the rows that have readings, once these have come with a step of 10.
std::string times_used(std::initializer_list<int> times) {
  Feeder feeder(every(10, TimeKind::number));
  feeder.add({"time,a,b"});
  for (const int time : times) feeder.add({fmt::format("{},1,1", time)});
  std::vector<std::string> used;
  for (const std::string& row : feeder.rows) {
    if (!row.ends_with("nan")) used.push_back(row.substr(0, row.find(' ')));
  }
  return fmt::format("{}", fmt::join(used, " "));
}

TEST(Feed, AWrongTimeCostsNoOtherRow) {
  EXPECT_EQ(times_used({10, 20, 900, 30, 40}), "10 20 30 40");
  EXPECT_EQ(times_used({10, 20, 900, 900, 30, 910, 40}), "10 20 30 40");
  EXPECT_EQ(times_used({10, 20, 900, 5000, 30, 40}), "10 20 30 40");
  EXPECT_EQ(times_used({900, 10, 20, 30}), "10 20 30");
  EXPECT_EQ(times_used({900, 10, 910, 920}), "900 910 920");
}

TEST(Feed, ARealGapLosesNoRow) {
  EXPECT_EQ(times_used({10, 20, 50}), "10 20 50");
  EXPECT_EQ(times_used({10, 20, 900, 910}), "10 20 900 910");
  EXPECT_EQ(times_used({10, 20, 900, 20, 910, 920}), "10 20 900 910 920");
  EXPECT_EQ(times_used({10, 20, 900, 5000, 910, 920}), "10 20 900 910 920");
  EXPECT_EQ(times_used({10, 20, 120, 220, 320, 420}), "10 20 120 220 320 420");
}

TEST(Feed, ARowThatWasSetAsideFillsItsStepOnlyIfNoOtherDoes) {
  EXPECT_EQ(times_used({10, 20, 60, 30, 40, 50, 70}), "10 20 30 40 50 60 70");
  Feeder feeder(every(10, TimeKind::number));
  feeder.add({"time,a,b", "10,1,1", "20,1,1", "58,9,9", "30,1,1", "40,1,1", "50,1,1", "60,2,2"});
  EXPECT_EQ(feeder.rows.back(), "60 2 2");
}

TEST(Feed, OldRowsThatComeAgainNeverTurnItBack) {
  EXPECT_EQ(times_used({10, 20, 30, 200, 210, 10, 20, 30, 40, 50, 220}), "10 20 30 200 210 220");
}

TEST(Feed, ItComesBackFromAStartInTheFuture) {
  Feeder feeder(every(60));
  feeder.add({"time,a,b", "2201-01-31 00:01,1,1", "2201-01-31 00:02,1,1", "2201-01-31 00:03,1,1",
              "2021-01-31 00:04,2,2", "2021-01-31 00:05,3,3"});
  EXPECT_THAT(feeder.rows, ElementsAre("2021-01-31T00:04:00 2 2", "2021-01-31T00:05:00 3 3"));
}

TEST(Feed, AnyWordForAnErrorIsAMissingReading) {
  for (const char* word : {"ERR", "Over Range", "Bad", "#N/A", "#ERR", "I/O Timeout", "null", "E01",
                           "Error 0x80", ">1000", "503 Service Unavailable", "****", "[N/A]"}) {
    Feeder feeder(every(10, TimeKind::number));
    feeder.add({"a,time,b", fmt::format("{},10,2", word)});
    EXPECT_THAT(feeder.rows, ElementsAre("10 nan 2")) << word;
    EXPECT_THAT(feeder.missing, ElementsAre("a")) << word;
  }
}

/// The last row of a tab-separated feed whose signal a is usually within the range.
std::string last_row_of(Range normal, std::initializer_list<std::string_view> cells) {
  Feeder feeder(every(10, TimeKind::number), std::move(normal));
  feeder.add({"time\ta\tb"});
  int time = 0;
  try {
    for (const std::string_view cell : cells)
      feeder.add({fmt::format("{}\t{}\t2", time += 10, cell)});
  } catch (const InputError& error) {
    return error.what();
  }
  return feeder.rows.back();
}

TEST(Feed, ASignalsUsualSizeTellsThousandsFromDecimals) {
  for (const char* cell : {"1,140", "1.140"}) {
    EXPECT_EQ(last_row_of({1100, 1300}, {cell}), "10 1140 2");
    EXPECT_EQ(last_row_of({0, 2}, {cell}), "10 1.14 2");
    EXPECT_THAT(last_row_of({0, 2000}, {cell}), HasSubstr(fmt::format("line 2: \"{}\"", cell)));
  }
}

TEST(Feed, ACollapseIsNotReadAsThousands) {
  EXPECT_EQ(last_row_of({1100, 1300}, {"1140.250", "1.140"}), "20 1.14 2");
  EXPECT_EQ(last_row_of({1100, 1300}, {"1140,5", "1,140"}), "20 1.14 2");
  EXPECT_EQ(last_row_of({0, 2}, {"1.500", "900.000"}), "20 900 2");
  EXPECT_THAT(last_row_of({1100, 1300}, {"1140", "1.140"}), HasSubstr("line 3: \"1.140\""));
}

TEST(Feed, ItKeepsToItsFirstUnitIfTheModelHasNone) {
  EXPECT_EQ(last_row_of({}, {"900 ms", "1.5 s"}), "20 1500 2");
  EXPECT_THAT(last_row_of({}, {"20 °C", "68 °F"}), HasSubstr("cannot be converted"));
  EXPECT_THAT(last_row_of({}, {"980", "1.2 K"}), HasSubstr("cannot be converted"));
}

}  // namespace
}  // namespace mscred
