#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace mscred {

class Member;
struct Settings;

/// An option of training that members read. Several may share one.
struct MemberOption {
  std::string_view name;
  std::string_view help;
  std::vector<double> values;  ///< one, unless it takes a list
  double low = 0;
  double high = 0;
  bool whole = true;
};

/// What the rest of the program knows of a detector before there is a model.
struct MemberKind {
  std::string_view name;  ///< in model files
  std::shared_ptr<Member> (*make)(const Settings&) = nullptr;
  bool in_default = false;
  std::vector<MemberOption> options;
  void (*change_defaults)(Settings&) = nullptr;  ///< to suit the members that it is among
  /// For a preset, the member whose name it goes by. `name` is then the preset's.
  std::string_view preset_of;

  /// Whether it joins these members though it was not named.
  bool (*is_implied)(const Settings&) = nullptr;

  std::string_view label() const { return preset_of.empty() ? name : preset_of; }
};

enum class Scaling : std::uint8_t {
  min_max,  ///< The training range becomes [0, 1].
  centred,  ///< The mean becomes 0, and three standard deviations become 1.
};

/// As flags and files spell them. An unknown name throws `InputError`.
std::string_view name_of(Scaling scaling);
Scaling scaling_named(std::string_view name);

/// What a user chooses about training.
struct Settings {
  std::vector<const MemberKind*> members;
  std::vector<MemberOption> options;  ///< of all kinds of member
  Scaling scaling = Scaling::min_max;
  double holdout = 0.2;  ///< the share of the rows, at the end, that no network trains on
  std::uint64_t seed = 0;
  std::string false_alarms;             ///< an `AlarmRate`; empty for the default threshold
  std::size_t min_length = 2;           ///< as in `AlarmRule`
  std::vector<std::string> conditions;  ///< signals' names
  std::vector<std::string> angles;

  /// `detector` is "auto", or members' names with commas between. Throws `InputError` for others.
  explicit Settings(std::string_view detector = "auto", std::string_view preset = "standard");

  /// Throws `InputError`, naming the option, for a value out of range.
  void validate() const;

  bool has(std::string_view member) const;
  std::string member_names() const;
  /// As a user would name them: without those that are implied, or "auto" if they are the
  /// default's.
  std::string detector() const;
  std::string_view preset() const;

  const std::vector<double>& list(std::string_view option) const;
  double number(std::string_view option) const { return list(option).front(); }
  std::size_t count(std::string_view option) const {
    return static_cast<std::size_t>(number(option));
  }
  /// Throws `InputError` for a list of another length than the option's.
  Settings& set(std::string_view option, std::vector<double> values);

  std::size_t fit_rows(std::size_t rows) const;
};

}  // namespace mscred
