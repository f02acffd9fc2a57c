#include <algorithm>
#include <limits>

#include "core/text.h"
#include "data/align/align.h"
#include "data/align/sampling_interval.h"
#include "data/refuse.h"
#include "data/sheets/sheet.h"
#include "data/time/time_flags.h"

namespace mscred {
namespace {

constexpr size_t kDefaultGraceRows = 10;
constexpr double kMostRowsPerReading = 100;
constexpr double kHarmlessRows = 10'000;
constexpr double kSameStepTolerance = 0.2;
// Fewer steps than this do not show how a signal is logged.
constexpr double kStepsThatShowLogging = 50;
// A signal's usual range leaves out this share of its readings at each end, and then gains this
// share of its width there.
constexpr double kUnusualShare = 0.01;
constexpr double kUsualMargin = 0.25;

void refuse_too_fine(const Readings& readings, std::int64_t step, std::int64_t usual, bool learnt) {
  const double rows = ticks_between(readings.first(), readings.last()) / static_cast<double>(step);
  if (rows < kHarmlessRows ||
      static_cast<double>(usual) / kMostRowsPerReading <= static_cast<double>(step))
    return;
  refuse("{} has a row every {}, so {} of {} would make a grid of {}, nearly all empty. {}",
         readings.source, length_text(usual, readings.kind), learnt ? "the model's step" : "a step",
         length_text(step, readings.kind),
         counted(static_cast<size_t>(std::min(rows, 1e19)) + 1, "row"),
         learnt ? "Export finer data, or train on such rows." : "Choose a longer `step`.");
}

void note_other_step(Readings& readings, std::int64_t step, std::int64_t usual,
                     const Alignment& learnt) {
  const auto ratio = [&](std::int64_t length) {
    return static_cast<double>(length) / static_cast<double>(learnt.step);
  };
  const std::int64_t spacing = learnt.on_change.empty() ? std::max(step, usual) : step;
  if (std::abs(ratio(spacing) - 1) > kSameStepTolerance) {
    add_note(readings.notes,
             "{} has a row every {}, but the model learnt from one every {}, so its alarms "
             "may be wrong.",
             readings.source, length_text(spacing, readings.kind),
             length_text(learnt.step, readings.kind));
  }
}

void note_other_times(Readings& readings, const Alignment& learnt) {
  if (readings.kind == TimeKind::row_number) {
    add_note(readings.notes,
             "{} has no times, so its rows are taken to come every {}, as the model's did.",
             readings.source, length_text(learnt.step, learnt.kind));
  } else if (learnt.kind == TimeKind::row_number) {
    add_note(
        readings.notes,
        "{} is aligned by its times, but the model learnt from rows without any. To take these "
        "rows as they stand too, name the time's column in `ignore`.",
        readings.source);
  } else {
    add_note(readings.notes,
             "{} has {}, but the model learnt from {}, so their steps cannot be compared.",
             readings.source, describe(readings.kind), describe(learnt.kind));
  }
}

std::optional<UsualRange> usual_range(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  const auto left_out = static_cast<size_t>(kUnusualShare * static_cast<double>(values.size()));
  const double low = values[left_out];
  const double high = values[values.size() - 1 - left_out];
  const double margin = kUsualMargin * high - kUsualMargin * low;
  constexpr double kLargest = std::numeric_limits<double>::max();
  return UsualRange{std::max(low - margin, -kLargest), std::min(high + margin, kLargest)};
}

void learn_changes(Readings& readings, std::span<const SamplingInterval> intervals,
                   Alignment& alignment) {
  if (ticks_between(readings.first(), readings.last()) <
      kStepsThatShowLogging * static_cast<double>(alignment.step))
    return;
  std::vector<std::string> names;
  for (size_t signal = 0; signal < intervals.size(); ++signal) {
    if (!intervals[signal].is_on_change(alignment.step) || is_listed(alignment.totals, signal))
      continue;
    const std::optional<UsualRange> usual = usual_range(readings.signals[signal].values());
    if (!usual) continue;
    alignment.on_change.resize(intervals.size());
    alignment.on_change[signal] = usual;
    // An alarm needs a few rows.
    alignment.holds[signal] = std::max(alignment.holds[signal], kPatienceRows);
    names.push_back(readings.signals[signal].name);
  }
  if (names.empty()) return;
  add_note(readings.notes,
           "{}: took {} as logged on change, so a value holds between readings: {}.",
           readings.source, counted(names.size(), "signal"), name_list(names));
}

void learn_signals(Readings& readings, std::span<const SamplingInterval> intervals,
                   std::span<const std::string> levels, Alignment& alignment) {
  for (const std::string& name : levels) {
    if (std::ranges::count(readings.signals, name, &Channel::name) == 0)
      refuse("`as_level` names {}, which is no signal.", quote(name));
  }
  std::vector<std::string> totals;
  for (size_t signal = 0; signal < intervals.size(); ++signal) {
    alignment.holds.push_back(intervals[signal].hold(alignment.step));
    if (is_listed(levels, readings.signals[signal].name)) continue;
    if (!is_running_total(readings, readings.signals[signal])) continue;
    alignment.totals.push_back(signal);
    totals.push_back(readings.signals[signal].name);
  }
  if (totals.empty()) return;
  add_note(readings.notes,
           "{}: took the rise per step of {}: {}. `as_level` takes one as it stands.",
           readings.source, counted(totals.size(), "running total"), name_list(totals));
}

}  // namespace

Alignment plan_alignment(Readings& readings, const ReadOptions& options) {
  const auto intervals =
      mapped(readings.signals, [&](const Channel& one) { return SamplingInterval(readings, one); });
  const TimeKind kind = readings.kind;
  const auto step_by = [&](std::int64_t (SamplingInterval::*measure)() const) {
    return kind == TimeKind::row_number ? kTicksPerUnit : usual_step(readings, intervals, measure);
  };
  const std::int64_t usual = step_by(&SamplingInterval::step);
  const Alignment* const stepped =
      options.learnt && steps_compare(options.learnt->kind, kind) ? &*options.learnt : nullptr;

  Alignment alignment = options.learnt.value_or(Alignment{.grace_rows = kDefaultGraceRows});
  alignment.kind = kind;
  if (!options.step.empty()) {
    alignment.step = parse_length("`step`", options.step, kind);
    if (alignment.step == 0) refuse("`step` must be above 0.");
  } else if (stepped == nullptr) {
    alignment.step = usual > 0 ? usual : kTicksPerUnit;
  }
  refuse_too_fine(readings, alignment.step, step_by(&SamplingInterval::commonest_step),
                  stepped != nullptr && options.step.empty());
  if (stepped != nullptr) note_other_step(readings, alignment.step, usual, *stepped);
  if (options.learnt && stepped == nullptr) note_other_times(readings, *options.learnt);
  if (!options.learnt) {
    learn_signals(readings, intervals, options.levels, alignment);
    learn_changes(readings, intervals, alignment);
  }

  alignment.off_when = options.conditions();
  alignment.timezone = options.zone();
  alignment.long_columns = readings.long_columns;
  if (!options.learnt) alignment.good_codes = readings.good_codes;
  if (!options.grace.empty()) {
    if (alignment.off_when.empty()) refuse("`grace` needs `off_when`.");
    const std::int64_t grace = parse_length("`grace`", options.grace, kind);
    alignment.grace_rows =
        static_cast<size_t>(grace / alignment.step) + (grace % alignment.step > 0 ? 1 : 0);
  }
  return alignment;
}

}  // namespace mscred
