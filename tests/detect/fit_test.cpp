#include <gmock/gmock.h>

#include "support/plant.h"

namespace mscred::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Settings narrow_paper() {
  Settings settings = Settings::of(Preset::paper);
  settings.width = 2;
  settings.epochs = 2;
  return settings;
}

TEST(Fit, TheRowsThatItAsksForAreEnough) {
  Settings odd{.windows = {1, 1, 1}, .gap = 7, .steps = 1, .epochs = 1, .holdout = 0.9};
  for (const Settings& settings : {brief(1), narrow_paper(), odd}) {
    const size_t needed = settings.rows_needed();
    EXPECT_TRUE(std::isfinite(trained(plant(2, needed, 1), settings).threshold()));
    for (const size_t rows : {size_t{1}, needed - 1}) {
      EXPECT_THAT([&] { trained(plant(2, rows, 1), settings); },
                  ThrowsMessage<InputError>(HasSubstr("at least " + std::to_string(needed))));
    }
  }
}

TEST(Fit, ThePapersThresholdIsHalfAsMuchAgainAsTheHighestHeldOutScore) {
  Series series = plant(6, 1003, 1);
  for (size_t signal = 0; signal < 6; ++signal) shift(series, signal, 10, 330, 340);
  shift(series, 0, 8, 900, 910);
  Settings settings = narrow_paper();
  settings.epochs = 40;
  settings.learning_rate = 0.01;
  const Model model = trained(series, settings);
  const auto scores = detected(model, series).scores;
  const float highest = std::ranges::max(std::span(scores).subspan(809));
  EXPECT_GT(highest, 0);
  EXPECT_GT(scores[339], highest) << "the fitted rows would give another threshold";
  EXPECT_EQ(model.threshold(), 1.5 * highest);
}

TEST(Fit, AnInterruptedRunGoesOnToTheSameModel) {
  const Series series = plant(3, 600, 1);
  const Model unbroken = trained(series, brief(2));
  // After the second epoch, the interruption comes during calibration.
  for (const size_t epoch : {1U, 2U}) {
    TrainingRun run = TrainingRun::start(series, brief(2));
    std::atomic<bool> stop = false;
    const auto go_on = [&](size_t stop_epoch) {
      stop = false;
      const auto watch = [&](const TrainingProgress& progress) {
        stop = progress.epoch_finished && progress.epoch == stop_epoch;
      };
      return fit(series, run, make_cpu_backend(2), watch, StopRequest(stop));
    };
    EXPECT_THROW(go_on(epoch), Interrupted);
    const Model resumed = go_on(0);
    EXPECT_EQ(resumed.weights, unbroken.weights);
    EXPECT_EQ(resumed.calibration.thresholds, unbroken.calibration.thresholds);
  }
}

TEST(Fit, AnOutageIsNotLearntAsNormal) {
  Series series = plant(2, 400, 1);
  const Model expected = trained(series, brief(1));
  series.values.resize(size_t{600} * 2, NAN);
  EXPECT_EQ(trained(series, brief(1)).threshold(), expected.threshold());
}

TEST(Fit, TheDataHashCoversValuesAndNames) {
  const auto hash = [](const Series& series) { return TrainingRun::start(series, {}).data_hash; };
  Series series = plant(2, 10, 1);
  const std::string original = hash(series);
  EXPECT_EQ(hash(plant(2, 10, 1)), original);
  EXPECT_NE(hash(plant(2, 10, 2)), original);
  series.names[1] = "renamed";
  EXPECT_NE(hash(series), original);
}

TEST(Fit, ASignalThatCannotBeScaledIsNamed) {
  Series series = plant(2, 200, 1);
  cell(series, 0, 1) = 1e308;
  cell(series, 1, 1) = -1e308;
  EXPECT_THAT([&] { trained(series); }, ThrowsMessage<InputError>(HasSubstr("\"s1\"")));
}

TEST(Fit, SignalsThatAreAllConstantGiveAModelThatSeesThemMove) {
  Series series = plant(2, 200, 1);
  std::ranges::fill(series.values, 7);
  const Model model = trained(series, brief(1));
  EXPECT_EQ(detected(model, series).alarm_rows, 0);
  cell(series, 199, 0) = 8;
  EXPECT_EQ(detected(model, series).alarm_rows, 1);
}

}  // namespace
}  // namespace mscred::testing
