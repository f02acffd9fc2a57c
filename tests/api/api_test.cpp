#include <gmock/gmock.h>

#include "mscred/mscred.h"
#include "support/plant.h"

namespace mscred {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Frame frame_of(const Series& series, size_t first, size_t end) {
  Frame frame;
  Frame::Times times;
  for (size_t row = first; row < end; ++row)
    times.nanoseconds.push_back(static_cast<std::int64_t>(row) * kTicksPerHour);
  frame.columns.push_back({"time", times});
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    std::vector<double> values(end - first);
    for (size_t row = first; row < end; ++row) values[row - first] = series.at(row, signal);
    frame.columns.push_back({series.names[signal], values});
  }
  return frame;
}

Detector linear_detector() {
  return Detector::fit(frame_of(testing::plant(3, 1000, 1), 0, 1000), {{"detector", "linear"}});
}

TEST(Api, ADetectorBlamesTheSignalAndItsStreamAgrees) {
  Series series = testing::plant(3, 300, 2);
  testing::shift(series, 1, 8, 100, 120);
  const Detector detector = std::get<Detector>(load_bytes(linear_detector().bytes()));
  const Scores scores = detector.score(
      frame_of(series, 0, 300), {}, {.contributions = true, .rows_of_input = true, .report = true});
  ASSERT_FALSE(scores.events.empty());
  EXPECT_EQ(scores.events[0].causes.at(0).signal, "s1");
  EXPECT_EQ(scores.rows_of_input.at(299), 299);
  EXPECT_THAT(scores.report, HasSubstr("</html>"));

  Stream first(detector);
  first.push(frame_of(series, 0, 110));
  EXPECT_TRUE(first.events().at(0).open);
  const Scores rest = Stream(detector, {}, first.state()).push(frame_of(series, 110, 300));
  EXPECT_THAT(rest.scores, ::testing::Pointwise(::testing::FloatNear(1e-4F),
                                                std::span(scores.scores).subspan(110)));
}

Frames pieces_of(const std::vector<Frame>& pieces, size_t rows) {
  return {rows, [pieces]() -> Frames::Next {
            return [pieces, next = size_t{0}]() mutable {
              return next < pieces.size() ? std::optional(pieces[next++]) : std::nullopt;
            };
          }};
}

TEST(Api, PiecesScoreAsTheirWholeFrameInAnyOrder) {
  const Series series = testing::plant(3, 600, 2);
  const Detector detector = linear_detector();
  const Scores whole = detector.score(frame_of(series, 0, 600));
  std::vector pieces{frame_of(series, 0, 200), frame_of(series, 200, 400),
                     frame_of(series, 400, 600)};
  for (const size_t place_of_first : {0U, 400U}) {
    const Scores scores = detector.score(pieces_of(pieces, 600), {}, {.rows_of_input = true});
    EXPECT_THAT(scores.scores,
                ::testing::Pointwise(::testing::NanSensitiveFloatEq(), whole.scores));
    EXPECT_EQ(scores.rows_of_input.at(0), place_of_first);
    std::swap(pieces[0], pieces[2]);
  }
  pieces[1].columns.pop_back();
  EXPECT_THAT([&] { detector.score(pieces_of(pieces, 600)); },
              ThrowsMessage<InputError>(HasSubstr("differ in their columns")));
}

TEST(Api, AFrameOfUnevenColumnsAWrongOptionAndAStopAreErrors) {
  const Detector detector = linear_detector();
  Frame frame = frame_of(testing::plant(3, 100, 2), 0, 100);
  const std::atomic<bool> stop = true;
  EXPECT_THROW(detector.score(frame, {}, {}, &stop), Interrupted);
  EXPECT_THAT([&] { detector.score(frame, {{"stride", 0.5}}); },
              ThrowsMessage<InputError>(HasSubstr("whole number")));
  frame.columns.push_back({"short", std::vector<double>{1}});
  EXPECT_THAT([&] { detector.score(frame); }, ThrowsMessage<InputError>(HasSubstr("has 1 row")));
  EXPECT_THROW(load_bytes(""), InputError);
}

TEST(Api, AClassifierFromAFileJudgesAFrame) {
  const auto classifier = std::get<Classifier>(load("tests/program/formats/gateway-v1.mscred"));
  using Numbers = std::vector<double>;
  using Texts = std::vector<std::string>;
  const Frame records{{{"service", Texts{"https", "https"}},
                       {"state", Texts{"closed", "half-open"}},
                       {"seconds", Numbers{2, 0.01}},
                       {"bytes_in", Numbers{900, 60}},
                       {"bytes_out", Numbers{8000, 1}},
                       {"failed_logins", Numbers{0, 0}},
                       {"recent", Numbers{2, 300}}}};
  const Predictions found = classifier.predict(records);
  EXPECT_THAT(found.verdicts, ::testing::ElementsAre(Verdict::pass, Verdict::block));
  EXPECT_EQ(classifier.classes().at(found.classes[1]), "flood");
}

}  // namespace
}  // namespace mscred
