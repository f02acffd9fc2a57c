#pragma once

#include <numbers>

#include "support/plant.h"

namespace mscred::testing {

/// A pumping station, with a row every 20 minutes from a Monday on. It is busy by day, and flushes
/// a filter from 03:00 to 05:00. The humidity has nothing to do with the rest.
struct Station {
  static constexpr size_t kHour = 3;
  static constexpr size_t kDay = 24 * kHour;
  static constexpr size_t kHistoryDays = 21;
  static constexpr size_t kFlow = 0, kCurrent = 1, kPressure = 2, kFlush = 3, kHumidity = 4;

  /// `hours_early` is how far people's clocks are ahead of the rows' times.
  static Series days(size_t first, size_t count, size_t hours_early = 0) {
    constexpr std::int64_t kMonday = 4 * kTicksPerDay;
    Series series{.source = "station.csv",
                  .names = {"flow", "current", "pressure", "flush", "humidity"},
                  .times = {.kind = TimeKind::utc}};
    series.alignment.kind = TimeKind::utc;
    series.alignment.step = kTicksPerDay / kDay;
    Random random(first);
    double demand = 0;
    for (size_t row = first * kDay; row < (first + count) * kDay; ++row) {
      const double hour = static_cast<double>((row + hours_early * kHour) % kDay) / kHour;
      demand = 0.8 * demand + 0.03 * random.normal();
      const double load = 0.6 - 0.3 * std::cos(hour / 12 * std::numbers::pi) + demand;
      for (const double value :
           {80 * load + 0.6 * random.normal(), 5 + 20 * load + 0.2 * random.normal(),
            7 - 3 * load + 0.03 * random.normal(),
            (hour >= 3 && hour < 5 ? 40 : 2) + 0.5 * random.normal(), 55 + 2 * random.normal()})
        series.values.push_back(value);
      series.times.ticks.push_back(kMonday +
                                   static_cast<std::int64_t>(row) * series.alignment.step);
    }
    return series;
  }

  static Series history() { return days(0, kHistoryDays); }
  static Series later(size_t count = 14) { return days(kHistoryDays, count); }
};

/// The default, but for MSCRED, which only explains.
inline Settings judging() {
  return Settings("linear,context,calendar,shape,sensor");
}

inline void add(Series& series, size_t signal, double amount, size_t first, size_t end) {
  for (size_t row = first; row < end; ++row) cell(series, row, signal) += amount;
}

inline void set(Series& series, size_t signal, double value, size_t first, size_t end) {
  for (size_t row = first; row < end; ++row) cell(series, row, signal) = value;
}

/// A detection with what else each row was given.
struct Judged : Detection {
  std::vector<bool> alarms;
  std::vector<std::vector<double>> expected;

  Judged(const Model& model, const Series& series) {
    static_cast<Detection&>(*this) =
        detect(model, series, make_cpu_backend(1), 0, [&](const RowScore& score) {
          alarms.push_back(score.alarm);
          expected.emplace_back(score.expected.begin(), score.expected.end());
        });
  }

  double share_in_alarm(size_t first, size_t end) const {
    const auto count = std::count(alarms.begin() + static_cast<std::ptrdiff_t>(first),
                                  alarms.begin() + static_cast<std::ptrdiff_t>(end), true);
    return static_cast<double>(count) / static_cast<double>(end - first);
  }
};

}  // namespace mscred::testing
