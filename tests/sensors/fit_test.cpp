#include <gmock/gmock.h>

#include "core/text.h"
#include "sensors/members/autoencoder/autoencoder_member.h"
#include "sensors/members/mscred/mscred_member.h"
#include "support/plant.h"

namespace mscred::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Settings narrow_paper() {
  return Settings("auto", "paper").set("width", {2}).set("epochs", {2});
}

TEST(Fit, TheRowsThatItAsksForAreEnough) {
  const Settings autoencoder = Settings("autoencoder").set("epochs", {1});
  Settings odd = brief(1).set("windows", {1, 1, 1}).set("gap", {7}).set("steps", {1});
  odd.holdout = 0.9;
  for (const Settings& settings : {brief(1), narrow_paper(), odd, linear_only(), autoencoder}) {
    const size_t needed = Model(settings).rows_needed();
    EXPECT_TRUE(std::isfinite(trained(plant(2, needed, 1), settings).score_unit));
    for (const size_t rows : {size_t{1}, needed - 1}) {
      EXPECT_THAT([&] { trained(plant(2, rows, 1), settings); },
                  ThrowsMessage<InputError>(HasSubstr("at least " + counted(needed, "row"))));
    }
  }
}

TEST(Fit, ThePapersThresholdIsHalfAsMuchAgainAsTheHighestHeldOutScore) {
  Series series = plant(6, 1003, 1);
  for (size_t signal = 0; signal < 6; ++signal) shift(series, signal, 10, 330, 340);
  shift(series, 0, 8, 900, 910);
  const Settings settings = narrow_paper().set("epochs", {40}).set("learning_rate", {0.01});
  const Model model = trained(series, settings);
  const auto scores = detected(model, series).scores;
  const float highest = std::ranges::max(std::span(scores).subspan(809));
  EXPECT_GT(highest, 0);
  EXPECT_GT(scores[339], highest) << "the fitted rows would give another threshold";
  EXPECT_EQ(model.threshold(), 1.5 * highest);
}

TEST(Fit, AnInterruptedRunGoesOnToTheSameModel) {
  const Series series = plant(3, 600, 1);
  const Model unbroken = trained(series, with_networks());
  // In MSCRED's training, in the autoencoder's, and after both.
  for (const size_t epoch : {1U, 3U, 4U}) {
    TrainingRun run = TrainingRun::start(series, with_networks());
    std::atomic<bool> stop = false;
    const auto go_on = [&](size_t stop_epoch) {
      stop = false;
      size_t epochs = 0;
      const auto watch = [&](std::string_view, const TrainingProgress& progress) {
        stop = progress.epoch_finished && ++epochs == stop_epoch;
      };
      return fit(series, run, make_cpu_backend(2), watch, StopRequest(stop));
    };
    EXPECT_THROW(go_on(epoch), Interrupted);
    const Model resumed = go_on(0);
    EXPECT_EQ(resumed.find<MscredMember>()->weights, unbroken.find<MscredMember>()->weights);
    EXPECT_EQ(resumed.find<AutoencoderMember>()->weights(0),
              unbroken.find<AutoencoderMember>()->weights(0));
    EXPECT_EQ(resumed.score_unit, unbroken.score_unit);
  }
}

TEST(Fit, AnOutageIsNotLearntAsNormal) {
  Series series = plant(2, 400, 1);
  const Model expected = trained(series, brief(1));
  series.values.resize(size_t{600} * 2, NAN);
  EXPECT_EQ(trained(series, brief(1)).score_unit, expected.score_unit);
}

TEST(Fit, TheDataHashCoversValuesAndNames) {
  const auto hash = [](const Series& series) {
    return TrainingRun::start(series, Settings()).data_hash;
  };
  Series series = plant(2, 10, 1);
  const std::string original = hash(series);
  EXPECT_EQ(hash(plant(2, 10, 1)), original);
  EXPECT_NE(hash(plant(2, 10, 2)), original);
  series.names[1] = "renamed";
  EXPECT_NE(hash(series), original);
}

TEST(Fit, ASignalThatCannotBeScaledIsNamed) {
  Series series = plant(2, 200, 1);
  for (size_t row = 0; row < 200; ++row) cell(series, row, 1) = row % 2 == 0 ? 1e308 : -1e308;
  EXPECT_THAT([&] { trained(series); }, ThrowsMessage<InputError>(HasSubstr("\"s1\"")));
}

TEST(Fit, SignalsThatAreAllConstantGiveAModelThatSeesThemMove) {
  Series series = plant(2, 200, 1);
  std::ranges::fill(series.values, 7);
  const Model model = trained(series, brief(1));
  EXPECT_EQ(detected(model, series).alarm_rows, 0);
  cell(series, 198, 0) = cell(series, 199, 0) = 8;
  EXPECT_EQ(detected(model, series).alarm_rows, 1);
}

}  // namespace
}  // namespace mscred::testing
