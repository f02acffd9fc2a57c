#include "data/time/time_flags.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/time/time_text.h"
#include "data/time/time_zone.h"

namespace mscred {
namespace {

struct LengthUnit {
  std::string_view names;
  long double ticks = 0;
};

constexpr std::array<LengthUnit, 10> kLengthUnits{{{"|ns|", 1},
                                                   {"|us|µs|", 1e3},
                                                   {"|ms|", 1e6},
                                                   {"||s|sec|secs|second|seconds|", 1e9},
                                                   {"|m|min|mins|minute|minutes|", 60e9},
                                                   {"|h|hr|hour|hours|", 3600e9},
                                                   {"|d|day|days|", 86'400e9},
                                                   {"|w|week|weeks|", 604'800e9},
                                                   {"|mo|month|months|", kTicksPerMonth},
                                                   {"|y|year|years|", 12 * kTicksPerMonth}}};

std::optional<Instant> parse_instant(std::string_view flag, const std::string& text,
                                     const std::string& format) {
  if (date_parts_of(format) == DateParts::all) {
    if (const auto instant = parse_time(text, format)) return instant;
  }
  std::optional<Instant> found;
  for (const DateOrder order : kDateOrders) {
    const auto instant = parse_time(text, order);
    if (instant && found && instant->ticks != found->ticks) {
      refuse("{} {} may be read in two ways. Write it as 2021-01-31.", flag, quote(text));
    }
    if (instant) found = instant;
  }
  return found;
}

}  // namespace

std::int64_t parse_length(std::string_view flag, std::string_view text, TimeKind kind) {
  long double count = -1;
  std::string unit(std::from_chars(text.begin(), text.end(), count).ptr, text.end());
  std::erase(unit, ' ');
  const auto* const found = std::ranges::find_if(
      kLengthUnits, [&](const LengthUnit& one) { return is_one_of(unit, one.names); });
  const auto ticks = found == kLengthUnits.end() ? std::nullopt : to_ticks(count * found->ticks);
  if (!ticks || count < 0) {
    refuse("{} takes a length of time such as 500ms, 10s, 5min, 2h or 1d, not {}.", flag,
           quote(text));
  }
  if (kind == TimeKind::row_number && (!unit.empty() || *ticks % kTicksPerUnit != 0)) {
    refuse("The input has no time column, so {} takes a whole number of rows, not {}.", flag,
           quote(text));
  }
  return *ticks;
}

std::int64_t parse_bound(Bound bound, const ReadOptions& options, TimeKind kind) {
  const std::string_view flag = bound == Bound::from ? "`from`" : "`to`";
  const std::string& text = bound == Bound::from ? options.from : options.to;
  if (!has_dates(kind)) {
    const Cell number = parse_cell(text);
    if (const auto ticks = to_ticks(static_cast<long double>(number.value) * kTicksPerUnit))
      return *ticks;
    refuse("The input has {}, so {} takes a {}number, not {}.", describe(kind), flag,
           kind == TimeKind::row_number ? "row " : "", quote(text));
  }
  const auto instant = parse_instant(flag, text, options.time_format);
  if (!instant) refuse("{} takes a time such as 2021-01-31T13:05, not {}.", flag, quote(text));
  if (instant->zoned && kind == TimeKind::local) {
    refuse("{} has a zone, but the input's times have none. Drop it, or add `timezone`.", flag);
  }
  const std::int64_t ticks =
      instant->ticks + (bound == Bound::to && is_date_alone(text) ? kTicksPerDay - 1 : 0);
  return instant->zoned || options.zone().empty() ? ticks : TimeZone(options.zone()).to_utc(ticks);
}

}  // namespace mscred
