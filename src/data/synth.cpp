#include "data/synth.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/random.h"
#include "mscred/error.h"

namespace mscred {
namespace {

using std::size_t;

constexpr size_t kIncidents = 5;
constexpr size_t kShiftedSignals = 3;
constexpr std::array<size_t, 3> kLengths{30, 60, 90};
// Normal rows before each incident: a detector has warmed up, and forgotten the one before.
constexpr size_t kQuietRows = 110;
// A slow fault gets the room of this many incidents, and grows to the waves' amplitude.
constexpr size_t kSlowFaultRooms = 3;
constexpr size_t kMostSynthRows = 50'000'000;
constexpr size_t kMaxValues = 500'000'000;

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::int64_t kStartOf2021 = 1'609'459'200 * kSecond;

size_t rooms_of(const SynthOptions& options) {
  return kIncidents + (options.slow_fault ? kSlowFaultRooms : 0);
}

void validate(const SynthOptions& options) {
  if (options.signals == 0) throw InputError("`signals` must be at least 1.");
  const size_t fewest = 2 * rooms_of(options) * (kQuietRows + kLengths.back());
  if (options.rows < fewest) {
    throw InputError(fmt::format("`rows` must be at least {}, to fit five incidents{}.", fewest,
                                 options.slow_fault ? " and a slow fault" : ""));
  }
  if (options.rows > std::min(kMostSynthRows, kMaxValues / options.signals)) {
    throw InputError(fmt::format("synth makes at most {} rows, and {} rows times signals.",
                                 fmt::group_digits(kMostSynthRows), fmt::group_digits(kMaxValues)));
  }
  if (std::isnan(options.noise) || options.noise < 0 || options.noise > 1e6) {
    throw InputError("`noise` must be between 0 and 1e6.");
  }
}

Series waves(const SynthOptions& options) {
  Series series{.source = "synthetic data", .times = {.kind = TimeKind::local}};
  series.values.resize(options.rows * options.signals);
  const size_t digits = std::max<size_t>(2, std::to_string(options.signals).size());
  for (size_t signal = 0; signal < options.signals; ++signal) {
    series.names.push_back(fmt::format("m{:0{}}", signal + 1, digits));
    Random random(options.seed, signal + 1);
    const bool sine = random.below(2) == 0;
    const double delay = random.uniform(50, 100);
    const double slowness = random.uniform(40, 50);
    for (size_t row = 0; row < options.rows; ++row) {
      const double angle = (static_cast<double>(row) - delay) / slowness;
      series.values[row * options.signals + signal] =
          (sine ? std::sin(angle) : std::cos(angle)) + options.noise * random.normal();
    }
  }
  for (size_t row = 0; row < options.rows; ++row) {
    series.times.ticks.push_back(kStartOf2021 + static_cast<std::int64_t>(row) * 60 * kSecond);
  }
  return series;
}

Incident add_incident(Series& series, size_t first_row, size_t room, Random& random) {
  const size_t length = kLengths[random.below(kLengths.size())];
  const size_t start = first_row + kQuietRows + random.below(room - kQuietRows - length + 1);
  std::vector<size_t> signals(series.signals());
  std::iota(signals.begin(), signals.end(), 0);
  random.shuffle(signals);
  signals.resize(std::min(kShiftedSignals, signals.size()));
  std::ranges::sort(signals);
  for (const size_t signal : signals) {
    const double direction = random.below(2) == 0 ? 1 : -1;
    const double shift = direction * random.uniform(1, 1.5);
    for (size_t row = start; row < start + length; ++row) {
      series.values[row * series.signals() + signal] += shift;
    }
  }
  return {start, start + length - 1, signals};
}

Incident add_slow_fault(Series& series, size_t start, size_t signal) {
  const auto length = static_cast<double>(series.rows() - start);
  for (size_t row = start; row < series.rows(); ++row)
    series.values[row * series.signals() + signal] += static_cast<double>(row + 1 - start) / length;
  return {start, series.rows() - 1, {signal}};
}

}  // namespace

Synthetic synthesize(const SynthOptions& options) {
  validate(options);
  Synthetic made{.series = waves(options)};
  Random random(options.seed);
  const size_t half = options.rows / 2;
  const size_t room = half / rooms_of(options);
  for (size_t i = 0; i < kIncidents; ++i) {
    made.incidents.push_back(add_incident(made.series, half + i * room, room, random));
  }
  if (options.slow_fault) {
    made.incidents.push_back(add_slow_fault(made.series, half + kIncidents * room + kQuietRows,
                                            random.below(options.signals)));
  }
  return made;
}

}  // namespace mscred
