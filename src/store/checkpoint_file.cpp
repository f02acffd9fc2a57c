#include "store/checkpoint_file.h"

#include <fmt/format.h>

#include "core/atomic_file.h"
#include "core/option_names.h"
#include "core/path_name.h"
#include "core/text.h"
#include "store/model_json.h"
#include "store/tensor_file.h"

namespace mscred {
namespace {

constexpr FileFormat kCheckpointFormat{"checkpoint", 1};

constexpr std::string_view kFirstMoment = ".adam.mean";

template <class Run, class Visit>
void for_each_vector(Run& run, const Visit& visit) {
  for (auto& [network, state] : run.networks) {
    visit(network + ".weights", state.weights);
    visit(network + std::string(kFirstMoment), state.mean);
    visit(network + ".adam.mean_square", state.mean_square);
    visit(network + ".best_weights", state.best_weights);
    visit(network + ".step_losses", state.step_losses);
    visit(network + ".training_losses", state.training_losses);
    visit(network + ".held_out_losses", state.held_out_losses);
  }
}

void require_same_run(const TensorFile& file, const TrainingRun& run, const std::string& source) {
  if (file.text("data_sha256") != run.data_hash) {
    throw InputError(fmt::format(
        "{} was made from other data. Give the same files and columns, or drop `resume` to start "
        "afresh.",
        source));
  }
  const Json saved = read_stored_settings(Json::parse(file.text("settings")));
  const Json given = run.settings;
  for (const auto& [key, value] : given.items()) {
    const auto flag = [&name = key](const Json& setting) {
      return setting.empty() ? "no " + flag_of(name) : as_flag(name, setting);
    };
    if (saved.at(key) == value) continue;
    throw InputError(fmt::format(
        "{} was made with {}, not {}. Give the same flags, or drop `resume` to start afresh.",
        source, flag(saved.at(key)), flag(value)));
  }
}

/// With their own defaults, where neither run chose a value.
void adopt_members(const Settings& saved, Settings& given) {
  const Settings usual_now;
  const Settings usual_then(saved.member_names());
  given.members = saved.members;
  for (const MemberOption& option : usual_now.options) {
    const auto is_usual = [&](const Settings& own, const Settings& usual) {
      return std::ranges::equal(own.list(option.name), usual.list(option.name));
    };
    if (is_usual(given, usual_now) && is_usual(saved, usual_then))
      given.set(option.name, usual_then.list(option.name));
  }
}

}  // namespace

void save_checkpoint(const TrainingRun& run, const std::filesystem::path& path) {
  TensorFile file(kCheckpointFormat);
  file.put_text("data_sha256", run.data_hash);
  file.put_text("settings", stored_settings(run.settings).dump());
  Json lengths = Json::object();
  for_each_vector(run, [&](const std::string& name, const auto& values) {
    lengths[name] = values.size();
    file.put(name, values, {values.size()});
  });
  file.put_text("lengths", lengths.dump());
  AtomicFile output(path);
  output.write(file.bytes());
  output.commit();
}

void resume_from_checkpoint(TrainingRun& run, const std::filesystem::path& path) {
  const TensorFile file = TensorFile::read(path, kCheckpointFormat);
  try {
    // The default may have had other members when the run began.
    if (run.settings.detector() == "auto" &&
        Json::parse(file.text("settings")).at("detector") == "auto")
      adopt_members(read_stored_settings(Json::parse(file.text("settings"))), run.settings);
    require_same_run(file, run, printable(path_name(path)));
    const Json lengths = Json::parse(file.text("lengths"));
    for (const auto& [name, length] : lengths.items()) {
      if (name.ends_with(kFirstMoment)) run.networks[name.substr(0, name.rfind(kFirstMoment))];
    }
    for_each_vector(run, [&]<class T>(const std::string& name, std::vector<T>& values) {
      values = file.get<T>(name, {lengths.at(name).get<size_t>()});
    });
  } catch (const Json::exception& error) {
    file.reject(error.what());
  }
}

}  // namespace mscred
