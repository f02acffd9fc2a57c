#include "runtime/learning/training_settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/refuse.h"
#include "core/text.h"
#include "data/align/condition.h"
#include "data/time/time_flags.h"
#include "formats/json/fields.h"

namespace mscred::runtime {
namespace {

constexpr std::array kListSettings{"conditions", "angles", "ignore", "as_level", "off_when"};
constexpr std::array kTextSettings{"false_alarms", "step", "grace", "detector"};

void check_setting(const std::string& name, const Json& value) {
  const auto require = [&](bool fits, const char* form) {
    if (!fits) refuse("{} must be {}.", quote(name), form);
  };
  if (is_listed(kListSettings, name)) {
    require(value.is_array() && std::ranges::all_of(value, &Json::is_string), "a list of texts");
  } else if (is_listed(kTextSettings, name)) {
    require(value.is_string(), "text");
  } else if (name == "min_length") {
    require(value.is_number_unsigned(), "a whole number");
  } else if (name == "learn" || name == "export_bands") {
    require(value.is_boolean(), "true or false");
  } else {
    refuse("a setting must be one of {}, {}, min_length, learn, export_bands, not {}.",
           fmt::join(kListSettings, ", "), fmt::join(kTextSettings, ", "), quote(name));
  }
}

std::string length_flag(std::int64_t ticks) {
  return fmt::format("{:.9f}", static_cast<double>(ticks) / kTicksPerUnit);
}

}  // namespace

TrainingSettings::TrainingSettings(Json fields) : fields_(std::move(fields)) {
  for (const auto& [name, value] : fields_.items()) check_setting(name, value);
  settings({}).validate();
  for (const std::string& text : list("off_when")) std::ignore = Condition(text);
  for (const char* name : {"step", "grace"}) {
    if (fields_.contains(name))
      parse_length(option_name(name), fields_.at(name).get<std::string>(), TimeKind::utc);
  }
}

void TrainingSettings::check(const Json& fields) {
  const auto check_part = [](const std::string& name, const Json& part) {
    try {
      std::ignore = TrainingSettings(part);
    } catch (const InputError& error) {
      throw FieldError(name,
                       word_options(error.what(), [](const auto& key) { return quote(key); }));
    }
  };
  for (const auto& [name, value] : fields.items()) check_part(name, {{name, value}});
  check_part("", fields);
}

Json TrainingSettings::of(const Model& model) {
  const Alignment& alignment = model.alignment;
  std::vector<std::string> levels;
  for (size_t signal = 0; signal < model.signals.size(); ++signal) {
    if (!is_listed(alignment.totals, signal)) levels.push_back(model.signals[signal]);
  }
  Json fields{{"conditions", model.settings.conditions},
              {"angles", model.settings.angles},
              {"false_alarms", model.settings.false_alarms},
              {"min_length", model.settings.min_length},
              {"as_level", levels},
              {"off_when", alignment.off_when}};
  if (has_dates(alignment.kind)) {
    fields["step"] = length_flag(alignment.step);
    fields["grace"] = length_flag(alignment.step * static_cast<std::int64_t>(alignment.grace_rows));
  }
  return fields;
}

std::vector<std::string> TrainingSettings::list(const char* name) const {
  return fields_.value(name, std::vector<std::string>());
}

Settings TrainingSettings::settings(std::span<const std::string> signals) const {
  Settings chosen(fields_.value("detector", "auto"));
  chosen.false_alarms = fields_.value("false_alarms", "");
  chosen.min_length = fields_.value("min_length", chosen.min_length);
  chosen.conditions = list("conditions");
  chosen.angles = list("angles");
  for (auto* names : {&chosen.conditions, &chosen.angles})
    std::erase_if(*names, [&](const std::string& name) { return !is_listed(signals, name); });
  return chosen;
}

ReadOptions TrainingSettings::reading(std::span<const std::string> signals) const {
  ReadOptions options{
      .levels = list("as_level"), .step = fields_.value("step", ""), .off_when = list("off_when")};
  std::erase_if(options.levels, [&](const std::string& name) { return !is_listed(signals, name); });
  options.grace = fields_.value("grace", "");
  return options;
}

}  // namespace mscred::runtime
