#include "store/model_json.h"

#include <algorithm>

#include "data/refuse.h"

namespace mscred {
namespace {

/// Each key is named once, for writing and for reading.
template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, Settings>
void for_each_field(Record& settings, const Visit& visit) {
  visit("holdout", settings.holdout);
  visit("seed", settings.seed);
  visit("false_alarms", settings.false_alarms);
  visit("min_length", settings.min_length);
}

template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, Statistic>
void for_each_field(Record& statistic, const Visit& visit) {
  visit("name", statistic.name);
  visit("source", statistic.source);
  visit("residual_rows", statistic.residual_rows);
  visit("square_rows", statistic.square_rows);
  visit("quadratic", statistic.quadratic);
  visit("leading", statistic.leading);
  visit("weight", statistic.weight);
  visit("blame_weight", statistic.blame_weight);
  visit("top", statistic.top);
}

template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, TrainingRecord>
void for_each_field(Record& record, const Visit& visit) {
  visit("program_version", record.program_version);
  visit("backend", record.backend);
  visit("data_sha256", record.data_hash);
  visit("rows", record.rows);
  visit("held_out_rows", record.held_out_rows);
  visit("step_seconds", record.step_seconds);
  visit("training_losses", record.training_losses);
  visit("held_out_losses", record.held_out_losses);
  visit("best_epoch", record.best_epoch);
}

template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, Alignment>
void for_each_field(Record& alignment, const Visit& visit) {
  visit("step_ns", alignment.step);
  visit("holds", alignment.holds);
  visit("totals", alignment.totals);
  visit("off_when", alignment.off_when);
  visit("grace_rows", alignment.grace_rows);
  visit("timezone", alignment.timezone);
  visit("long", alignment.long_columns);
}

template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, Angle>
void for_each_field(Record& angle, const Visit& visit) {
  visit("signal", angle.signal);
  visit("period", angle.period);
  visit("first", angle.first);
  visit("cut", angle.cut);
}

template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, Trend>
void for_each_field(Record& trend, const Visit& visit) {
  visit("signal", trend.signal);
  visit("per_step", trend.per_step);
  visit("last_level", trend.last_level);
  visit("last_time", trend.last_time);
  visit("leap", trend.leap);
}

template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, EvidenceChannel>
void for_each_field(Record& channel, const Visit& visit) {
  visit("source", channel.source);
  visit("symptom", channel.symptom);
  visit("rows", channel.rows);
}

template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, Band>
void for_each_field(Record& band, const Visit& visit) {
  visit("source", band.source);
}

template <class Record, class Visit>
  requires std::is_same_v<std::remove_const_t<Record>, Sensitivity>
void for_each_field(Record& smallest, const Visit& visit) {
  visit("step", smallest.step);
  visit("offset", smallest.offset);
}

template <class AnyModel, class Visit>
void for_each_judging_list(AnyModel& model, const Visit& visit) {
  visit("angles", model.transforms.angles);
  visit("trends", model.transforms.trends);
  visit("evidence", model.evidence);
  visit("bands", model.bands);
  visit("sensitivity", model.sensitivity);
}

constexpr std::array<std::string_view, 4> kTimeKindNames{"rows", "numbers", "local", "utc"};

template <class Record>
void write_fields(Json& json, const Record& record) {
  for_each_field(record, [&](const char* key, const auto& value) { json[key] = value; });
}

template <class Record>
void read_fields(const Json& json, Record& record) {
  for_each_field(record, [&](const char* key, auto& value) { json.at(key).get_to(value); });
}

Json on_change_json(const Alignment& alignment) {
  Json list = Json::array();
  for (size_t signal = 0; signal < alignment.on_change.size(); ++signal) {
    if (const auto& usual = alignment.on_change[signal])
      list.push_back({{"signal", signal}, {"low", usual->low}, {"high", usual->high}});
  }
  return list;
}

void read_on_change(const Json& list, Alignment& alignment) {
  for (const Json& item : list) {
    const auto signal = item.at("signal").get<size_t>();
    if (signal >= alignment.holds.size()) throw InputError("the model's alignment is damaged");
    alignment.on_change.resize(alignment.holds.size());
    alignment.on_change[signal] = {item.at("low").get<double>(), item.at("high").get<double>()};
  }
}

}  // namespace

void to_json(Json& json, const Settings& settings) {
  json = {{"detector", settings.detector()},
          {"preset", settings.preset()},
          {"scaling", name_of(settings.scaling)}};
  for (const MemberOption& option : settings.options) {
    Json list = Json::array();
    for (const double value : option.values)
      list.push_back(option.whole ? Json(static_cast<std::uint64_t>(value)) : Json(value));
    json[std::string(option.name)] = list.size() == 1 ? list[0] : list;
  }
  write_fields(json, settings);
  json["conditions"] = settings.conditions;
  json["angles"] = settings.angles;
}

void from_json(const Json& json, Settings& settings) {
  settings = Settings(json.at("detector").get<std::string>(), json.at("preset").get<std::string>());
  settings.scaling = scaling_named(json.at("scaling").get<std::string>());
  // A file may be older than a member.
  for (const MemberOption& option : settings.options) {
    const auto given = json.find(option.name);
    if (given != json.end()) settings.set(option.name, {given->begin(), given->end()});
  }
  read_fields(json, settings);
  settings.conditions = json.value("conditions", settings.conditions);
  settings.angles = json.value("angles", settings.angles);
  settings.validate();
}

Json stored_settings(const Settings& settings) {
  Json json = settings;
  json["detector"] = settings.member_names();
  return json;
}

Settings read_stored_settings(Json json) {
  // What it meant in version 1, the last to store it.
  if (json.at("detector") == "auto") json["detector"] = "mscred,linear,pca,autoencoder";
  return json;
}

void to_json(Json& json, const Statistic& statistic) {
  write_fields(json, statistic);
}

void from_json(const Json& json, Statistic& statistic) {
  read_fields(json, statistic);
}

void to_json(Json& json, const SpikeHabit& habit) {
  json = {{"signal", habit.signal}, {"from", habit.from}, {"to", habit.to}};
}

void from_json(const Json& json, SpikeHabit& habit) {
  habit = {json.at("signal"), json.at("from"), json.at("to")};
}

void to_json(Json& json, const Group& group) {
  json = group.signals;
}

void from_json(const Json& json, Group& group) {
  json.get_to(group.signals);
}

void to_json(Json& json, const Alignment& alignment) {
  json = {{"times", kTimeKindNames.at(static_cast<size_t>(alignment.kind))}};
  write_fields(json, alignment);
  if (!alignment.good_codes.empty()) json["good_codes"] = alignment.good_codes;
  if (!alignment.on_change.empty()) json["on_change"] = on_change_json(alignment);
}

void from_json(const Json& json, Alignment& alignment) {
  read_fields(json, alignment);
  if (json.contains("good_codes")) json.at("good_codes").get_to(alignment.good_codes);
  if (json.contains("on_change")) read_on_change(json.at("on_change"), alignment);
  const auto* const kind = std::ranges::find(kTimeKindNames, json.at("times").get<std::string>());
  const auto too_long = [](size_t hold) { return hold > kLongestHoldRows; };
  const auto unknown = [&](size_t signal) { return signal >= alignment.holds.size(); };
  if (kind == kTimeKindNames.end() || alignment.step <= 0 ||
      std::ranges::any_of(alignment.holds, too_long) ||
      std::ranges::any_of(alignment.totals, unknown)) {
    throw InputError("the model's alignment is damaged");
  }
  alignment.kind = static_cast<TimeKind>(kind - kTimeKindNames.begin());
}

void to_json(Json& json, const TrainingRecord& record) {
  write_fields(json, record);
}

void from_json(const Json& json, TrainingRecord& record) {
  read_fields(json, record);
}

Json judging_json(const Model& model) {
  Json json{{"conditions", model.conditions},        {"last_time", model.last_time},
            {"settling_rows", model.settling_rows},  {"evidence_unit", model.evidence_unit},
            {"tail_rows", model.evidence_tail.rows}, {"tail_peaks", model.evidence_tail.peaks}};
  for_each_judging_list(model, [&](const char* key, const auto& list) {
    json[key] = Json::array();
    for (const auto& item : list) write_fields(json[key].emplace_back(), item);
  });
  return json;
}

void read_judging(const Json& json, Model& model) {
  json.at("conditions").get_to(model.conditions);
  json.at("settling_rows").get_to(model.settling_rows);
  json.at("last_time").get_to(model.last_time);
  json.at("evidence_unit").get_to(model.evidence_unit);
  json.at("tail_rows").get_to(model.evidence_tail.rows);
  json.at("tail_peaks").get_to(model.evidence_tail.peaks);
  for_each_judging_list(model, [&](const char* key, auto& list) {
    for (const Json& item : json.at(key)) read_fields(item, list.emplace_back());
  });
}

std::string as_flag(std::string_view key, const Json& value) {
  std::string text = value.dump();
  std::erase_if(text, [](char mark) { return mark == '"' || mark == '[' || mark == ']'; });
  return flag_of(std::string(key)) + " " + text;
}

}  // namespace mscred
