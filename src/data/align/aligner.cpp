#include "data/align/aligner.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/moments.h"

namespace mscred {
namespace {

using std::size_t;

constexpr double kNoReading = std::numeric_limits<double>::quiet_NaN();
// Jitter and lost readings make no longer hold for a signal that is polled at every step.
constexpr size_t kLongestPolledHold = 2;

/// Without the rounding error, which grows with a total and would look like a change of pace.
double exact_rise(double from, double to) {
  constexpr double kSoundDigits = 13;
  const double digits = std::floor(std::log10(std::max(std::abs(from), std::abs(to))));
  const double parts = std::pow(10, std::clamp(kSoundDigits - digits, 0.0, 22.0));
  return std::round((to - from) * parts) / parts;
}

}  // namespace

size_t usual_silence(const Alignment& alignment) {
  return quantile(alignment.holds, 0.5);
}

Aligner::Aligner(const Alignment& alignment, Grid grid, Sink sink)
    : grid_(grid),
      sink_(std::move(sink)),
      holds_(alignment.holds),
      usual_silence_(usual_silence(alignment)),
      grace_rows_(alignment.grace_rows),
      means_(holds_.size(), kNoReading),
      weights_(means_.size()),
      latest_(means_.size()),
      totals_(means_.size()) {
  for (size_t signal = 0; signal < means_.size(); ++signal) {
    if (alignment.hold(signal) > 0) slow_.push_back(signal);
  }
  size_t on_change = 0;
  for (const std::optional<UsualRange>& usual : alignment.on_change) {
    changes_.push_back(usual ? std::optional(Held{*usual}) : std::nullopt);
    on_change += usual ? 1 : 0;
  }
  mostly_on_change_ = on_change > 0 && 2 * on_change + alignment.totals.size() >= means_.size();
  for (const size_t signal : alignment.totals) totals_[signal].counts = true;
  for (const std::string& text : alignment.off_when) switches_.push_back({Condition(text)});
}

std::int64_t Aligner::move_to(std::int64_t time) {
  if (!end_) {
    open_step(grid_.row_time(time));
  } else if (time > *end_) {
    // Rows that have come on the grid take it along where the calendar moves them.
    const WideTicks near = (on_grid_ ? grid_.row_time_near(time) : std::nullopt).value_or(*end_);
    const bool moves_grid = near > *end_;
    WideTicks next = grid_.time_after(*end_);
    close();
    if (moves_grid || time > next) {
      next = moves_grid ? near : grid_.row_time(time);
      pass_silence(next);
    }
    if (moves_grid) next = grid_.origin = time;
    open_step(next);
  }
  const WideTicks end = end_.value_or(time);
  on_grid_ = on_grid_ && time == end;
  return narrowed(end);
}

void Aligner::open_step(WideTicks end) {
  start_ = grid_.time_before(end);
  end_ = end;
  open_ = on_grid_ = true;
}

Silence Aligner::silence_of(WideTicks empty_steps) const {
  const auto all =
      static_cast<size_t>(std::min<WideTicks>(empty_steps, 2 * WideTicks{kLongestHoldRows}));
  if (all <= usual_silence_ + kPatienceRows) return {all, 0};
  size_t held = usual_silence_ > kLongestPolledHold ? usual_silence_ : 0;
  if (mostly_on_change_) {
    std::vector<size_t> rows(holds_.size());
    for (size_t signal = 0; signal < rows.size(); ++signal) rows[signal] = held_rows(signal);
    held = quantile(std::move(rows), 0.5);
  }
  if (all <= held + kPatienceRows) return {all, 0};
  return {held, std::min(all - held, kLongestOutageRows)};
}

void Aligner::pass_silence(WideTicks next_end) {
  WideTicks time = end_.value_or(next_end);
  const Silence silence = silence_of(grid_.row_of(next_end) - grid_.row_of(time) - 1);
  for (size_t row = 0; row < silence.bridged_rows; ++row) {
    open_step(time = grid_.time_after(time));
    close();
  }
  if (silence.outage_rows > 0) std::ranges::fill(means_, kNoReading);
  for (size_t row = 0; row < silence.outage_rows; ++row)
    sink_(narrowed(time = grid_.time_after(time)), means_, RowState::outage);
}

WideTicks Aligner::closed_until() const {
  return open_ ? start_ : end_.value_or(start_);
}

void Aligner::add(size_t input, std::int64_t time, double value) {
  if (std::isnan(value)) return;
  if (input >= means_.size()) {
    Switch& one = switches_[input - means_.size()];
    one.met = one.condition.holds(value);
    stopped_in_step_ = stopped_in_step_ || one.met;
  } else if (totals_[input].counts) {
    add_total(input, time, value);
  } else if (Held* const held = held_of(input)) {
    add_change(input, *held, {time, value});
  } else {
    add_level(input, value);
  }
}

void Aligner::add_earlier(size_t input, std::int64_t time, double value) {
  if (input >= means_.size()) return add(input, time, value);
  if (Held* const held = held_of(input)) {
    held->last = {time, value};
  } else if (!totals_[input].counts && holds_[input] > 0 && is_within(holds_[input], time)) {
    means_[input] = value;
  }
}

Aligner::Held* Aligner::held_of(size_t signal) {
  if (changes_.empty()) return nullptr;
  std::optional<Held>& held = changes_[signal];
  return held ? &*held : nullptr;
}

// A running mean keeps a repeated value exact, and does not overflow.
void Aligner::add_level(size_t signal, double value, double weight) {
  const double parts = (weights_[signal] += weight) / weight;
  latest_[signal] = value;
  double& mean = means_[signal];
  mean = parts == 1 ? value : mean + (value / parts - mean / parts);
}

void Aligner::add_change(size_t signal, Held& held, Reading reading) {
  if (held.last && reading.time < held.last->time) return;
  held.changes_within_steps = held.changes_within_steps || reading.time != end_;
  if (held.changes_within_steps) {
    add_held(signal, held, reading.time);
  } else {
    add_level(signal, reading.value);
  }
  held.last = reading;
}

void Aligner::add_held(size_t signal, const Held& held, WideTicks time) {
  if (!held.last || !is_within(held_rows(signal), held.last->time)) return;
  const WideTicks part = time - std::max<WideTicks>(held.last->time, start_);
  if (part > 0) add_level(signal, held.last->value, static_cast<double>(part));
  // A reading at the step's very end has no part of it, but is better than none.
  if (weights_[signal] == 0) means_[signal] = held.last->value;
}

// A sensor that dies leaves a usual value behind. One far from those is news for as long as it
// lasts.
size_t Aligner::held_rows(size_t signal) const {
  const std::optional<Held>& held = changes_[signal];
  return held && held->is_unusual() ? kLongestHoldRows : holds_[signal];
}

/// Whether the last step that was opened is at most `rows` after the one that holds `time`.
bool Aligner::is_within(size_t rows, std::int64_t time) const {
  return start_ - time < static_cast<WideTicks>(rows) * grid_.step;
}

void Aligner::add_total(size_t signal, std::int64_t time, double value) {
  constexpr double kRisesPerReset = 100;
  Total& total = totals_[signal];
  if (total.last && time <= total.last->time) return;
  std::optional<Reading> from = std::exchange(total.last, Reading{time, value});
  const std::optional<Reading> before = std::exchange(total.before_reset, std::nullopt);
  if (before && value >= before->value) from = before;
  if (!from) return;
  const double rise = exact_rise(from->value, value);
  // A reset says nothing about the pace. A slow fall does: something runs backwards.
  if (rise < 0 && (2 * value < from->value ||
                   (total.last_rise > 0 && -rise > kRisesPerReset * total.last_rise))) {
    total.before_reset = from;
    return;
  }
  if (rise > 0) total.last_rise = rise;
  const double steps = ticks_between(from->time, time) / static_cast<double>(grid_.step);
  if (std::isfinite(rise / steps)) add_level(signal, rise / steps, steps);
}

void Aligner::add_held_values() {
  const auto was_read = [&](const std::optional<Held>& held) {
    return held && held->last && held->last->time > start_;
  };
  // Where most signals are polled, a step with no reading is one that the logger missed.
  if (!mostly_on_change_ && std::ranges::max(weights_) == 0 &&
      std::ranges::none_of(changes_, was_read))
    return;
  for (size_t signal = 0; signal < changes_.size(); ++signal) {
    if (const Held* const held = held_of(signal)) add_held(signal, *held, end_.value_or(start_));
  }
}

void Aligner::close() {
  if (!end_ || !std::exchange(open_, false)) return;
  const std::int64_t time = narrowed(*end_);
  if (!changes_.empty()) add_held_values();
  sink_(time, means_, next_state());
  for (const size_t signal : slow_) {
    if (weights_[signal] == 0 || means_[signal] == latest_[signal]) latest_[signal] = kNoReading;
  }
  std::ranges::fill(means_, kNoReading);
  std::ranges::fill(weights_, 0);
  for (const size_t signal : slow_) means_[signal] = latest_[signal];
}

void Aligner::finish() {
  close();
  const auto is_news = [&](const std::optional<Held>& held) {
    return held && held->last && held->is_unusual() &&
           is_within(kPatienceRows - 1, held->last->time);
  };
  while (end_ && mostly_on_change_ && std::ranges::any_of(changes_, is_news)) {
    const WideTicks next = grid_.time_after(*end_);
    if (next != narrowed(next)) return;
    open_step(next);
    close();
  }
}

RowState Aligner::next_state() {
  if (std::exchange(stopped_in_step_, false) || std::ranges::any_of(switches_, &Switch::met)) {
    grace_left_ = grace_rows_;
    return RowState::off;
  }
  if (grace_left_ == 0) return RowState::running;
  --grace_left_;
  return RowState::starting;
}

void Aligner::serialize_reading(StateArchive& archive, std::string_view name,
                                std::optional<Reading>& slot) {
  if (Reading* reading = archive.keep_presence(name, slot, Reading{})) {
    archive.keep(name, reading->time);
    archive.keep(name, reading->value);
  }
}

void Aligner::serialize(StateArchive& archive) {
  archive.keep("aligner.means", means_);
  archive.keep("aligner.counts", weights_);
  archive.keep("aligner.latest", latest_);
  for (std::optional<Held>& held : changes_) {
    if (!held) continue;
    serialize_reading(archive, "aligner.changes", held->last);
    archive.keep("aligner.changes", held->changes_within_steps);
  }
  if (!archive.predates("aligner.grid")) {
    archive.keep("aligner.grid", grid_.origin);
    archive.keep("aligner.grid", on_grid_);
  }
  for (Total& total : totals_) {
    if (!total.counts) continue;
    serialize_reading(archive, "aligner.totals", total.last);
    serialize_reading(archive, "aligner.totals", total.before_reset);
    archive.keep("aligner.last_rise", total.last_rise);
  }
  for (Switch& one : switches_) archive.keep("aligner.off", one.met);
  if (WideTicks* end = archive.keep_presence("aligner.end", end_)) {
    std::int64_t narrow = narrowed(*end);
    archive.keep("aligner.end", narrow);
    *end = narrow;
    start_ = grid_.time_before(*end);
  }
  archive.keep("aligner.open", open_);
  archive.keep("aligner.stopped", stopped_in_step_);
  archive.keep("aligner.grace_left", grace_left_);
}

}  // namespace mscred
