#include "sensors/events/event.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"

namespace mscred {
namespace {

constexpr double kStandingOut = 1.25;  // times an even share

/// Enough digits to show how the two differ, even for a signal that moves little for its size.
std::string reading_text(const Blame& blame) {
  if (std::isnan(blame.observed)) return "had no new reading, and its last one no longer fitted";
  const double size = std::max(std::abs(blame.observed), std::abs(blame.expected));
  const double apart = std::abs(blame.observed - blame.expected);
  const double steadiness = apart > 0 ? std::log10(size / apart) : 0;
  const int digits = 3 + static_cast<int>(std::clamp(steadiness, 0.0, 12.0));
  // Rounded first, so that 12,345 becomes 12300 and not 1.23e+04.
  const auto rounded = [&](double value) {
    return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
  };
  return fmt::format("read {} where about {} was expected", rounded(blame.observed),
                     rounded(blame.expected));
}

std::string failure_text(const Event& event, const std::vector<std::string>& signal_names) {
  const Blame& first = event.blame.front();
  std::string what = "has stopped giving readings";
  if (first.failure == SignalState::frozen) what = fmt::format("is frozen at {}", first.observed);
  if (first.failure == SignalState::error_code)
    what = fmt::format("gives the error code {}", first.observed);
  return fmt::format("The sensor {} {}{}.", quote(signal_names[first.signal]), what,
                     event.blame.size() > 1 ? ", and others have failed with it" : "");
}

std::string blame_text(const Event& event, const std::vector<std::string>& signal_names) {
  const Blame& most = event.blame.front();
  const auto signals = static_cast<double>(signal_names.size());
  const bool even = signals > 2 && most.share * signals < kStandingOut;
  const Blame& first = *event.first_mover();
  const std::string main = fmt::format(
      "{}{} takes the most{} ({:.0f}%): it {}", even ? "The blame is spread evenly, and " : "",
      quote(signal_names[most.signal]), even ? "" : " blame", 100 * most.share, reading_text(most));
  if (&first == &most) return main + ".";
  return fmt::format("{}, but {} moved {} before it and {}.", main,
                     quote(signal_names[first.signal]), counted(most.moved - first.moved, "row"),
                     reading_text(first));
}

}  // namespace

std::string_view name_of(Severity severity) {
  constexpr std::array<std::string_view, 3> kNames{"low", "medium", "high"};
  return kNames.at(static_cast<size_t>(severity));
}

std::string_view name_of(EventKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"sudden", "lasting", "sensor"};
  return kNames.at(static_cast<size_t>(kind));
}

std::span<const Blame> Event::suspects() const {
  const auto minor = [&](const Blame& part) { return part.share < kFairShare * blame[0].share; };
  return {blame.begin(), std::ranges::find_if(blame, minor)};
}

const Blame* Event::first_mover() const {
  return blame.empty() ? nullptr : &*std::ranges::min_element(suspects(), {}, &Blame::moved);
}

std::string Event::summary(const std::vector<std::string>& signal_names) const {
  if (blame.empty()) return "No signal stands out.";
  if (kind == EventKind::sensor) return failure_text(*this, signal_names);
  std::vector<std::string> unusual;
  unusual.reserve(unusual_conditions.size());
  for (const size_t signal : unusual_conditions) unusual.push_back(signal_names[signal]);
  if (unusual.empty()) return blame_text(*this, signal_names);
  return fmt::format("{} Training never saw such a {}, so this may be normal.",
                     blame_text(*this, signal_names), name_list(unusual));
}

}  // namespace mscred
