#include "data/align/aligner.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace mscred {
namespace {

using std::size_t;

constexpr double kNoReading = std::numeric_limits<double>::quiet_NaN();

std::int64_t narrowed(WideTicks time) {
  return static_cast<std::int64_t>(
      std::min<WideTicks>(time, std::numeric_limits<std::int64_t>::max()));
}

/// Without the rounding error, which grows with a total and would look like a change of pace.
double exact_rise(double from, double to) {
  constexpr double kSoundDigits = 13;
  const double digits = std::floor(std::log10(std::max(std::abs(from), std::abs(to))));
  const double parts = std::pow(10, std::clamp(kSoundDigits - digits, 0.0, 22.0));
  return std::round((to - from) * parts) / parts;
}

}  // namespace

size_t longest_bridge(const Alignment& alignment) {
  std::vector<size_t> holds = alignment.holds;
  std::ranges::sort(holds);
  return holds[holds.size() / 2] + kPatienceRows;
}

Grid Grid::through(std::span<const std::int64_t> ticks, std::int64_t step) {
  const Grid own{ticks.front(), step};
  auto time = ticks.begin();
  for (size_t seen = 0; seen < kTimesThatShowAGrid && time != ticks.end(); ++seen) {
    if (own.row_time(*time) != *time) return {0, step};
    time = std::upper_bound(time, ticks.end(), *time);
  }
  return own;
}

WideTicks Grid::row_time(std::int64_t time) const {
  const WideTicks past = (WideTicks{time} - origin) % step;
  return time - past + (past > 0 ? step : 0);
}

Aligner::Aligner(const Alignment& alignment, Grid grid, Sink sink)
    : grid_(grid),
      sink_(std::move(sink)),
      bridged_rows_(longest_bridge(alignment)),
      grace_rows_(alignment.grace_rows),
      means_(alignment.holds.size(), kNoReading),
      counts_(means_.size()),
      latest_(means_.size()),
      totals_(means_.size()) {
  for (size_t signal = 0; signal < means_.size(); ++signal) {
    if (alignment.holds[signal] > 0) held_.push_back(signal);
  }
  for (const size_t signal : alignment.totals) totals_[signal].counts = true;
  for (const std::string& text : alignment.off_when) switches_.push_back({Condition(text)});
}

std::int64_t Aligner::move_to(std::int64_t time) {
  if (end_ && time <= *end_) return narrowed(*end_);
  close();
  WideTicks next = end_.value_or(0) + grid_.step;
  if (!end_ || time > next) {
    const WideTicks first_empty = next;
    next = grid_.row_time(time);
    const WideTicks empty = end_ ? (next - first_empty) / grid_.step : 0;
    const bool outage = empty > static_cast<std::int64_t>(bridged_rows_);
    const WideTicks rows = outage ? std::min<WideTicks>(empty, kLongestOutageRows) : empty;
    if (outage) std::ranges::fill(means_, kNoReading);
    for (WideTicks row = 0; row < rows; ++row) {
      sink_(narrowed(first_empty + row * grid_.step), means_,
            outage ? RowState::outage : next_state());
      std::ranges::fill(means_, kNoReading);
    }
  }
  end_ = next;
  open_ = true;
  return narrowed(next);
}

void Aligner::add(size_t input, std::int64_t time, double value) {
  if (std::isnan(value)) return;
  if (input >= means_.size()) {
    Switch& one = switches_[input - means_.size()];
    one.met = one.condition.holds(value);
    stopped_in_step_ = stopped_in_step_ || one.met;
  } else if (totals_[input].counts) {
    add_total(input, time, value);
  } else {
    add_level(input, value);
  }
}

// A running mean keeps a repeated value exact, and does not overflow.
void Aligner::add_level(size_t signal, double value) {
  const double count = ++counts_[signal];
  latest_[signal] = value;
  double& mean = means_[signal];
  mean = count == 1 ? value : mean + (value / count - mean / count);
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
  const double pace = rise / (ticks_between(from->time, time) / static_cast<double>(grid_.step));
  if (std::isfinite(pace)) add_level(signal, pace);
}

void Aligner::close() {
  if (!end_ || !std::exchange(open_, false)) return;
  sink_(narrowed(*end_), means_, next_state());
  for (const size_t signal : held_) {
    if (counts_[signal] == 0 || means_[signal] == latest_[signal]) latest_[signal] = kNoReading;
  }
  std::ranges::fill(means_, kNoReading);
  std::ranges::fill(counts_, 0);
  for (const size_t signal : held_) means_[signal] = latest_[signal];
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

void Aligner::remember(Memento& memento) {
  memento.keep("aligner.means", means_);
  memento.keep("aligner.counts", counts_);
  memento.keep("aligner.latest", latest_);
  for (Total& total : totals_) {
    if (!total.counts) continue;
    for (std::optional<Reading>* slot : {&total.last, &total.before_reset}) {
      if (Reading* reading = memento.keep_presence("aligner.totals", *slot, Reading{})) {
        memento.keep("aligner.totals", reading->time);
        memento.keep("aligner.totals", reading->value);
      }
    }
    memento.keep("aligner.last_rise", total.last_rise);
  }
  for (Switch& one : switches_) memento.keep("aligner.off", one.met);
  if (WideTicks* end = memento.keep_presence("aligner.end", end_)) {
    std::int64_t narrow = narrowed(*end);
    memento.keep("aligner.end", narrow);
    *end = narrow;
  }
  memento.keep("aligner.open", open_);
  memento.keep("aligner.stopped", stopped_in_step_);
  memento.keep("aligner.grace_left", grace_left_);
}

}  // namespace mscred
