#include "sensors/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "core/text.h"
#include "data/refuse.h"
#include "sensors/alarm_rate.h"
#include "sensors/members/member_kinds.h"

namespace mscred {
namespace {

constexpr std::string_view kStandardPreset = "standard";
constexpr std::array<std::string_view, 2> kScalings{"min-max", "centred"};

void require_within(std::string_view option, double value, double low, double high) {
  if (value >= low && value <= high) return;
  refuse("{} must be between {} and {}.", option_name(option), low, high);
}

template <class Test>
std::vector<const MemberKind*> kinds_that(const Test& test) {
  std::vector<const MemberKind*> kinds;
  for (const MemberKind& kind : member_kinds()) {
    if (test(kind)) kinds.push_back(&kind);
  }
  return kinds;
}

std::vector<const MemberKind*> default_members() {
  return kinds_that([](const MemberKind& kind) { return kind.in_default; });
}

std::string joined_names(const std::vector<const MemberKind*>& kinds, std::string_view between) {
  return fmt::to_string(fmt::join(kinds | std::views::transform(&MemberKind::name), between));
}

std::vector<const MemberKind*> members_named(std::string_view detector) {
  if (detector == "auto") return default_members();
  const auto all = kinds_that([](const MemberKind& kind) { return kind.preset_of.empty(); });
  std::vector<std::string_view> names;
  for (const auto part : std::views::split(detector, ','))
    names.emplace_back(part.begin(), part.end());
  const auto is_known = [&](std::string_view name) {
    return std::ranges::count(all, name, &MemberKind::name) > 0;
  };
  if (names.empty() || !std::ranges::all_of(names, is_known)) {
    refuse("`detector` must be auto, or one or more of {} with commas between, not {}.",
           joined_names(all, ", "), quote(detector));
  }
  return kinds_that([&](const MemberKind& kind) { return std::ranges::count(names, kind.name); });
}

const MemberKind* preset_named(std::string_view name) {
  const auto presets = kinds_that([](const MemberKind& kind) { return !kind.preset_of.empty(); });
  const auto found = std::ranges::find(presets, name, &MemberKind::name);
  if (found != presets.end()) return *found;
  refuse("`preset` must be {} or {}, not {}.", kStandardPreset, joined_names(presets, " or "),
         quote(name));
}

template <class Options>
auto& option_named(Options& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &MemberOption::name);
  if (found == options.end()) throw std::logic_error("no member has that option");
  return *found;
}

}  // namespace

std::string_view name_of(Scaling scaling) {
  return kScalings.at(static_cast<std::size_t>(scaling));
}

Scaling scaling_named(std::string_view name) {
  const auto* const found = std::ranges::find(kScalings, name);
  if (found != kScalings.end()) return static_cast<Scaling>(found - kScalings.begin());
  refuse("`scaling` must be {}, not {}.", fmt::join(kScalings, " or "), quote(name));
}

Settings::Settings(std::string_view detector, std::string_view preset)
    : members(members_named(detector)) {
  members = kinds_that([&](const MemberKind& kind) {
    return has(kind.name) || (kind.is_implied != nullptr && kind.is_implied(*this));
  });
  if (preset != kStandardPreset) {
    const MemberKind* const kind = preset_named(preset);
    if (members != default_members() && member_names() != kind->preset_of)
      refuse("`preset` {} is {} alone. Drop it, or drop `detector`.", preset, kind->preset_of);
    members = {kind};
  }
  for (const MemberKind& kind : member_kinds()) {
    for (const MemberOption& option : kind.options) {
      if (std::ranges::count(options, option.name, &MemberOption::name) == 0)
        options.push_back(option);
    }
  }
  for (const MemberKind* kind : members) {
    if (kind->change_defaults != nullptr) kind->change_defaults(*this);
  }
}

void Settings::validate() const {
  if (!false_alarms.empty()) std::ignore = AlarmRate(false_alarms);
  require_within("min_length", static_cast<double>(min_length), 1, 10'000);
  require_within("holdout", holdout, 0.01, 0.9);
  for (const MemberOption& option : options) {
    for (const double value : option.values)
      require_within(option.name, value, option.low, option.high);
  }
  for (const MemberKind* kind : members) kind->make(*this);
}

bool Settings::has(std::string_view member) const {
  return std::ranges::count(members, member, &MemberKind::name) > 0;
}

std::string Settings::member_names() const {
  return fmt::to_string(fmt::join(members | std::views::transform(&MemberKind::label), ","));
}

std::string Settings::detector() const {
  if (members == default_members()) return "auto";
  Settings named = *this;
  std::erase_if(named.members, [&](const MemberKind* kind) {
    return kind->is_implied != nullptr && kind->is_implied(*this);
  });
  return named.member_names();
}

std::string_view Settings::preset() const {
  return members[0]->preset_of.empty() ? kStandardPreset : members[0]->name;
}

const std::vector<double>& Settings::list(std::string_view option) const {
  return option_named(options, option).values;
}

Settings& Settings::set(std::string_view option, std::vector<double> values) {
  std::vector<double>& own = option_named(options, option).values;
  if (values.size() != own.size())
    refuse("{} takes {}.", option_name(option), counted(own.size(), "number"));
  own = std::move(values);
  return *this;
}

std::size_t Settings::fit_rows(std::size_t rows) const {
  return rows - static_cast<std::size_t>(static_cast<double>(rows) * holdout);
}

}  // namespace mscred
