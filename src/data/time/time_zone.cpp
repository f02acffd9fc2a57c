#include "data/time/time_zone.h"

#include <algorithm>
#include <chrono>

#include "core/text.h"
#include "data/refuse.h"
#include "data/time/built_in_zones.h"
#include "data/time/time_text.h"
#include "data/time/timeline.h"

namespace mscred {
namespace {

using Lookup = cctz::time_zone::civil_lookup;

std::int64_t whole_seconds(std::int64_t ticks) {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::nanoseconds(ticks)).count();
}

/// `local`, whose whole second is `moment`.
std::int64_t moved_to(cctz::time_point<cctz::seconds> moment, std::int64_t local) {
  return local + (moment.time_since_epoch().count() - whole_seconds(local)) * kTicksPerUnit;
}

/// For each time of an hour that came twice, whether it is of the second pass. Either the times go
/// back once, or the export is sorted, and then has each time twice as often as `usual_repeats`.
std::vector<bool> second_pass(std::span<const std::int64_t> hour, size_t usual_repeats) {
  const auto turn = std::ranges::is_sorted_until(hour);
  std::vector<bool> second;
  for (auto run = hour.begin(); run != hour.end();) {
    const auto end = std::find_if(run, hour.end(), [&](auto tick) { return tick != *run; });
    const auto length = static_cast<size_t>(end - run);
    const bool doubled = turn == hour.end() && length >= 2 * usual_repeats;
    for (size_t i = 0; i < length; ++i) second.push_back(doubled ? 2 * i >= length : run >= turn);
    run = end;
  }
  return second;
}

/// How often a time is written, rounded.
size_t usual_repeats(std::span<const std::int64_t> ticks) {
  size_t different = 1;
  for (size_t row = 1; row < ticks.size(); ++row) different += ticks[row] != ticks[row - 1] ? 1 : 0;
  return ticks.size() < 20 ? 1 : (ticks.size() + different / 2) / different;
}

}  // namespace

TimeZone::TimeZone(const std::string& name) {
  if (name.starts_with('+') || name.starts_with('-')) {
    const auto midnight = parse_time("1970-01-01 00:00" + name, DateOrder::year_first);
    if (midnight && midnight->zoned) {
      zone_ = cctz::fixed_time_zone(cctz::seconds(-whole_seconds(midnight->ticks)));
      return;
    }
  }
  // cctz would also open any path, and a model file brings this name along.
  const bool plain = !name.starts_with('/') && name.find_first_of(".:") == std::string::npos &&
                     !name.empty() && name != "localtime";
  use_built_in_zones();
  if (plain && cctz::load_time_zone(name, &zone_)) return;
  refuse("`timezone` {} is unknown. Give a name such as Europe/Brussels or UTC, or +01:00.",
         quote(name));
}

Lookup TimeZone::look_up(std::int64_t local) const {
  return zone_.lookup(cctz::civil_second(1970, 1, 1) + whole_seconds(local));
}

std::int64_t TimeZone::to_utc(std::int64_t local) const {
  const Lookup found = look_up(local);
  return moved_to(found.kind == Lookup::SKIPPED ? found.trans : found.pre, local);
}

std::optional<size_t> TimeZone::convert(std::span<std::int64_t> ticks,
                                        std::optional<std::int64_t> due) const {
  const size_t repeats = usual_repeats(ticks);
  for (size_t row = 0; row < ticks.size();) {
    const Lookup found = look_up(ticks[row]);
    // A meter stamps an interval with its end, which may be the very moment of the change.
    if (found.kind == Lookup::SKIPPED && found.pre != found.trans) return row;
    if (found.kind != Lookup::REPEATED) {
      ticks[row] = moved_to(found.pre, ticks[row]);
      ++row;
      continue;
    }
    const auto rest = ticks.subspan(row);
    const auto end = std::ranges::find_if(rest, [&](std::int64_t tick) {
      const Lookup other = look_up(tick);
      return other.kind != Lookup::REPEATED || other.trans != found.trans;
    });
    const std::span hour(rest.begin(), end);
    const auto distance = [&](auto moment) {
      return std::abs(ticks_between(due.value_or(0), moved_to(moment, ticks[0])));
    };
    // Times that start within the hour, and rise until after it, have passed it once only.
    const bool all_second =
        row == 0 && (due && distance(found.post) <= kTicksPerHour
                         ? distance(found.post) < distance(found.pre)
                         : end != rest.end() && std::ranges::is_sorted(hour) &&
                               std::ranges::count(second_pass(hour, repeats), true) == 0);
    for (const bool second : second_pass(hour, repeats)) {
      const Lookup both = look_up(ticks[row]);
      ticks[row] = moved_to(second || all_second ? both.post : both.pre, ticks[row]);
      ++row;
    }
  }
  return std::nullopt;
}

}  // namespace mscred
