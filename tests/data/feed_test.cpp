#include <fmt/format.h>
#include <gmock/gmock.h>

#include "data/feed/intake.h"
#include "data/feed/line_feed.h"
#include "mscred/error.h"

namespace mscred {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Takes a table of the signals a and b line by line, and keeps "time a b" for each aligned row.
class Feeder {
 public:
  explicit Feeder(Alignment alignment) : alignment_(std::move(alignment)) {}

  void add(std::initializer_list<std::string_view> lines) {
    for (const std::string_view line : lines) {
      Batch batch = feed_.add(line, intake_.next_time());
      intake_.require_fit(batch);
      intake_.choose_grid(batch, [this] { rows.clear(); });
      for (Sample& sample : batch.samples) late += intake_.add(sample) ? 0 : 1;
    }
  }

  std::vector<std::string> rows;
  int late = 0;

 private:
  Alignment alignment_;
  LineFeed feed_{"the feed", {.wanted = {"a", "b"}, .learnt = alignment_, .feed = FeedContext{}}};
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

}  // namespace
}  // namespace mscred
