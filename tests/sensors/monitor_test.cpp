#include "sensors/scoring/monitor.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "data/align/align.h"
#include "support/plant.h"

namespace mscred::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::int64_t kLiveStep = 60 * kTicksPerUnit;

const Model& live_model() {
  static const Model instance = [] {
    Series series = plant(3, 1000, 1);
    series.alignment = {.kind = TimeKind::utc, .step = kLiveStep};
    return trained(series, brief(1).set("width", {1}));
  }();
  return instance;
}

/// With a fault, a second one inside it, a sensor that drops out, a blank row and an outage.
std::vector<Sample> eventful_feed(std::int64_t jitter) {
  Series series = plant(3, 520, 2);
  shift(series, 0, 6, 70, 260);
  shift(series, 2, 12, 200, 215);
  Random random(3);
  std::vector<Sample> samples;
  for (size_t row = 0; row < series.rows(); ++row) {
    if (row == 90 || (row >= 280 && row < 295)) continue;
    const auto off =
        static_cast<std::int64_t>(random.uniform(0.1, 1) * static_cast<double>(jitter));
    Sample& sample =
        samples.emplace_back(Sample{static_cast<std::int64_t>(row + 1) * kLiveStep - off});
    for (size_t signal = 0; signal < series.signals(); ++signal) {
      if (signal != 1 || row < 120 || row >= 135)
        sample.readings.push_back({signal, series.at(row, signal)});
    }
  }
  return samples;
}

struct Outcome {
  std::vector<float> scores;
  std::vector<std::tuple<size_t, size_t, size_t, std::string>> events;

  void add(const Event& event) {
    events.emplace_back(event.start, event.end, event.peak, event.summary(live_model().signals));
  }
};

Outcome from_file(const std::vector<Sample>& samples) {
  const Model& model = live_model();
  Readings readings{.kind = TimeKind::utc, .clocks = {{}}};
  for (const std::string& name : model.signals)
    readings.signals.push_back(
        {.name = name, .pieces = {{0, std::vector<double>(samples.size(), NAN)}}});
  for (size_t row = 0; row < samples.size(); ++row) {
    readings.clocks[0].push_back(samples[row].time);
    for (const auto& [input, value] : samples[row].readings)
      readings.signals[input].pieces[0].values[row] = value;
  }
  const Detection detection = detected(model, align(readings, model.alignment));
  Outcome outcome{detection.scores};
  for (const Event& event : detection.events) outcome.add(event);
  return outcome;
}

/// After each piece, a new monitor takes over from the old one's memento.
Outcome from_feed(const std::vector<Sample>& samples, const std::function<size_t()>& next_size) {
  Outcome outcome;
  const Monitor::Sink sink = [&](const LiveRow& row) {
    outcome.scores.push_back(row.score.status == Status::ok ? row.score.score : NAN);
  };
  std::map<std::int64_t, Event> events;
  const auto backend = make_cpu_backend(1);
  auto monitor = std::make_unique<Monitor>(live_model(), backend);
  for (auto first = samples.begin(); first != samples.end();) {
    const auto end =
        first + std::min(static_cast<std::ptrdiff_t>(next_size()), samples.end() - first);
    SampleBatch batch{TimeKind::utc, {std::exchange(first, end), end}};
    monitor->push(batch, sink);
    if (first == samples.end()) monitor->close_step(sink);
    for (const LiveEvent& live : monitor->take_events()) events[live.start] = live.event;
    StateArchive saved;
    monitor->serialize(saved);
    StateArchive restored(saved.lists());
    monitor = std::make_unique<Monitor>(live_model(), backend);
    monitor->serialize(restored);
  }
  for (const auto& [start, event] : events) outcome.add(event);
  return outcome;
}

void expect_same_outcome(const Outcome& actual, const Outcome& expected) {
  ASSERT_EQ(actual.scores.size(), expected.scores.size());
  for (size_t row = 0; row < actual.scores.size(); ++row) {
    const float score = expected.scores[row];
    ASSERT_THAT(actual.scores[row],
                ::testing::NanSensitiveFloatNear(score, std::isnan(score) ? 0 : 1e-4F * score))
        << "row " << row;
  }
  EXPECT_EQ(actual.events, expected.events);
}

TEST(Monitor, RestartsAnywhereChangeNoScoreAndNoEvent) {
  for (const std::int64_t jitter : {std::int64_t{0}, kLiveStep / 3}) {
    const std::vector<Sample> samples = eventful_feed(jitter);
    const Outcome expected = from_file(samples);
    ASSERT_GE(expected.events.size(), 2);
    Random random(4);
    size_t pieces = 0;
    // The first rows come singly, so that the grid is chosen late.
    expect_same_outcome(from_feed(samples, [&] { return ++pieces < 5 ? 1 : 1 + random.below(9); }),
                        expected);
  }
}

TEST(Monitor, AMementoThatIsCutShortIsRefused) {
  Monitor monitor(live_model(), make_cpu_backend(1));
  StateArchive saved;
  monitor.serialize(saved);
  for (const auto& [name, numbers] : saved.lists()) {
    StateArchive::Lists lists = saved.lists();
    lists[name].pop_back();
    StateArchive restored(lists);
    EXPECT_THROW(monitor.serialize(restored), InputError) << name;
  }
}

/// How many of `later` a monitor takes, whose state was saved with no record of leaps after `had`.
size_t taken_after_an_early_state(std::vector<Sample> had, std::vector<Sample> later) {
  const auto backend = make_cpu_backend(1);
  Monitor early(live_model(), backend);
  early.add({TimeKind::utc, std::move(had)}, [](const LiveRow& /*row*/) {});
  early.take_events();
  StateArchive saved;
  early.serialize(saved);
  StateArchive::Lists lists = saved.lists();
  std::erase_if(lists, [](const auto& list) {
    return list.first.starts_with("leaps.") || list.first.starts_with("numbers.") ||
           list.first == "monitor.unfinished";
  });
  StateArchive restored(lists);
  Monitor monitor(live_model(), backend);
  monitor.serialize(restored);
  SampleBatch batch{TimeKind::utc, std::move(later)};
  return monitor.push(batch, [](const LiveRow& /*row*/) {}).taken.size();
}

TEST(Monitor, AStateThatAWrongTimeLeftAheadRecoversAndNoOtherGoesBack) {
  const std::vector<Sample> samples = eventful_feed(0);
  std::vector<Sample> had(samples.begin(), samples.begin() + 60);
  const std::vector<Sample> later(samples.begin() + 60, samples.begin() + 80);
  EXPECT_EQ(taken_after_an_early_state(had, had), 0);
  for (const std::int64_t ahead : {kTicksPerHour, kTicksPerDay + kTicksPerUnit}) {
    had.back().time = samples[59].time + ahead;
    EXPECT_EQ(taken_after_an_early_state(had, later), later.size());
    EXPECT_EQ(taken_after_an_early_state({had.back()}, later), later.size());
  }
}

RC_GTEST_PROP(StateArchive, KeepsEveryDigitOfATime, (std::int64_t time)) {
  StateArchive saved;
  saved.keep("time", time);
  StateArchive restored(saved.lists());
  std::int64_t again = 0;
  restored.keep("time", again);
  RC_ASSERT(again == time);
}

Drift drift_after(const Model& model, const Series& series) {
  Drift drift(model);
  for (size_t row = 0; row < series.rows(); ++row) drift.add(series.slice(row, 1));
  return drift;
}

TEST(Drift, NamesOnlyTheSignalThatMovedAndNotTooEarly) {
  Series series = plant(3, 1000, 5);
  EXPECT_THAT(drift_after(live_model(), series).drifted(), IsEmpty());
  shift(series, 1, 1, 0, series.rows());
  EXPECT_THAT(drift_after(live_model(), series).drifted(), ElementsAre(1));
  series.values.resize(150 * series.signals());
  EXPECT_THAT(drift_after(live_model(), series).drifted(), IsEmpty());
}

TEST(Drift, IsThePopulationStabilityIndex) {
  Model model;
  model.signals = {"valve"};
  model.record.rows = 1000;
  std::vector<double> training(1000, 0);
  std::fill_n(training.begin(), 50, 1);
  model.distribution.add_signal(training);
  Series series{.names = model.signals, .values = std::vector<double>(400, 0)};
  std::fill_n(series.values.begin(), 100, 1);
  EXPECT_NEAR(drift_after(model, series).index(0),
              (0.25 - 0.05) * std::log(0.25 / 0.05) + (0.75 - 0.95) * std::log(0.75 / 0.95), 1e-9);
}

TEST(Drift, AConstantSignalShowsAMoveInEitherDirection) {
  Model model;
  model.signals = {"set point"};
  model.distribution.add_signal(std::vector<double>(100, 5));
  const auto drifted = [&](double level) {
    return drift_after(model, {.names = model.signals, .values = std::vector<double>(300, level)})
        .drifted()
        .size();
  };
  EXPECT_THAT((std::array{drifted(4.9), drifted(5), drifted(5.1)}), ElementsAre(1, 0, 1));
}

TEST(Relations, FindTheSignalThatMovesAgainstAnother) {
  Random random(6);
  std::vector<float> rows;
  for (int row = 0; row < 500; ++row) {
    const auto value = static_cast<float>(random.normal());
    rows.insert(rows.end(), {value, static_cast<float>(random.normal()), 3 - 2 * value, 7});
  }
  const Relations relations = Relations::fit(rows, 4, std::array{Group{{0, 1, 2, 3}}});
  EXPECT_EQ(relations.partners[0], 2);
  EXPECT_NEAR(relations.correlations[0], -1, 1e-5);
  EXPECT_LT(std::abs(relations.correlations[Relations::kPartners]), 0.15);
  EXPECT_EQ(relations.correlations[3 * Relations::kPartners], 0);
}

}  // namespace
}  // namespace mscred::testing
