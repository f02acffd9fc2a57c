#include "records/window_probes.h"

#include <zlib.h>

#include <algorithm>

#include "core/lists.h"

namespace mscred {
namespace {

constexpr std::size_t kMostProbedTargets = 10'000;
constexpr std::size_t kMostAnsweredTargets = 1000;
// Scanners try a target two or three times. More is a program that wants that very one.
constexpr std::uint32_t kMostTriesOfProbe = 3;
constexpr double kLongestPauseInScan = 900.0 * kTicksPerUnit;

}  // namespace

double ProbeWindow::limit() const {
  return std::max(3 * usual_ + 15, static_cast<double>(answered_.size()));
}

void ProbeWindow::begin_window(std::int64_t time) {
  const auto count = static_cast<double>(tries_.size());
  if (count <= limit()) last_probe_.reset();
  // As for a host's other habits, an excess teaches no more than the limit would.
  usual_ += 0.1 * (std::min(count, limit()) - usual_);
  tries_.clear();
  answered_.clear();
  start_ = time;
}

ProbeWindow::Outcome ProbeWindow::add(std::int64_t time, std::uint32_t target, bool is_unanswered) {
  const double hours = ticks_between(start_.value_or(time), time) / kTicksPerHour;
  // A long connection is reported long after its start, but an unanswered one is not.
  if (!start_ || hours >= kHours || (is_unanswered && hours <= -kHours)) begin_window(time);
  Outcome outcome;
  if (!is_unanswered) {
    if (answered_.size() < kMostAnsweredTargets) answered_.insert(target);
    tries_.erase(target);
  } else if (!answered_.contains(target)) {
    if (tries_.empty()) first_probe_ = time;
    outcome.is_probe = tries_.size() == kMostProbedTargets || ++tries_[target] <= kMostTriesOfProbe;
  }
  const bool goes_on = last_probe_ && ticks_between(*last_probe_, time) <= kLongestPauseInScan;
  outcome.excess = std::max(static_cast<double>(tries_.size()) / limit(), goes_on ? 1.01 : 0);
  if (outcome.is_probe && outcome.excess > 1) last_probe_ = time;
  return outcome;
}

void ProbeWindow::serialize(StateArchive& archive) {
  archive.keep("probes.start", start_);
  archive.keep("probes.first", first_probe_);
  archive.keep("probes.last", last_probe_);
  archive.keep("probes.usual", usual_);
  keep_set(archive, "probes.answered", answered_);
  auto targets = mapped(tries_, [](const auto& item) { return item.first; });
  archive.keep_list("probes.targets", targets);
  for (const std::uint32_t target : targets) archive.keep("probes.tries", tries_[target]);
}

std::uint32_t stable_hash(std::string_view text) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

}  // namespace mscred
