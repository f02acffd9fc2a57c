#include "sensors/members/sensor/sensor_member.h"

#include "data/middle_range.h"
#include "sensors/fitting/fit.h"

namespace mscred {
namespace {

// A run may be this many times the longest of training, plus some rows. The longest two may have
// been failures themselves, so the third sets a limit too.
constexpr float kTimesLongest = 3;
constexpr float kTimesThirdLongest = 3;
// A sensor with longer runs is coarse or slow, and a calm spell makes them far longer still.
constexpr float kCoarseRun = 20;
constexpr float kSpareRepeats = 12;
constexpr float kSpareSilence = 30;
// A signal that changes less often than this is a setting, which may stay for good.
constexpr size_t kFewestChanges = 50;
// A signal rests at its lowest or highest value if it stayed there for so many readings.
constexpr float kRestingRepeats = 3;

float longest_allowed(std::vector<float> runs, float spare) {
  runs.resize(std::max<size_t>(runs.size(), 3));
  std::ranges::partial_sort(runs, runs.begin() + 3, std::greater());
  const float longest = std::min(runs[0], kTimesThirdLongest * runs[2]);
  return spare + kTimesLongest * longest * std::max(1.0F, longest / kCoarseRun);
}

struct Repeat {
  double value = std::numeric_limits<double>::quiet_NaN();
  float length = 0;

  void add(double reading) { *this = {reading, reading == value ? length + 1 : 1}; }
};

class SensorHealthStream : public MemberStream {
 public:
  SensorHealthStream(const SensorMember& member, const Model& model)
      : member_(member),
        model_(model),
        runs_(model.signals.size()),
        silences_(runs_.size()),
        failures_(runs_.size()) {}

  void check_sensors(std::span<const double> readings, std::span<SignalState> states) override {
    for (size_t signal = 0; signal < readings.size(); ++signal) {
      if (!std::isnan(readings[signal])) {
        silences_[signal] = 0;
        // A lone code stands for one more reading, or it would be too brief for an alarm.
        const bool follows_lone_code = failures_[signal] == SignalState::error_code &&
                                       runs_[signal].length == 1 &&
                                       is_error_code(runs_[signal].value);
        runs_[signal].add(readings[signal]);
        if (!follows_lone_code) failures_[signal] = failure_of(signal);
      } else if (++silences_[signal] > member_.most_silence[signal]) {
        failures_[signal] = SignalState::dead;
      }
      states[signal] = failures_[signal];
    }
  }

  void serialize(StateArchive& archive) override {
    for (Repeat& run : runs_) {
      archive.keep("sensor.values", run.value);
      archive.keep("sensor.repeats", run.length);
    }
    archive.keep("sensor.silences", silences_);
    archive.keep("sensor.failures", failures_);
  }

 private:
  SignalState failure_of(size_t signal) const {
    const auto [value, repeats] = runs_[signal];
    const double low = model_.normal_low[signal];
    const double high = model_.normal_high[signal];
    // A signal may well pass 999 on its way. A trend or a wide range takes it there.
    const bool is_far = std::max(value - high, low - value) > high - low;
    const bool trends = std::ranges::count(model_.transforms.trends, signal, &Trend::signal) > 0;
    if (is_error_code(value) && is_far && (!trends || repeats > 1)) return SignalState::error_code;
    const auto rests = std::span(member_.rests).subspan(2 * signal, 2);
    const bool may_stay = member_.most_repeats[signal] == 0 ||
                          std::ranges::count(rests, model_.scaler.apply(signal, value)) > 0;
    return !may_stay && repeats > member_.most_repeats[signal] ? SignalState::frozen
                                                               : SignalState::normal;
  }

  const SensorMember& member_;
  const Model& model_;
  std::vector<Repeat> runs_;
  std::vector<float> silences_;
  std::vector<SignalState> failures_;
};

/// A signal's runs of equal readings, and of none.
struct Habits {
  std::vector<Repeat> runs;
  std::vector<float> silences;

  Habits(const Series& series, size_t signal) {
    float silence = 0;
    for (size_t row = 0; row < series.rows(); ++row) {
      if (series.state(row) != RowState::running || is_blank(series.slice(row, 1))) continue;
      const double value = series.at(row, signal);
      if (std::isnan(value) || is_error_code(value)) {
        ++silence;
        continue;
      }
      if (silence > 0) silences.push_back(std::exchange(silence, 0));
      if (runs.empty() || runs.back().value != value) runs.emplace_back();
      runs.back().add(value);
    }
  }
};

}  // namespace

FitResult SensorMember::fit(Training& training) {
  const Model& model = training.model;
  for (size_t signal = 0; signal < model.signals.size(); ++signal) {
    Habits habits(training.readings, signal);
    const auto hold = static_cast<float>(model.alignment.hold(signal));
    most_silence.push_back(
        std::max(longest_allowed(habits.silences, kSpareSilence), kTimesLongest * hold));
    const bool is_setting =
        habits.runs.size() < kFewestChanges || model.alignment.is_on_change(signal);
    const auto [low, high] = habits.runs.empty()
                                 ? std::ranges::minmax_result<Repeat>()
                                 : std::ranges::minmax(habits.runs, {}, &Repeat::value);
    // Most machines stop at 0, and training may not have seen them stay there.
    const bool reaches_zero = low.value <= 0 && high.value >= 0;
    for (const double value : {reaches_zero ? 0 : low.value, high.value}) {
      const bool rests_there =
          value == 0 || std::ranges::any_of(habits.runs, [&](const Repeat& run) {
            return run.value == value && run.length >= kRestingRepeats;
          });
      rests.push_back(rests_there ? model.scaler.apply(signal, value)
                                  : std::numeric_limits<float>::max());
      if (rests_there)
        std::erase_if(habits.runs, [&](const Repeat& run) { return run.value == value; });
    }
    std::vector<float> lengths(habits.runs.size());
    std::ranges::transform(habits.runs, lengths.begin(), &Repeat::length);
    most_repeats.push_back(is_setting ? 0 : longest_allowed(std::move(lengths), kSpareRepeats));
  }
  return {};
}

void SensorMember::serialize(ModelEntries& entries, const Model& model) {
  entries.tensor("sensor.most_repeats", most_repeats, {model.signals.size()});
  entries.tensor("sensor.rests", rests, {model.signals.size(), 2});
  entries.tensor("sensor.most_silence", most_silence, {model.signals.size()});
}

std::unique_ptr<MemberStream> SensorMember::stream(const Model& model,
                                                   const StreamOptions& /*options*/) const {
  return std::make_unique<SensorHealthStream>(*this, model);
}

}  // namespace mscred
