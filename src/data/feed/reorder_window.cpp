#include "data/feed/reorder_window.h"

#include <algorithm>
#include <utility>

#include "data/align/aligner.h"
#include "data/feed/sample_sets.h"

namespace mscred {

double ReorderWindow::width() const {
  return static_cast<double>(steps_) * static_cast<double>(learnt_.step);
}

std::vector<Sample> ReorderWindow::add(TimeKind kind, std::vector<Sample> samples) {
  const bool has_steps = kind != TimeKind::row_number && steps_compare(learnt_.kind, kind);
  if (held_.empty() && (steps_ == 0 || !has_steps)) return samples;
  std::vector<Sample> passed;
  for (Sample& sample : samples) {
    const std::optional<std::int64_t> newest = held_.empty() ? passed_ : held_.back().time;
    // Whether a time that far off is wrong is for the leap filter to say.
    if (newest && std::abs(ticks_between(*newest, sample.time)) > width()) {
      if (sample.time > *newest) std::ranges::move(release(), std::back_inserter(passed));
      if (held_.empty()) reset();
      passed.push_back(std::move(sample));
      continue;
    }
    const std::int64_t head = std::max(newest.value_or(sample.time), sample.time);
    lags_.add({&sample, 1}, newest, head);
    if (sample.time <= passed_) {
      passed.push_back(std::move(sample));
    } else {
      hold(std::move(sample));
    }
    while (!held_.empty() && is_due(held_.front(), head)) pass_first(passed);
  }
  changed_ = changed_ || !held_.empty();
  return passed;
}

void ReorderWindow::hold(Sample sample) {
  const auto place = std::ranges::upper_bound(held_, sample.time, {}, &Sample::time);
  if (place != held_.begin() && place[-1].time == sample.time && !place[-1].has_twin) {
    Sample& same = place[-1];
    // A line that comes again adds nothing.
    same.readings = united({&sample, 1}, {&same, 1}).front().readings;
    return;
  }
  held_.insert(place, std::move(sample));
}

bool ReorderWindow::is_due(const Sample& sample, std::int64_t newest) const {
  if (ticks_between(sample.time, newest) >= width()) return true;
  const double usual = std::max(last_gap_, static_cast<double>(usual_silence(learnt_) + 1) *
                                               static_cast<double>(learnt_.step));
  if (passed_ && ticks_between(*passed_, sample.time) > 1.5 * usual) return false;
  // The intake itself waits for the rest of a partial sample's step.
  for (std::size_t signal = 0; signal < learnt_.holds.size(); ++signal) {
    if (lags_.wait(signal) > 2 || !sample.partial) {
      if (lags_.complete_until(signal, newest, 2 * width()) < sample.time) return false;
    }
  }
  return true;
}

void ReorderWindow::pass_first(std::vector<Sample>& passed) {
  const std::int64_t time = held_.front().time;
  if (passed_ && time > *passed_) last_gap_ = ticks_between(*passed_, time);
  passed_ = time;
  passed.push_back(std::move(held_.front()));
  held_.erase(held_.begin());
}

std::vector<Sample> ReorderWindow::release() {
  std::vector<Sample> passed;
  changed_ = changed_ || !held_.empty();
  while (!held_.empty()) pass_first(passed);
  return passed;
}

void ReorderWindow::reset() {
  held_.clear();
  passed_.reset();
  last_gap_ = 0;
}

void ReorderWindow::serialize(StateArchive& archive) {
  changed_ = false;
  if (archive.predates("reorder.passed")) return;
  archive.keep("reorder.passed", passed_);
  archive.keep("reorder.last_gap", last_gap_);
  serialize_samples(archive, "reorder.held", held_, learnt_.holds.size() + learnt_.off_when.size());
  lags_.serialize(archive);
}

}  // namespace mscred
