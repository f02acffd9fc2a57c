#include "data/long_table.h"

#include <fmt/format.h>

#include "core/random.h"
#include "csv_files.h"

namespace mscred {
namespace {

using testing::Contains;
using testing::HasSubstr;

class LongFiles : public CsvFiles {
 protected:
  static constexpr size_t kRows = 3000;
  using Line = std::function<std::string(size_t row)>;

  static std::string text_of(const std::string& header, const Line& line) {
    std::string text = header;
    for (size_t row = 0; row < kRows; ++row) text += line(row);
    return text;
  }

  static std::string minute(size_t row) {
    return time_text(static_cast<std::int64_t>(27'000'000 + row) * 60 * kTicksPerUnit,
                     TimeKind::local);
  }

  /// Reads it both ways, as for a model that was trained on it. False if it must be read whole.
  bool reads_alike(const std::string& text, ReadOptions options = {}) {
    const Series training = read(text, options);
    options.wanted = training.names;
    options.learnt = training.alignment;
    const Series whole = read(text, options);
    std::optional<LongTable> file = LongTable::open(write({text}), options, /*piece_bytes=*/6000);
    if (!file) return false;
    std::vector<double> values;
    std::vector<RowState> states;
    file->for_each_part([&](const Series& part) {
      values.insert(values.end(), part.values.begin(), part.values.end());
      states.insert(states.end(), part.states.begin(), part.states.end());
    });
    EXPECT_THAT(values, testing::Pointwise(testing::NanSensitiveDoubleEq(), whole.values));
    EXPECT_EQ(states, whole.states);
    for (size_t row = 0; row < std::min(states.size(), whole.rows()); ++row)
      EXPECT_EQ(file->outline().times.format(row), whole.times.format(row));
    notes_ = file->outline().notes;
    return true;
  }

  std::string number() { return fmt::format("{:.4f}", random_.uniform(0, 9)); }

  std::vector<std::string> notes_;

 private:
  Random random_{0};
};

TEST_F(LongFiles, GiveTheWholeFilesRowsThroughGapsRepeatsAndStops) {
  const std::string text = text_of("A title\r\ntime,a,b,total\r\n,bar,m,kWh\r\n", [&](size_t row) {
    const size_t time = row - row % 7 / 6 + (row > 1000 ? 900 : 0) + (row > 2000 ? 3 : 0);
    return fmt::format("{},{},{},{}\r\n", minute(time), number(), row % 500 == 499 ? "" : number(),
                       3 * row + row % 2);
  });
  EXPECT_TRUE(reads_alike(text, {.off_when = {"a<0.05"}}));
  EXPECT_THAT(notes_, Contains(HasSubstr("1 outage")));
  EXPECT_THAT(notes_, Contains(HasSubstr("the empty cell on line 503. That is from line ")));
  EXPECT_TRUE(reads_alike(text, {.step = "7min"}));
}

TEST_F(LongFiles, MayHaveNoTimesOrARowForEachSeries) {
  EXPECT_TRUE(
      reads_alike(text_of("a,b\n", [&](size_t) { return number() + "," + number() + "\n"; })));
  EXPECT_TRUE(reads_alike(text_of("time,tag,value\n", [&](size_t row) {
    return fmt::format("{},tag{},{}\n", minute(row / 2), row % 2, number());
  })));
}

TEST_F(LongFiles, AreReadWholeIfARowIsFarOutOfOrder) {
  for (const size_t odd : {0U, 1500U, 2999U}) {
    EXPECT_FALSE(reads_alike(text_of("time,a\n", [&](size_t row) {
      return fmt::format("{},{}\n", minute(row == odd ? (odd + 700) % kRows : row), number());
    })));
  }
}

TEST_F(LongFiles, AreReadWholeIfARowIsALittleLate) {
  EXPECT_FALSE(reads_alike(text_of("time,a\n", [&](size_t row) {
    return fmt::format("{},{}\n", minute(row == 1500 ? row - 5 : row), number());
  })));
}

TEST_F(LongFiles, NameEachColumnThatANoteIsAbout) {
  EXPECT_TRUE(reads_alike(text_of("time,a,b\n", [&](size_t row) {
    return fmt::format("{},{},{}\n", minute(row), row == 100 ? "ERR" : number(),
                       row == 2500 ? "OVERLOAD" : number());
  })));
  EXPECT_THAT(notes_, Contains(HasSubstr("ERR")));
  EXPECT_THAT(notes_, Contains(HasSubstr("OVERLOAD")));
}

TEST_F(LongFiles, AreReadWholeIfOnlyOnePieceShowsWhatAMarkMeans) {
  EXPECT_FALSE(reads_alike(text_of("time;a\n", [&](size_t row) {
    return fmt::format("{};{}.{}{}\n", minute(row), 1 + row % 3, 100 + row * 7 % 900,
                       row == 2900 ? ",5" : "");
  })));
}

TEST_F(LongFiles, NeverTakeDatesOrTimesOfDayDifferently) {
  Random random(1);
  for (size_t trial = 0; trial < 12; ++trial) {
    const auto step = static_cast<size_t>(random.uniform(1, 90));
    const size_t first_day = 1 + trial;
    const std::string text = text_of("time,a\n", [&](size_t row) {
      const size_t second = 80'000 + row * step;
      const std::string date =
          trial % 3 == 0 ? "" : fmt::format("{:02}/03/2021 ", first_day + second / 86'400);
      return fmt::format("{}{:02}:{:02}:{:02},{}\n", date, second / 3600 % 24, second / 60 % 60,
                         second % 60, number());
    });
    if (refusal(text) == "no error") reads_alike(text);
  }
}

}  // namespace
}  // namespace mscred
