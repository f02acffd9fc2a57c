#include "store/model_file.h"

#include <fmt/format.h>

#include "core/atomic_file.h"
#include "core/path_name.h"
#include "core/text.h"
#include "sensors/fitting/grouping.h"
#include "sensors/fitting/threshold.h"
#include "store/model_json.h"
#include "store/network_weights.h"

namespace mscred {
namespace {

constexpr FileFormat kModelFormat{"model", kModelFormatVersion};

class EntryWriter final : public ModelEntries {
 public:
  EntryWriter(TensorFile& file, Json& scoring) : file_(file), scoring_(scoring) {}

  void tensor(const std::string& name, std::vector<float>& values,
              const TensorFile::Extents& shape) override {
    file_.put(name, values, shape);
  }
  void network(const std::string& prefix, const ParameterLayout& layout,
               std::vector<float>& weights) override {
    put_weights(file_, prefix, layout, weights);
  }
  void numbers(const char* key, std::span<double> values) override {
    scoring_[key] = values.size() == 1 ? Json(values[0]) : Json(values);
  }

 private:
  TensorFile& file_;
  Json& scoring_;
};

class EntryReader final : public ModelEntries {
 public:
  EntryReader(const TensorFile& file, const Json& scoring) : file_(file), scoring_(scoring) {}

  void tensor(const std::string& name, std::vector<float>& values,
              const TensorFile::Extents& shape) override {
    values = file_.get<float>(name, shape);
  }
  void network(const std::string& prefix, const ParameterLayout& layout,
               std::vector<float>& weights) override {
    weights = get_weights(file_, prefix, layout);
  }
  void numbers(const char* key, std::span<double> values) override {
    const Json& stored = scoring_.at(key);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = values.size() == 1 ? stored : stored.at(i);
  }

 private:
  const TensorFile& file_;
  const Json& scoring_;
};

/// Calls visit(name, values, shape) for every tensor but the members' own.
template <class AnyModel, class Visit>
void for_each_tensor(AnyModel& model, size_t peaks, const Visit& visit) {
  using Extents = TensorFile::Extents;
  const Extents each{model.signals.size()};
  visit("scaler.offset", model.scaler.offset, each);
  visit("scaler.scale", model.scaler.scale, each);
  visit("scaler.mean", model.scaler.mean, each);
  visit("scaler.deviation", model.scaler.deviation, each);
  visit("normal.low", model.normal_low, each);
  visit("normal.high", model.normal_high, each);
  const auto for_each_signal = [&](size_t count) { return Extents{each[0], count}; };
  visit("normal.edges", model.distribution.edges, for_each_signal(Distribution::kEdges));
  visit("normal.shares", model.distribution.shares, for_each_signal(Distribution::kBins));
  visit("related.signals", model.relations.partners, for_each_signal(Relations::kPartners));
  visit("related.correlations", model.relations.correlations,
        for_each_signal(Relations::kPartners));
  visit("tail.peaks", model.tail.peaks, Extents{peaks});
  for (auto& statistic : model.statistics) {
    visit("statistic." + statistic.name + ".deviation", statistic.deviation, each);
    visit("statistic." + statistic.name + ".damping", statistic.damping, each);
    if (model.needs.judges_signals)
      visit("statistic." + statistic.name + ".most_lasting", statistic.most_lasting, each);
  }
  for (auto& channel : model.evidence) {
    const std::string prefix =
        fmt::format("evidence.{}.{}.", channel.source, static_cast<int>(channel.symptom));
    visit(prefix + "centre", channel.centre, each);
    visit(prefix + "drift", channel.drift, each);
    visit(prefix + "untidiness", channel.untidiness, each);
    visit(prefix + "widest", channel.widest, each);
    visit(prefix + "unit", channel.unit, each);
    visit(prefix + "tolerance", channel.tolerance, Extents{channel.rows.size(), each[0]});
  }
  for (auto& band : model.bands) {
    visit("band." + band.source + ".reach", band.reach, each);
    visit("band." + band.source + ".usual", band.usual, each);
  }
}

bool has_each_signal_once(const Model& model) {
  std::vector<size_t> all;
  for (const Group& group : model.groups) {
    if (group.signals.empty() || !std::ranges::is_sorted(group.signals)) return false;
    all.insert(all.end(), group.signals.begin(), group.signals.end());
  }
  std::ranges::sort(all);
  return all == group_of_all(model.signals.size()).signals;
}

/// Calls visit(key, value) for every part of the `scoring` metadata.
template <class AnyModel, class Count, class Visit>
void for_each_scoring_field(AnyModel& model, Count& peaks, const Visit& visit) {
  visit("clip", model.scaler.clip);
  visit("stride", model.stride);
  visit("statistics", model.statistics);
  visit("unit", model.score_unit);
  visit("threshold", model.alarm.threshold);
  visit("release", model.alarm.release);
  visit("min_length", model.alarm.min_length);
  visit("tail_rows", model.tail.rows);
  visit("tail_median", model.tail.median);
  visit("tail_peaks", peaks);
}

bool can_judge(const Model& model) {
  const auto is_signal = [&](size_t signal) { return signal < model.signals.size(); };
  const auto is_source = [&](const std::string& name) {
    return model.place_of(name) < model.predictors.size();
  };
  const auto has_band = [&](const Band& band) {
    return is_source(band.source) && model.predictors[model.place_of(band.source)].gives_band;
  };
  const auto has_averages = [&](const EvidenceChannel& channel) {
    return is_source(channel.source) && !channel.rows.empty() &&
           std::ranges::min(channel.rows) >= 1;
  };
  return std::ranges::all_of(model.conditions, is_signal) &&
         std::ranges::all_of(model.transforms.angles, is_signal, &Angle::signal) &&
         std::ranges::all_of(model.transforms.trends, is_signal, &Trend::signal) &&
         std::ranges::all_of(model.bands, has_band) &&
         std::ranges::all_of(model.evidence, has_averages) && model.evidence_unit > 0 &&
         model.evidence.empty() == model.evidence_tail.peaks.empty() &&
         (model.bands.empty() || !model.evidence.empty()) &&
         (model.sensitivity.empty() || model.sensitivity.size() == model.signals.size());
}

bool can_score(const Model& model, size_t peaks) {
  const auto sound = [&](const Statistic& statistic) {
    return model.place_of(statistic) < model.predictors.size() && statistic.residual_rows >= 1 &&
           statistic.square_rows >= 1 && statistic.top > 0;
  };
  const auto has_no_statistics = [](const auto& member) { return member->statistics().empty(); };
  const auto is_known = [&](const SpikeHabit& habit) {
    return habit.signal < model.signals.size();
  };
  return std::ranges::all_of(model.scaler.habits, is_known) &&
         model.units.size() == model.signals.size() &&
         model.alignment.holds.size() == model.signals.size() && model.stride > 0 &&
         model.scaler.clip > 0 && model.score_unit > 0 && peaks > 0 && model.alarm.min_length > 0 &&
         model.statistics.empty() == std::ranges::all_of(model.members, has_no_statistics) &&
         std::ranges::all_of(model.statistics, sound);
}

Settings settings_in(const TensorFile& file) {
  try {
    return read_stored_settings(Json::parse(file.text("settings")));
  } catch (const InputError& error) {
    file.reject(error.what());
  }
}

Model read_entries(const TensorFile& file) {
  const auto part = [&](const char* key) { return Json::parse(file.text(key)); };
  Model model(settings_in(file));
  part("signals").get_to(model.signals);
  part("units").get_to(model.units);
  part("alignment").get_to(model.alignment);
  if (file.has_text("spikes")) part("spikes").get_to(model.scaler.habits);
  part("groups").get_to(model.groups);
  part("training").get_to(model.record);
  part("format_version").get_to(model.file_version);
  if (model.needs.judges_signals) read_judging(part("judging"), model);
  const Json scoring = part("scoring");
  size_t peaks = 0;
  for_each_scoring_field(model, peaks,
                         [&](const char* key, auto& value) { scoring.at(key).get_to(value); });
  if (model.signals.empty()) file.reject("it has no signals");
  if (!has_each_signal_once(model) || !can_score(model, peaks) || !can_judge(model))
    file.reject("it cannot score");
  for_each_tensor(model, peaks,
                  [&]<class T>(const std::string& name, std::vector<T>& values, const auto& shape) {
                    values = file.get<T>(name, shape);
                  });
  EntryReader entries(file, scoring);
  for (const auto& member : model.members) member->serialize(entries, model);
  return model;
}

}  // namespace

std::string model_bytes(const Model& model) {
  const size_t peaks = model.tail.peaks.size();
  Json scoring;
  for_each_scoring_field(model, peaks,
                         [&](const char* key, const auto& value) { scoring[key] = value; });
  TensorFile file(kModelFormat);
  EntryWriter entries(file, scoring);
  Json members = Json::array();
  for (size_t member = 0; member < model.members.size(); ++member) {
    model.members[member]->serialize(entries, model);
    members.push_back(
        {{"name", model.settings.members[member]->name}, {"weight", model.weight_of(member)}});
  }
  file.put_text("members", members.dump());
  file.put_text("detector", model.settings.member_names());
  file.put_text("signals", Json(model.signals).dump());
  file.put_text("units", Json(model.units).dump());
  file.put_text("alignment", Json(model.alignment).dump());
  if (!model.scaler.habits.empty()) file.put_text("spikes", Json(model.scaler.habits).dump());
  file.put_text("groups", Json(model.groups).dump());
  file.put_text("settings", stored_settings(model.settings).dump());
  file.put_text("training", Json(model.record).dump());
  file.put_text("threshold", Json(model.threshold()).dump());
  file.put_text("scoring", scoring.dump());
  if (model.needs.judges_signals) file.put_text("judging", judging_json(model).dump());
  for_each_tensor(model, peaks,
                  [&](const std::string& name, const auto& values, const auto& shape) {
                    file.put(name, values, shape);
                  });
  return file.bytes();
}

void save_model(const Model& model, const std::filesystem::path& path) {
  write_whole_file(path, model_bytes(model));
}

std::string read_model_bytes(const std::filesystem::path& path) {
  return TensorFile::read_bytes(path, kModelFormat);
}

Model load_model(const std::filesystem::path& path) {
  return model_from(read_model_bytes(path), printable(path_name(path)));
}

Model model_from(std::string bytes, const std::string& source) {
  const TensorFile file = TensorFile::from_bytes(std::move(bytes), source, kModelFormat);
  Model model;
  try {
    model = read_entries(file);
  } catch (const Json::exception& error) {
    file.reject(error.what());
  }
  for (const float partner : model.relations.partners) {
    const bool known = partner >= 0 && partner < static_cast<float>(model.signals.size());
    if (!known) file.reject("a related signal is unknown");
  }
  // The rate is what the user chose. A threshold that was extrapolated too far for it comes down.
  if (!model.settings.false_alarms.empty()) set_false_alarms(model, model.settings.false_alarms);
  model.checksum = file.text("checksum");
  return model;
}

}  // namespace mscred
