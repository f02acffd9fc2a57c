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
