#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/flags.h"
#include "core/text.h"
#include "data/align/align.h"
#include "data/profile.h"
#include "store/model_json.h"

namespace mscred::cli {
namespace {

constexpr size_t kShownNameLength = 60;

struct Inspection {
  Readings readings;
  Series series;
  std::vector<Profile> profiles;

  std::string time(std::int64_t ticks) const { return time_text(ticks, readings.kind); }
  size_t rows() const { return count_all_rows(series); }
  size_t rows_that_are(RowState state) const {
    return static_cast<size_t>(std::ranges::count(series.states, state)) +
           (state == RowState::outage ? rows() - series.rows() : 0);
  }
};

std::string sparkline(const Profile& profile) {
  constexpr std::array<std::string_view, 8> kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  double low = profile.high;
  double high = profile.low;
  for (const double mean : profile.course) {
    low = std::fmin(low, mean);
    high = std::fmax(high, mean);
  }
  std::string line;
  for (const double mean : profile.course) {
    const double height = profile.constant ? 0 : (mean - low) / (high - low) * kBars.size();
    line += std::isnan(mean)
                ? "·"
                : kBars.at(height > 0 ? static_cast<size_t>(std::min(height, 7.0)) : 0);
  }
  return line;
}

std::vector<std::string> flags_of(const Profile& profile) {
  std::vector<std::string> flags;
  if (profile.constant) flags.emplace_back("constant");
  if (profile.stuck_from) flags.emplace_back("stuck");
  if (profile.counter) flags.emplace_back("counter");
  if (profile.discrete) flags.emplace_back("discrete");
  if (profile.duplicate_of) flags.emplace_back("duplicate");
  return flags;
}

Json signal_json(const Inspection& found, size_t signal) {
  const Profile& profile = found.profiles[signal];
  const Channel& channel = found.readings.signals[signal];
  Json json{
      {"name", channel.name},       {"unit", channel.unit.empty() ? Json() : Json(channel.unit)},
      {"min", profile.low},         {"max", profile.high},
      {"missing", profile.missing}, {"flags", flags_of(profile)}};
  if (profile.stuck_from) json["stuck_from"] = found.time(*profile.stuck_from);
  if (profile.duplicate_of) json["duplicate_of"] = found.series.names[*profile.duplicate_of];
  return json;
}

Json inspection_json(const Inspection& found) {
  const Readings& readings = found.readings;
  const bool timed = readings.kind != TimeKind::row_number;
  Json signals = Json::array();
  for (size_t i = 0; i < found.profiles.size(); ++i) signals.push_back(signal_json(found, i));
  Json skipped = Json::array();
  for (const auto& [name, reason] : readings.skipped)
    skipped.push_back({{"name", name}, {"reason", with_flags(reason)}});
  return {{"rows", readings.lines},
          {"first", timed ? Json(found.time(readings.first())) : Json()},
          {"last", timed ? Json(found.time(readings.last())) : Json()},
          {"step_seconds",
           timed ? Json(static_cast<double>(found.series.alignment.step) / kTicksPerUnit) : Json()},
          {"aligned_rows", found.rows()},
          {"outage_rows", found.rows_that_are(RowState::outage)},
          {"off_rows", found.rows_that_are(RowState::off)},
          {"signals", signals},
          {"skipped", skipped},
          {"warnings", found.series.notes}};
}

std::string reading_overview(const Inspection& found) {
  const Readings& readings = found.readings;
  std::vector<std::vector<std::string>> rows;
  rows.reserve(readings.forms.size() + 2);
  for (const std::string& form : readings.forms) rows.push_back({rows.empty() ? "Read" : "", form});
  rows.push_back({"Data", fmt::format("{}, from {} to {}", counted(readings.lines, "line"),
                                      found.time(readings.first()), found.time(readings.last()))});
  std::string aligned = counted(found.rows(), "row");
  if (readings.kind != TimeKind::row_number) {
    aligned += ", one every " + length_text(found.series.alignment.step, readings.kind);
  }
  for (const auto& [state, words] :
       {std::pair{RowState::outage, "in outages"}, {RowState::off, "off"}}) {
    if (const size_t count = found.rows_that_are(state))
      aligned += fmt::format("; {} {}", fmt::group_digits(count), words);
  }
  rows.push_back({"Aligned", aligned});
  return columns(rows);
}

std::vector<std::string> signal_cells(const Inspection& found, size_t signal) {
  const Profile& profile = found.profiles[signal];
  const Channel& channel = found.readings.signals[signal];
  std::vector<std::string> flags = flags_of(profile);
  for (std::string& flag : flags) {
    if (flag == "stuck" && profile.stuck_from) flag += " from " + found.time(*profile.stuck_from);
    if (flag == "duplicate" && profile.duplicate_of)
      flag += " of " + quote(found.series.names[*profile.duplicate_of]);
  }
  const auto number = [&](double value) {
    return profile.readings > 0 ? fmt::format("{:.8g}", value) : "";
  };
  const double percent = 100 * profile.missing;
  return {printable(channel.name, kShownNameLength),
          printable(channel.unit, kShownNameLength),
          number(profile.low),
          number(profile.high),
          percent > 0 && percent < 1 ? "<1%" : fmt::format("{:.0f}%", percent),
          sparkline(profile),
          fmt::to_string(fmt::join(flags, ", "))};
}

std::string inspection_text(const Inspection& found) {
  std::vector<std::vector<std::string>> signals{
      {"Signal", "Unit", "Lowest", "Highest", "Missing", "Course", "Flags"}};
  for (size_t i = 0; i < found.profiles.size(); ++i) signals.push_back(signal_cells(found, i));
  std::vector<std::vector<std::string>> skipped{{"Skipped", "Why"}};
  for (const auto& [name, reason] : found.readings.skipped) {
    skipped.push_back(
        {name.empty() ? "(no name)" : printable(name, kShownNameLength), with_flags(reason)});
  }
  return fmt::format("{}\n{}{}", reading_overview(found), columns(signals),
                     skipped.size() > 1 ? "\n" + columns(skipped) : "");
}

}  // namespace

void add_flags(CLI::App& app, InspectCommand& command) {
  add_free_input(app, command.input);
  add_threads(app, command.input.options.threads);
}

Exit run(const InspectCommand& command, const Console& console) {
  Inspection found{.readings = read_files(command.input.files, command.input.options)};
  const Alignment alignment = plan_alignment(found.readings, command.input.options);
  found.series = align(found.readings, alignment);
  found.profiles =
      profile_signals(found.readings, found.series, Threads(command.input.options.threads));
  console.announce(found.series.notes);
  console.result(inspection_json(found), inspection_text(found));
  return Exit::done;
}

}  // namespace mscred::cli
