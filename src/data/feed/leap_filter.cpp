#include "data/feed/leap_filter.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "data/align/aligner.h"
#include "data/refuse.h"

namespace mscred {
namespace {

constexpr std::size_t kMostSetAside = 1000;

}  // namespace

std::string rows_from(std::size_t count, std::int64_t time, TimeKind kind) {
  return fmt::format("the row of {}{}", time_text(time, kind),
                     count > 1 ? fmt::format(" (and {} more)", fmt::group_digits(count - 1)) : "");
}

std::string Delivery::waiting_note(TimeKind kind) const {
  return fmt::format("{} is far from the last one, and waits for the next to confirm its time.",
                     rows_from(waiting.size(), waiting.front(), kind));
}

LeapFilter::LeapFilter(const Alignment& learnt)
    : learnt_(learnt), usually_empty_steps_(static_cast<double>(usual_silence(learnt))) {}

std::int64_t LeapFilter::latest_possible(TimeKind kind) {
  return has_dates(kind) ? ticks_now() + kMostAheadOfUtc : std::numeric_limits<std::int64_t>::max();
}

double LeapFilter::half_step() const {
  return steps_compare(learnt_.kind, kind_) ? static_cast<double>(learnt_.step) / 2 : 0;
}

double LeapFilter::usual_reach() const {
  if (!steps_compare(learnt_.kind, kind_)) return kGapsThatAreNoLeap * last_gap_;
  return (usually_empty_steps_ + kStepsThatAreNoLeap) * static_cast<double>(learnt_.step);
}

bool LeapFilter::stands_alone() const {
  if (!after_leap_ || !newest_) return false;
  if (ticks_between(*after_leap_, *newest_) <= half_step()) return true;
  const bool leapt_far = before_leap_ ? ticks_between(*before_leap_, *after_leap_) >
                                            kReachesOfALongLeap * usual_reach()
                                      : *after_leap_ > latest_possible(kind_);
  if (!leapt_far || alone_.empty()) return false;
  std::ptrdiff_t times = 1;
  for (std::size_t i = 1; i < alone_.size(); ++i)
    times += alone_[i].time != alone_[i - 1].time ? 1 : 0;
  return times < kDoubtedTimes;
}

LeapFilter::Leap LeapFilter::leap_to(std::int64_t time, std::int64_t latest) const {
  if (!newest_) return Leap::none;
  const double gap = ticks_between(*newest_, time);
  if (std::abs(gap) <= usual_reach()) return Leap::none;
  if (gap > 0)
    return usual_reach() > 0 && gap > kStepsThatAreNoLeap * last_gap_ ? Leap::ahead : Leap::none;
  // Only a clock that is right now shows that many rows were not.
  const bool is_set_right = after_leap_ > latest && time <= latest &&
                            (before_leap_ || time > latest - 2 * kMostAheadOfUtc);
  return (stands_alone() || is_set_right) && time > before_leap_ && time < after_leap_ ? Leap::back
                                                                                       : Leap::none;
}

bool LeapFilter::is_impossible(std::int64_t time, std::int64_t latest) const {
  return time > latest && newest_ <= latest && leap_to(time, latest) == Leap::ahead;
}

void LeapFilter::require_possible(const SampleBatch& batch) const {
  if (batch.samples.empty() || !newest_) return;
  const std::int64_t first = batch.samples[0].time;
  if (!is_impossible(first, latest_possible(batch.kind))) return;
  refuse("the time leaps from {} to {}, which is in the future. Check the sender's clock.",
         time_text(*newest_, batch.kind), time_text(first, batch.kind));
}

Delivery LeapFilter::filter(TimeKind kind, std::vector<Sample> samples) {
  if (samples.empty() || kind == TimeKind::row_number) return {.taken = std::move(samples)};
  kind_ = kind;
  const std::int64_t latest = latest_possible(kind);
  Delivery delivery;
  delivery.taken.reserve(samples.size());
  std::int64_t first_future = 0;
  for (Sample& sample : samples) {
    if (leap_to(sample.time, latest) == Leap::none) {
      set_aside(std::exchange(unconfirmed_, {}), delivery);
      pass(std::move(sample), delivery);
    } else if (!is_impossible(sample.time, latest)) {
      keep_back(std::move(sample), latest, delivery);
    } else if (delivery.future++ == 0) {
      first_future = sample.time;
    }
  }
  if (delivery.future > 0) {
    add_note(delivery.notes, "{} is in the future, and is not used. Check the sender's clock.",
             rows_from(delivery.future, first_future, kind));
  }
  for (auto* kept : {&aside_, &unconfirmed_}) {
    for (Sample& sample : *kept) {
      if (!std::exchange(sample.came_earlier, true)) delivery.waiting.push_back(sample.time);
    }
  }
  return delivery;
}

bool LeapFilter::replace_kept(const Sample& sample) {
  bool repeats = false;
  const auto replaces = [&](const Sample& kept, double within) {
    if (std::abs(ticks_between(kept.time, sample.time)) > within) return false;
    const bool same =
        kept.came_earlier && kept.time == sample.time && kept.readings == sample.readings;
    repeats = repeats || same;
    return same || (kept.overlaps(sample) && (within > 0 || !kept.has_twin));
  };
  std::erase_if(aside_, [&](const Sample& kept) { return replaces(kept, half_step()); });
  std::erase_if(unconfirmed_, [&](const Sample& kept) { return replaces(kept, 0); });
  return repeats;
}

void LeapFilter::keep_back(Sample sample, std::int64_t latest, Delivery& delivery) {
  changed_ = true;
  const Leap leap = leap_to(sample.time, latest);
  if (replace_kept(sample)) {
    ++delivery.repeated;
    sample.came_earlier = true;
  }
  if (!unconfirmed_.empty()) {
    const std::int64_t last = unconfirmed_.back().time;
    if (sample.time < last || leap_to(last, latest) != leap)
      set_aside(std::exchange(unconfirmed_, {}), delivery);
  }
  unconfirmed_.push_back(std::move(sample));
  if (!is_confirmed()) return;
  if (leap == Leap::back) go_back(delivery);
  pass_unconfirmed(delivery);
}

bool LeapFilter::is_confirmed() const {
  const double span = ticks_between(unconfirmed_.front().time, unconfirmed_.back().time);
  return span > half_step() &&
         (span <= usual_reach() || unconfirmed_.size() >= kSamplesThatConfirm);
}

void LeapFilter::set_aside(std::vector<Sample> samples, Delivery& delivery) {
  if (samples.empty()) return;
  changed_ = true;
  add_note(delivery.notes, "{} does not fit the times around it, and is set aside.",
           rows_from(samples.size(), samples[0].time, kind_));
  for (Sample& sample : samples) {
    const auto place = std::ranges::upper_bound(aside_, sample.time, {}, &Sample::time);
    aside_.insert(place, std::move(sample));
  }
  if (aside_.size() > kMostSetAside) aside_.resize(kMostSetAside);
}

void LeapFilter::go_back(Delivery& delivery) {
  const std::int64_t time = unconfirmed_.front().time;
  delivery.went_back_to = time;
  add_note(
      delivery.notes,
      "the time goes back from {} to {}, and on from there. The results after that were wrongly "
      "dated, and are void.",
      time_text(newest_.value_or(0), kind_), time_text(time, kind_));
  for (Sample& sample : std::exchange(delivery.taken, {})) {
    if (sample.time < time && !sample.came_earlier) delivery.late.push_back(std::move(sample));
  }
  set_aside(std::exchange(alone_, {}), delivery);
  std::erase_if(aside_, [&](const Sample& sample) { return sample.time < time; });
  newest_ = before_leap_;
  after_leap_ = time;
}

void LeapFilter::pass_unconfirmed(Delivery& delivery) {
  for (Sample& sample : std::exchange(unconfirmed_, {})) pass(std::move(sample), delivery);
}

void LeapFilter::pass(Sample sample, Delivery& delivery) {
  if (!aside_.empty() && ticks_between(sample.time, aside_.front().time) <= half_step()) {
    changed_ = true;
    replace_kept(sample);
    const auto due = std::ranges::lower_bound(aside_, sample.time, {}, &Sample::time);
    for (Sample& earlier : std::span(aside_.begin(), due)) {
      if (earlier.time < newest_) continue;
      follow(kind_, earlier);
      delivery.taken.push_back(std::move(earlier));
    }
    aside_.erase(aside_.begin(), due);
  }
  follow(kind_, sample);
  delivery.taken.push_back(std::move(sample));
}

Delivery LeapFilter::release() {
  Delivery delivery;
  if (unconfirmed_.empty() || unconfirmed_.front().time < newest_) return delivery;
  changed_ = true;
  pass_unconfirmed(delivery);
  return delivery;
}

void LeapFilter::follow(TimeKind kind, const Sample& sample) {
  if (kind == TimeKind::row_number || sample.time < newest_) return;
  kind_ = kind;
  const double gap = ticks_between(newest_.value_or(sample.time), sample.time);
  if (!newest_ || (gap > usual_reach() && !(before_leap_ && stands_alone()))) {
    before_leap_ = newest_;
    after_leap_ = sample.time;
    alone_.clear();
  }
  if (gap > 0) last_gap_ = gap;
  newest_ = sample.time;
  if (!stands_alone()) return alone_.clear();
  if (alone_.size() < kMostSetAside) alone_.emplace_back(sample).came_earlier = true;
}

void LeapFilter::reset() {
  newest_ = before_leap_ = after_leap_ = std::nullopt;
  last_gap_ = 0;
  alone_ = unconfirmed_ = aside_ = {};
}

void LeapFilter::resume(TimeKind kind, std::int64_t newest, bool alone) {
  kind_ = kind;
  newest_ = newest;
  if (alone || newest > latest_possible(kind)) after_leap_ = newest;
}

void LeapFilter::serialize(StateArchive& archive) {
  const std::size_t inputs = learnt_.holds.size() + learnt_.off_when.size();
  archive.keep("leaps.kind", kind_);
  archive.keep("leaps.newest", newest_);
  archive.keep("leaps.last_gap", last_gap_);
  archive.keep("leaps.before", before_leap_);
  archive.keep("leaps.after", after_leap_);
  serialize_samples(archive, "leaps.alone", alone_, inputs);
  serialize_samples(archive, "leaps.unconfirmed", unconfirmed_, inputs);
  serialize_samples(archive, "leaps.aside", aside_, inputs);
  changed_ = false;
}

}  // namespace mscred
