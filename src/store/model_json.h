#pragma once

// The JSON form of a model's parts, which files and `info --json` share. The keys are part of the
// file formats.

#include "formats/json/json.h"
#include "sensors/model.h"

namespace mscred {

void to_json(Json& json, const Settings& settings);
/// Throws `InputError` for settings that training would refuse.
void from_json(const Json& json, Settings& settings);
/// For files, which name their members, since the default's may change.
Json stored_settings(const Settings& settings);
Settings read_stored_settings(Json json);
/// Without the vectors, which are tensors.
void to_json(Json& json, const Statistic& statistic);
void from_json(const Json& json, Statistic& statistic);
void to_json(Json& json, const SpikeHabit& habit);
void from_json(const Json& json, SpikeHabit& habit);
/// Only the signals' indices.
void to_json(Json& json, const Group& group);
void from_json(const Json& json, Group& group);
void to_json(Json& json, const Alignment& alignment);
/// Throws `InputError` for one that no series could have.
void from_json(const Json& json, Alignment& alignment);
void to_json(Json& json, const TrainingRecord& record);
void from_json(const Json& json, TrainingRecord& record);
/// What only a model that judges signals has, without the vectors that are tensors.
Json judging_json(const Model& model);
void read_judging(const Json& json, Model& model);

/// One setting as a user would type it, from its key and value: "--windows 2,10,30".
std::string as_flag(std::string_view key, const Json& value);

}  // namespace mscred
