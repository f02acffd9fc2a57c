#include <algorithm>
#include <optional>

#include "core/refuse.h"
#include "core/text.h"
#include "data/sheets/sheet.h"
#include "data/table/column_roles.h"

namespace mscred {
namespace {

// Fewer could be a signal that happens to rise.
constexpr size_t kTellingRises = 20;
// For each row that a counter skips or starts again at, and for each fall of a total.
constexpr size_t kRisesPerBreak = 20;

// With more, training sees its whole range, as for a tank that fills and empties.
constexpr size_t kMostResets = 2;
constexpr size_t kRisesPerSlip = 100;

// Of one that is named as Prometheus names its counters.
constexpr size_t kRisesPerRestart = 5;

/// Such a counter starts again with its program, however often, and may never have counted yet.
bool is_named_total(const Readings& readings, const Channel& signal) {
  const std::string_view metric = std::string_view(signal.name).substr(0, signal.name.find('{'));
  const bool must_rise = metric.ends_with("_count");  // also a name for levels
  if (!must_rise && !metric.ends_with("_total") && !metric.ends_with("_sum") &&
      !metric.ends_with("_bucket"))
    return false;
  std::optional<double> last;
  size_t rises = 0;
  size_t restarts = 0;
  const bool never_sinks = readings.all_of(signal, [&](std::int64_t /*time*/, double value) {
    const double before = std::exchange(last, value).value_or(value);
    rises += value > before ? 1 : 0;
    restarts += value < before ? 1 : 0;
    return value >= before || (value >= 0 && 2 * value < before);
  });
  return never_sinks && restarts <= kMostResets + rises / kRisesPerRestart &&
         (!must_rise || rises >= kTellingRises);
}

bool is_counter(const Readings& readings, const Channel& signal) {
  const bool named = names_id(signal.name);
  const size_t most_breaks = signal.cells() / kRisesPerBreak;
  std::optional<double> last;
  size_t ones = 0;
  size_t breaks = 0;
  double direction = 0;  // An export with the newest row first numbers its rows backwards.
  const bool whole = readings.all_of(signal, [&](std::int64_t /*time*/, double value) {
    if (last && direction == 0 && std::abs(value - *last) == 1) direction = value - *last;
    if (last) ++(direction != 0 && value - *last == direction ? ones : breaks);
    last = value;
    return value == std::floor(value) && (named || breaks <= most_breaks);
  });
  return whole && (named || (ones >= kTellingRises && ones >= kRisesPerBreak * breaks));
}

}  // namespace

void drop_counters(Readings& readings) {
  std::vector<std::string> names;
  for (const Channel& signal : readings.signals) {
    if (is_counter(readings, signal) && !is_named_total(readings, signal))
      names.push_back(signal.name);
  }
  if (names.empty() || names.size() == readings.signals.size()) return;
  std::erase_if(readings.signals,
                [&](const Channel& signal) { return is_listed(names, signal.name); });
  for (const std::string& name : names) readings.skipped.push_back({name, "record counter or id"});
  add_note(readings.notes,
           "{}: skipped {} with a record counter or an id: {}. `only` takes any column.",
           readings.source, counted(names.size(), "column"), name_list(names));
}

bool is_running_total(const Readings& readings, const Channel& signal) {
  if (is_named_total(readings, signal)) return true;
  const size_t most_falls = kMostResets + signal.cells() / kRisesPerSlip;
  std::optional<double> last;
  std::optional<double> fell_from;
  double start = 0;
  size_t rises = 0;
  size_t falls = 0;
  size_t resets = 0;
  readings.all_of(signal, [&](std::int64_t /*time*/, double value) {
    const double before = last.value_or(value);
    if (!last) start = value;
    last = value;
    // A reset takes back most of what was counted, and for longer than a glitch does.
    if (fell_from && *fell_from - value > (*fell_from - start) / 2) {
      ++resets;
      start = before;
    }
    fell_from = value < before ? std::optional(before) : std::nullopt;
    rises += value > before ? 1 : 0;
    falls += value < before ? 1 : 0;
    return falls <= most_falls;
  });
  return resets <= kMostResets && falls <= kMostResets + rises / kRisesPerSlip &&
         rises >= std::max(kTellingRises, kRisesPerBreak * falls);
}

}  // namespace mscred
