#include <rapidcheck/gtest.h>

#include "sensors/scoring/detection.h"
#include "server/streams/ingest.h"
#include "server_parts.h"

namespace mscred::server {
namespace {

constexpr size_t kHistoryRows = 420;

const Model& history_model() {
  static const Model model =
      testing::trained(testing::plant(3, 1000, 1), Settings("linear,context,sensor"));
  return model;
}

/// Two faults, and readings that never come.
Series history_rows() {
  Series series = testing::plant(3, kHistoryRows, 2);
  testing::shift(series, 1, 8, 100, 130);
  testing::shift(series, 0, -8, 380, kHistoryRows);
  for (size_t row = 200; row < 260; ++row) series.values[3 * row + 2] = std::nan("");
  return series;
}

/// Some rows, with some of their signals.
struct Piece {
  size_t first = 0;
  size_t end = 0;
  std::vector<size_t> signals;

  std::string csv(const Series& series) const {
    std::string text = "time";
    for (const size_t signal : signals) text += fmt::format(",s{}", signal);
    for (size_t row = first; row < end; ++row) {
      text += fmt::format("\n{}", row);
      for (const size_t signal : signals)
        text +=
            std::isnan(series.at(row, signal)) ? "," : fmt::format(",{}", series.at(row, signal));
    }
    return text + "\n";
  }
};

/// Every reading is in at least one. They come nearly in order, or in any.
std::vector<Piece> shuffled_pieces(Random& random) {
  std::vector<std::pair<double, Piece>> timed;
  const double lateness = std::array{3.0, 40.0, 2000.0}.at(random.below(3));
  for (size_t first = 0, end = 0; first < kHistoryRows; first = end) {
    end = std::min(kHistoryRows, first + 1 + random.below(random.below(3) == 0 ? 3 : 70));
    using Parts = std::vector<std::vector<size_t>>;
    const std::array ways{Parts{{0, 1, 2}}, Parts{{0}, {1, 2}}, Parts{{0, 1}, {1, 2}},
                          Parts{{0, 1, 2}, {0, 1, 2}}};
    for (const auto& signals : ways.at(random.below(ways.size())))
      timed.emplace_back(static_cast<double>(first) + random.uniform(0, lateness),
                         Piece{first, end, signals});
  }
  std::ranges::sort(timed, {}, [](const auto& one) { return one.first; });
  return mapped(timed, [](const auto& one) { return one.second; });
}

class AnyOrder : public ServerParts {
 protected:
  AnyOrder() {
    save_model(history_model(), folder_.path() / "fan.mscred");
    streams_.poll();
  }
};

RC_GTEST_FIXTURE_PROP(AnyOrder, GivesTheScoresAndEventsOfDetect, (std::uint64_t seed)) {
  // Each case is a server's life, so most of them are left out.
  if (seed % 8 != 0) return;
  Random random(seed);
  const Series series = history_rows();
  std::optional<Streams> restarted;
  for (const Piece& piece : shuffled_pieces(random)) {
    if (random.below(10) == 0)
      restarted.emplace(models_, StreamTools{database_, make_cpu_backend(1), news_});
    ingest(restarted ? *restarted : streams_, "fan",
           Upload(Document{"the batch", piece.csv(series)}));
  }
  const Detection detection =
      detect(history_model(), series, make_cpu_backend(1), 0, [](const RowScore&) {});
  const Json rows = get("/api/v1/streams/fan/rows").at("rows");
  RC_ASSERT(rows.size() == kHistoryRows);
  for (size_t row = 0; row < kHistoryRows; ++row)
    RC_ASSERT(rows[row].at("score").get<float>() == detection.scores[row]);
  std::set<std::string> found;
  for (const Json& one : incidents(""))
    found.insert(fmt::format("{} {} {}", one.at("start").dump(), one.at("end").dump(),
                             one.at("causes")[0].dump()));
  std::set<std::string> expected;
  for (const Event& one : detection.events)
    expected.insert(fmt::format(R"("{}" "{}" "s{}")", one.start, one.end, one.blame[0].signal));
  RC_ASSERT(expected.size() >= 3U);
  RC_ASSERT(found == expected);
}

TEST_F(ServerParts, ARescoringThatTheDatabaseRefusesIsFinishedLater) {
  const Json unbroken = post_rows(0, 300).at("results");
  ask("DELETE", kRows);
  post_rows(0, 90);
  post_rows(150, 300);
  run_script(
      "CREATE TRIGGER full BEFORE INSERT ON timeline BEGIN SELECT raise(ABORT, 'disk full'); END");
  EXPECT_EQ(post_rows(90, 150).at("accepted"), 60);
  EXPECT_TRUE(streams_.snapshot("pump")->is_rescoring);
  run_script("DROP TRIGGER full");
  Streams restarted(models_, {database_, make_cpu_backend(1), news_});
  restarted.rescore({});
  EXPECT_FALSE(restarted.snapshot("pump")->is_rescoring);
  const Json stored = get(kRows).at("rows");
  ASSERT_EQ(stored.size(), unbroken.size());
  for (size_t row = 0; row < stored.size(); ++row)
    EXPECT_EQ(stored[row].at("score"), unbroken[row].at("score"));
}

}  // namespace
}  // namespace mscred::server
