#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/base64.h"
#include "report/comparison_data.h"

namespace mscred {
namespace {

TEST(Comparison, OneMemberIsNotCompared) {
  EXPECT_TRUE(members_data({.scores = {1}, .members = {{"alone", {1}}}}).is_null());
}

TEST(Comparison, AMemberWithoutAScoreIsLeftOut) {
  const Detection detection{.scores = {1, 2},
                            .members = {{"mute", {0, NAN}}, {"a", {1, 2}}, {"b", {2, 1}}}};
  EXPECT_EQ(members_data(detection)["list"].size(), 2);
  EXPECT_EQ(Evaluator({0, 1}, std::nullopt).evaluate(detection, {}, 0).members.size(), 2);
}

TEST(Comparison, OnlyAnEventOfNoIncidentThatIsOpenWithinTheHorizonWarns) {
  std::vector<std::uint8_t> labels(300);
  labels[100] = labels[130] = 1;
  const Detection detection{.scores = std::vector<float>(300),
                            .events = {{.start = 10, .end = 79},
                                       {.start = 20, .end = 80},
                                       {.start = 90, .end = 91},
                                       {.start = 100, .end = 125}}};
  const Evaluation evaluation =
      Evaluator(labels, std::nullopt).evaluate(detection, {}, 0, 20 * kTicksPerUnit);
  EXPECT_EQ(evaluation_data(evaluation)["eventIncidents"].dump(), "[null,0,0,0]");
  EXPECT_EQ(evaluation.incidents_caught, 1);
  EXPECT_EQ(evaluation.mean_lead.value_or(Delay()).rows, 80);
}

TEST(Comparison, ALongSeriesKeepsEachMembersPeaksAndGaps) {
  std::vector<float> scores(80'002, NAN);
  scores[4] = 7;
  scores[5] = 2;
  scores.back() = 3;
  const auto data = members_data({.scores = scores, .members = {{"a", scores}, {"b", scores}}});

  std::vector<float> expected(26'668, NAN);
  expected[1] = 7;
  expected.back() = 3;
  EXPECT_EQ(data["rowsPerPoint"].get<size_t>(), 3);
  EXPECT_TRUE(data["list"][1]["scores"].get<std::string>() == base64(expected));
}

TEST(Comparison, TheMembersStandBesideTheWholeModel) {
  const Detection detection{.scores = {0, 2, 1, 0},
                            .members = {{"sharp", {0, 1, 2, 0}}, {"flat", {1, 1, 1, 1}}}};
  const Evaluation evaluation = Evaluator({0, 0, 1, 0}, std::nullopt).evaluate(detection, {}, 0);
  EXPECT_EQ(evaluation_data(evaluation)["standings"].dump(),
            R"([{"aucPr":"0.500","name":"whole model","vusPr":"0.500"},)"
            R"({"aucPr":"1.000","name":"sharp","vusPr":"1.000"},)"
            R"({"aucPr":"0.250","name":"flat","vusPr":"0.250"}])");
}

}  // namespace
}  // namespace mscred
