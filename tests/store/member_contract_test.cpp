// What every kind of member owes. It is here, and not with the sensors, as it saves and loads.

#include <gmock/gmock.h>

#include "sensors/members/member_kinds.h"
#include "store/model_file.h"
#include "store/model_summary.h"
#include "support/plant.h"

namespace mscred::testing {
namespace {

/// A whole new member: it expects each signal at its mean for the minute of a cycle.
class CycleMember : public Member {
 public:
  explicit CycleMember(const Settings& settings) : minutes_(settings.count("cycle_minutes")) {}

  std::vector<Predictor> predictors() const override { return {{"cycle"}}; }
  std::vector<Statistic> statistics() const override { return {{"cycle", "cycle"}}; }
  MemberNeeds needs() const override { return {.warm_up_rows = 0}; }

  FitResult fit(Training& training) override {
    const size_t signals = training.model.signals.size();
    std::vector<Moments> cells(minutes_ * signals);
    for (size_t i = 0; i < training.standard.size(); ++i) {
      const size_t minute = minute_of(training.rows.times.ticks[i / signals]);
      cells[minute * signals + i % signals].add(training.standard[i]);
    }
    for (const Moments& one : cells) means_.push_back(static_cast<float>(one.mean()));
    return {};
  }

  void serialize(ModelEntries& entries, const Model& model) override {
    entries.tensor("cycle.means", means_, {minutes_, model.signals.size()});
  }

  std::unique_ptr<MemberStream> stream(const Model& model,
                                       const StreamOptions& /*options*/) const override {
    return std::make_unique<Stream>(*this, model);
  }

 private:
  struct Stream : MemberStream {
    Stream(const CycleMember& owner, const Model& model) : member(owner), group(model.groups[0]) {}

    void predict(const TimedRow& row, std::span<Prediction> predictions) override {
      const size_t start = member.minute_of(row.time) * group.size();
      predictions[0].expect(group, row.standard, std::span(member.means_).subspan(start));
    }

    const CycleMember& member;
    const Group& group;
  };

  size_t minute_of(std::int64_t time) const {
    return static_cast<size_t>(time / (60 * kTicksPerUnit)) % minutes_;
  }

  size_t minutes_;
  std::vector<float> means_;
};

std::vector<const MemberKind*> all_kinds() {
  // The one line that adds it.
  [[maybe_unused]] static const MemberKind& added = member_kinds().emplace_back(
      MemberKind{"cycle", make_member<CycleMember>, false, {{"cycle_minutes", "", {10}, 1, 1440}}});
  std::vector<const MemberKind*> kinds;
  kinds.reserve(member_kinds().size());
  for (const MemberKind& kind : member_kinds()) kinds.push_back(&kind);
  return kinds;
}

Series by_the_minute(Series series) {
  series.times.kind = TimeKind::utc;
  for (std::int64_t row = 0; std::cmp_less(row, series.rows()); ++row)
    series.times.ticks.push_back(row * 60 * kTicksPerUnit);
  return series;
}

std::vector<float> scores_in_pieces(const Model& model, const Series& series, size_t piece,
                                    size_t stride = 1) {
  std::vector<float> scores;
  auto scorer = std::make_unique<Scorer>(model, StreamOptions{make_cpu_backend(1), stride});
  for (size_t row = 0; row < series.rows(); row += piece) {
    const size_t count = std::min(piece, series.rows() - row);
    scorer->push(series, row, count, [&](const RowScore& one) { scores.push_back(one.score); });
    EXPECT_EQ(scores.size(), row + count) << "a row's result was held back";
    if (piece == 1) continue;
    StateArchive saved;
    scorer->serialize(saved);
    scorer = std::make_unique<Scorer>(model, StreamOptions{make_cpu_backend(1), stride});
    StateArchive restored(saved.lists());
    scorer->serialize(restored);
  }
  return scores;
}

void expect_same_scores(std::span<const float> actual, std::span<const float> expected,
                        float share = 1e-4F) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t row = 0; row < actual.size(); ++row)
    ASSERT_NEAR(actual[row], expected[row], share * expected[row]) << "row " << row;
}

class EveryMember : public ::testing::TestWithParam<const MemberKind*> {
 protected:
  static Model fitted(const Series& history = by_the_minute(plant(3, 600, 1))) {
    const MemberKind& kind = *GetParam();
    Settings settings(kind.label(), kind.preset_of.empty() ? "standard" : kind.name);
    return trained(history, settings.set("epochs", {1}).set("width", {1}).set("batch", {4}));
  }

  /// The paper's threshold is beyond the most that three signals can count.
  double notable() const { return std::min(model.threshold(), 5.0); }

  const Model model = fitted();
  Series series = by_the_minute(plant(3, 200, 2));
};

TEST_P(EveryMember, LaterRowsNeverChangeEarlierScores) {
  const std::vector<float> calm = scores_in_pieces(model, series, 200);
  for (size_t row = 150; row < 200; ++row) cell(series, row, 2) = 1e12;
  const std::vector<float> wild = scores_in_pieces(model, series, 200);
  expect_same_scores(std::span(wild).first(150), std::span(calm).first(150));
  EXPECT_GT(std::ranges::max(std::span(wild).last(50)), notable());
}

TEST_P(EveryMember, PiecesOfAnySizeAndASavedStateGiveTheSameScores) {
  for (const size_t row : {0U, 1U, 2U, 120U, 124U, 125U}) cell(series, row, 1) = NAN;
  std::fill_n(&cell(series, 139, 0), 3 * 3, NAN);
  for (const size_t stride : {1U, 7U}) {
    const std::vector<float> whole = scores_in_pieces(model, series, 200, stride);
    for (const size_t piece : {1U, 37U})
      expect_same_scores(scores_in_pieces(model, series, piece, stride), whole);
  }
}

TEST_P(EveryMember, ALoadedModelScoresAndSavesAsTheOriginal) {
  const std::string bytes = model_bytes(model);
  const Model loaded = model_from(bytes, "in memory");
  EXPECT_EQ(loaded.settings.members, model.settings.members);
  EXPECT_EQ(scores_in_pieces(loaded, series, 200), scores_in_pieces(model, series, 200));
  EXPECT_EQ(model_bytes(loaded), bytes);
}

TEST_P(EveryMember, AnotherUnitGivesTheSameScores) {
  const auto in_other_unit = [](Series rows) {
    for (size_t row = 0; row < rows.rows(); ++row) cell(rows, row, 1) *= 1024;
    return rows;
  };
  const Model other = fitted(in_other_unit(by_the_minute(plant(3, 600, 1))));
  expect_same_scores(scores_in_pieces(other, in_other_unit(series), 200),
                     scores_in_pieces(model, series, 200));
}

TEST_P(EveryMember, AMissingSignalLeavesTheOthersJudged) {
  for (size_t row = 20; row < 200; ++row) cell(series, row, 0) = NAN;
  for (size_t row = 160; row < 200; ++row) cell(series, row, 2) += 100;
  const std::vector<float> scores = scores_in_pieces(model, series, 200);
  EXPECT_TRUE(std::ranges::all_of(scores, [](float score) { return std::isfinite(score); }));
  EXPECT_GT(std::ranges::max(std::span(scores).last(40)), notable());
}

INSTANTIATE_TEST_SUITE_P(Members, EveryMember, ::testing::ValuesIn(all_kinds()),
                         [](const auto& one) { return std::string(one.param->name); });

TEST(NewMember, JoinsTheOthersWithItsOptionAndSeesTheTimes) {
  const auto with_job = [](std::uint64_t seed, size_t minute) {
    Series series = by_the_minute(plant(3, 2000, seed));
    for (size_t row = minute; row < series.rows(); row += 30) cell(series, row, 0) += 2;
    return series;
  };
  const Model model = trained(with_job(1, 5), Settings("pca,cycle").set("cycle_minutes", {30}));
  const Json summary = model_summary(model_from(model_bytes(model), "in memory"), "");
  EXPECT_EQ(summary["settings"]["cycle_minutes"], 30);
  EXPECT_GT(summary["members"]["cycle"], 0.4);
  const auto own_score = [&](size_t minute) {
    return detected(model, with_job(2, minute)).members.at(1).scores[1800 + minute];
  };
  EXPECT_GT(own_score(20), 2 * own_score(5));
}

TEST(ModelFiles, NameTheDefaultsMembers) {
  const std::string bytes = model_bytes(trained(plant(2, 200, 1), brief(1).set("width", {1})));
  EXPECT_THAT(bytes, ::testing::HasSubstr("mscred,linear,context,calendar,shape,sensor"));
  EXPECT_THAT(bytes, ::testing::Not(::testing::HasSubstr("auto\\\"")));
}

}  // namespace
}  // namespace mscred::testing
