#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "data/refuse.h"
#include "data/sheets/sheet.h"

namespace mscred {
namespace {

/// What is odd about the order of a sheet's rows.
struct Disorder {
  bool newest_first = false;
  Tally repeats;
  Tally steps_back;
  Tally lost_hours;
};

size_t line_of(const Track& track, size_t index) {
  return track.lines[track.order.empty() ? index : track.order[index]];
}

void number_rows(Track& track) {
  if (!track.order.empty()) return;
  track.order.resize(track.ticks.size());
  std::iota(track.order.begin(), track.order.end(), 0);
}

bool reverse_if_newest_first(Track& track) {
  std::ptrdiff_t balance = 0;
  for (size_t row = 1; row < track.ticks.size(); ++row) {
    if (track.ticks[row] != track.ticks[row - 1]) {
      balance += track.ticks[row] > track.ticks[row - 1] ? 1 : -1;
    }
  }
  if (balance >= 0) return false;
  number_rows(track);
  std::ranges::reverse(track.order);
  std::ranges::reverse(track.ticks);
  return true;
}

void sort_rows(Track& track) {
  number_rows(track);
  std::vector<std::tuple<std::int64_t, size_t, std::uint32_t>> rows(track.ticks.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = {track.ticks[i], i, track.order[i]};
  std::ranges::sort(rows);
  for (size_t i = 0; i < rows.size(); ++i)
    std::tie(track.ticks[i], std::ignore, track.order[i]) = rows[i];
}

std::string step_text(const Track& track, size_t index, TimeKind kind) {
  const std::int64_t before = track.ticks[index - 1];
  const std::int64_t now = track.ticks[index];
  if (before == now)
    return fmt::format("line {} repeats {}", line_of(track, index), time_text(now, kind));
  return fmt::format("line {} goes back from {} to {}", line_of(track, index),
                     time_text(before, kind), time_text(now, kind));
}

/// A clock that is set back loses an hour at most, or a small part of what the file spans.
std::optional<size_t> first_leap_back(std::span<const std::int64_t> ticks, TimeKind kind) {
  constexpr auto kHour = static_cast<double>(kTicksPerHour);
  const double usual = median_step(ticks);
  const auto [first, last] = std::ranges::minmax(ticks);
  const double hour = kind == TimeKind::number ? 0 : kHour;
  const double slip = std::min(std::max(hour, 10 * usual), ticks_between(first, last) / 3);
  for (size_t row = 1; row < ticks.size(); ++row) {
    const double back = ticks_between(ticks[row], ticks[row - 1]);
    const bool clock_change =
        kind == TimeKind::local && std::abs(usual + back - kHour) < kHour / 20;
    if (back > slip && !clock_change) return row;
  }
  return std::nullopt;
}

/// Whether sorting would blend two runs or two machines into one: many rows share their time, or
/// long stretches that are in order would be dealt into each other.
bool would_blend(std::span<const std::int64_t> ticks) {
  std::vector<std::int64_t> sorted(ticks.begin(), ticks.end());
  std::ranges::sort(sorted);
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  size_t steps_back = 0;
  size_t parted = 0;
  for (size_t row = 1; row < ticks.size(); ++row) {
    const auto next = std::ranges::upper_bound(sorted, ticks[row - 1]);
    steps_back += ticks[row] < ticks[row - 1] ? 1 : 0;
    parted += next != sorted.end() && *next < ticks[row] ? 1 : 0;
  }
  return 5 * sorted.size() <= 4 * ticks.size() ||
         (4 * parted > ticks.size() && parted > 20 * steps_back);
}

void refuse_restart(const Track& track, const Sheet& sheet) {
  const auto leap = first_leap_back(track.ticks, sheet.kind());
  // In a feed, one wrong time must not cost the other rows.
  const bool may_be_runs = sheet.kind() == TimeKind::number && !sheet.table.from_feed;
  if (!leap || (!may_be_runs && !would_blend(track.ticks))) return;
  refuse(
      "{}: the time starts again: {}. If a column tells the series apart, name it in `long`. To "
      "take the rows as they stand, add `ignore` {}.",
      sheet.table.file, step_text(track, *leap, sheet.kind()), quote(sheet.table.time_name));
}

/// Most zones put their clocks forward from 01:00 or 02:00 on a Sunday.
bool skips_spring_hour(std::span<const std::int64_t> ticks, size_t row) {
  constexpr std::int64_t kFirstSunday = 3 * kTicksPerDay;
  if (row < 2 || ticks_between(ticks[row - 1], ticks[row]) <= kTicksPerHour) return false;
  const double lost =
      ticks_between(ticks[row - 1], ticks[row]) - ticks_between(ticks[row - 2], ticks[row - 1]);
  const std::int64_t since_sunday = (ticks[row] - kFirstSunday) % (7 * kTicksPerDay);
  return lost == kTicksPerHour && since_sunday >= 2 * kTicksPerHour &&
         since_sunday <= 4 * kTicksPerHour;
}

void tally_steps(const Track& track, TimeKind kind, Disorder& disorder) {
  for (size_t row = 1; row < track.ticks.size(); ++row) {
    if (kind == TimeKind::local && skips_spring_hour(track.ticks, row)) {
      disorder.lost_hours.add(time_text(track.ticks[row], kind), line_of(track, row));
    }
    if (track.ticks[row] > track.ticks[row - 1]) continue;
    Tally& tally =
        track.ticks[row] == track.ticks[row - 1] ? disorder.repeats : disorder.steps_back;
    tally.add(tally.count == 0 ? step_text(track, row, kind) : "", 0);
  }
}

void note_disorder(const Disorder& disorder, Sheet& sheet) {
  std::vector<std::string>& notes = sheet.table.notes;
  const auto hint = [&](bool likely) {
    return likely && sheet.kind() == TimeKind::local
               ? " If the clocks were changed, name the zone with `timezone`."
               : "";
  };
  if (disorder.newest_first) {
    notes.emplace_back("the newest row comes first, so the rows were reversed.");
  }
  if (disorder.lost_hours.count > 0)
    add_note(notes, "an hour is missing before {}.{}", disorder.lost_hours.first(), hint(true));
  if (const Tally& back = disorder.steps_back; back.count > 0) {
    add_note(
        notes,
        "the time goes back in {}: {}. The rows were sorted, and those of one step averaged.{}",
        counted(back.count, "row"), back.text, hint(true));
  }
  if (const Tally& repeats = disorder.repeats; repeats.count > 0) {
    add_note(notes, "the time repeats in {}: {}. Such readings are averaged.{}",
             counted(repeats.count, "row"), repeats.text, hint(2 * repeats.count <= sheet.rows));
  }
}

}  // namespace

void order_rows(Sheet& sheet, const std::optional<TimeZone>& zone,
                std::optional<std::int64_t> due) {
  const bool converts = zone && sheet.kind() == TimeKind::local;
  if (converts) sheet.table.times.kind = TimeKind::utc;
  Disorder disorder;
  for (Track& track : sheet.tracks) {
    disorder.newest_first = reverse_if_newest_first(track) || disorder.newest_first;
    if (const auto skipped = converts ? zone->convert(track.ticks, due) : std::nullopt) {
      refuse(
          "{}, line {}: the clocks of that `timezone` skipped {}. If the logger's clock is never "
          "changed, give its offset instead, such as +01:00.",
          sheet.table.file, line_of(track, *skipped),
          time_text(track.ticks[*skipped], TimeKind::local));
    }
    tally_steps(track, sheet.kind(), disorder);
    if (std::ranges::is_sorted(track.ticks)) continue;
    refuse_restart(track, sheet);
    sort_rows(track);
    sheet.was_in_order = false;
  }
  note_disorder(disorder, sheet);
}

}  // namespace mscred
