#include "sensors/transforms.h"

#include <array>
#include <numbers>

#include "core/moments.h"
#include "core/text.h"
#include "data/middle_range.h"
#include "data/refuse.h"
#include "data/table/cell.h"

namespace mscred {
namespace {

constexpr double kDegrees = 360;
constexpr double kRadians = 2 * std::numbers::pi;
// Of a turn: how far rounding may take a reading past its ends.
constexpr double kTurnSlack = 0.005;
// A jump this large, in turns, is a wrap. A signal that only swings widely has more of half that.
constexpr double kWrapJump = 0.85;
constexpr size_t kFewestWraps = 2;
constexpr size_t kSectors = 36;

// A trend is steady if its slope between any two neighbouring parts is within this factor.
constexpr size_t kTrendParts = 14;
constexpr double kSteadyFactor = 3;
// A level follows its signal over this many rows, but at no more than this times the trend's slope.
constexpr double kTrendRows = 8;
constexpr double kFastestTrend = 1.3;
// A reading has leapt if it is this many times as far from its level as 99% of training's were.
constexpr double kLeapMargin = 2;
// Without dates, so many readings in a row must agree on where the trend now stands.
constexpr size_t kAnchoringRows = 3;

/// The turn of this period that holds all values: from 0, or around it.
std::optional<Angle> turn_of(std::span<const double> values, size_t signal, double period) {
  const auto [low, high] = std::ranges::minmax(values);
  for (const double first : {0.0, -period / 2}) {
    if (low >= first - kTurnSlack * period && high <= first + (1 + kTurnSlack) * period)
      return Angle{signal, period, first};
  }
  return {};
}

bool wraps(std::span<const double> values, double period) {
  std::array<size_t, 2> directions{};
  size_t swings = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    const double jump = (values[i] - values[i - 1]) / period;
    if (std::abs(jump) > kWrapJump) ++directions.at(jump > 0 ? 1 : 0);
    if (std::abs(std::abs(jump) - 0.5) < 1 - kWrapJump) ++swings;
  }
  const size_t all = directions[0] + directions[1];
  // A switch between two values only ever jumps.
  const auto inner = std::ranges::count_if(values, [&](double value) {
    return std::abs(std::remainder(2 * value, period)) > (1 - kWrapJump) * period;
  });
  // A tank that fills and is emptied at once only ever jumps one way.
  return std::ranges::min(directions) >= kFewestWraps && all > swings &&
         10 * inner > std::ssize(values);
}

/// The middle of the sector that is farthest from where the values are.
double emptiest_direction(std::span<const double> values, const Angle& angle) {
  std::array<double, kSectors> counts{};
  for (const double value : values) {
    const double turns = (value - angle.first) / angle.period;
    ++counts.at(static_cast<size_t>((turns - std::floor(turns)) * kSectors) % kSectors);
  }
  std::array<double, kSectors> crowding{};
  for (size_t sector = 0; sector < kSectors; ++sector) {
    for (size_t apart = 0; apart < kSectors; ++apart) {
      crowding.at(sector) += counts.at((sector + apart) % kSectors) *
                             std::exp(-static_cast<double>(std::min(apart, kSectors - apart)));
    }
  }
  const auto emptiest = static_cast<double>(std::ranges::min_element(crowding) - crowding.begin());
  return angle.first + (emptiest + 0.5) / kSectors * angle.period;
}

std::optional<Angle> angle_of(const Series& series, size_t signal, bool named) {
  std::vector<double> values = series.present_values(signal);
  std::erase_if(values, is_error_code);
  if (values.empty()) return {};
  const std::string unit = signal < series.units.size() ? series.units[signal] : "";
  const bool in_radians = is_one_of(unit, "|rad|radian|radians|");
  const bool in_degrees = is_one_of(unit, "|°|deg|degree|degrees|");
  for (const double period : {kRadians, kDegrees}) {
    std::optional<Angle> angle = turn_of(values, signal, period);
    if (!angle || (period == kRadians ? in_degrees : in_radians)) continue;
    if (!named && !in_radians && !in_degrees && !wraps(values, period)) continue;
    angle->cut = emptiest_direction(values, *angle);
    return angle;
  }
  if (!named) return {};
  refuse("`angles` names {}, whose values lie within no one turn in degrees or radians.",
         quote(series.names[signal]));
}

std::optional<Trend> trend_of(const Series& series, size_t signal) {
  std::vector<double> values;
  std::vector<std::int64_t> times;
  for (size_t row = 0; row < series.rows(); ++row) {
    const double value = series.at(row, signal);
    if (series.state(row) != RowState::running || std::isnan(value)) continue;
    values.push_back(value);
    times.push_back(series.times.tick(row));
  }
  const size_t length = values.size() / kTrendParts;
  if (static_cast<double>(length) < kTrendRows) return {};
  const auto steps = [&](std::int64_t from, std::int64_t to) {
    return ticks_between(from, to) / static_cast<double>(series.alignment.step);
  };
  std::vector<double> slopes;
  Trend trend{signal};
  for (size_t part = 0; part < kTrendParts; ++part) {
    const auto own = std::span(values).subspan(part * length, length);
    const double level = quantile(std::vector(own.begin(), own.end()), 0.5);
    const std::int64_t time = times[part * length + length / 2];
    if (part > 0) slopes.push_back((level - trend.last_level) / steps(trend.last_time, time));
    trend = {signal, 0, level, time};
  }
  trend.per_step = quantile(slopes, 0.5);
  const auto is_steady = [&](double slope) {
    return slope / trend.per_step > 1 / kSteadyFactor && slope / trend.per_step < kSteadyFactor;
  };
  if (trend.per_step == 0 || !std::ranges::all_of(slopes, is_steady)) return {};
  trend.last_level += trend.per_step * steps(trend.last_time, times.back());
  trend.last_time = times.back();
  std::vector<double> distances;
  TrendLevel level{values[0], times[0]};
  for (size_t i = 1; i < values.size(); ++i) {
    level.follow(trend, values[i], steps(times[i - 1], times[i]));
    distances.push_back(std::abs(values[i] - level.value));
  }
  trend.leap =
      kLeapMargin * quantile(std::move(distances), 0.99) + kTrendRows * std::abs(trend.per_step);
  return trend;
}

}  // namespace

void TrendLevel::follow(const Trend& trend, double reading, double steps) {
  const double usual = trend.per_step * steps;
  const double gain = std::min(1.0, std::abs(steps) / kTrendRows);
  // After a leap the trend goes on where it was, and the reading stays as far from it.
  const bool has_leapt = std::abs(reading - value - usual) > trend.leap + std::abs(usual);
  value += has_leapt ? usual
                     : std::clamp(std::lerp(usual, reading - value, gain),
                                  std::min(0.0, kFastestTrend * usual),
                                  std::max(0.0, kFastestTrend * usual));
}

Transforms Transforms::fit(const Series& series, std::span<const size_t> named) {
  Transforms transforms;
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    if (const auto angle = angle_of(series, signal, std::ranges::count(named, signal) > 0)) {
      transforms.angles.push_back(*angle);
    } else if (const auto trend = trend_of(series, signal)) {
      transforms.trends.push_back(*trend);
    }
  }
  return transforms;
}

Series Transforms::apply(const Series& series) const {
  Series result = series;
  TransformTrack track(*this, series.alignment);
  std::vector<double> taken(series.signals());
  for (size_t row = 0; row < series.rows(); ++row) {
    track.apply(std::span(result.values).subspan(row * taken.size(), taken.size()),
                series.times.tick(row), series.times.kind, taken);
  }
  return result;
}

TransformTrack::TransformTrack(const Transforms& transforms, const Alignment& alignment)
    : transforms_(transforms), step_(alignment.step) {
  for (const Trend& trend : transforms.trends) levels_.push_back({trend.last_level});
}

void TransformTrack::apply(std::span<double> row, std::int64_t time, TimeKind kind,
                           std::span<double> taken) {
  for (const Angle& angle : transforms_.angles) {
    double& value = row[angle.signal];
    // What lies beyond the turn is no direction, and must stay as odd as it is.
    if (!(std::abs(value - angle.first - angle.period / 2) <= (0.5 + kTurnSlack) * angle.period))
      continue;
    taken[angle.signal] = std::floor((value - angle.cut) / angle.period) * angle.period;
    value -= taken[angle.signal];
  }
  for (size_t i = 0; i < levels_.size(); ++i) {
    const Trend& trend = transforms_.trends[i];
    TrendLevel& level = levels_[i];
    double& value = row[trend.signal];
    if (!std::isnan(value)) {
      // Without dates, nothing says how long ago training was.
      if (has_dates(kind) || level.agreeing_rows == kAnchoringRows) {
        level.follow(
            trend, value,
            ticks_between(level.time.value_or(trend.last_time), time) / static_cast<double>(step_));
      } else {
        const bool agrees = std::abs(value - std::exchange(level.value, value)) <= trend.leap;
        level.agreeing_rows = agrees ? level.agreeing_rows + 1 : 0;
      }
      level.time = time;
    }
    taken[trend.signal] = level.value - trend.last_level;
    value -= taken[trend.signal];
  }
}

void TransformTrack::serialize(StateArchive& archive) {
  for (TrendLevel& level : levels_) {
    archive.keep("trend.level", level.value);
    archive.keep("trend.time", level.time);
    archive.keep("trend.agreeing_rows", level.agreeing_rows);
  }
}

}  // namespace mscred
