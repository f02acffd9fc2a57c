// SageMaker's training contract: `train`, with its flags and files in fixed places under a prefix.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>

#include "cli/flags.h"
#include "cli/interrupt.h"
#include "cli/staged_run.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/input_files.h"

namespace mscred::cli {
namespace {

namespace fs = std::filesystem;

/// Values are strings, into which some of SageMaker's clients put JSON. A list repeats the flag.
std::vector<std::string> hyperparameter_values(const nlohmann::json& given) {
  nlohmann::json value = given;
  if (given.is_string()) {
    auto inner = nlohmann::json::parse(given.get<std::string>(), nullptr, false);
    if (inner.is_string() || inner.is_array() || inner.is_null()) value = std::move(inner);
  }
  std::vector<std::string> texts;
  for (const nlohmann::json& item : value.is_array() ? value : nlohmann::json::array({value})) {
    if (item.is_structured()) throw InputError("a hyperparameter holds an object or nested lists.");
    std::string text = item.is_string() ? item.get<std::string>() : item.dump();
    if (!item.is_null() && !text.empty()) texts.push_back(std::move(text));
  }
  return texts;
}

std::vector<std::string> hyperparameter_flags(const fs::path& path) {
  if (!fs::exists(path)) return {};
  const auto given = nlohmann::json::parse(std::ifstream(path), nullptr, false);
  if (!given.is_object()) refuse("{} is not a JSON object.", printable(path.string()));
  std::vector<std::string> flags;
  for (const auto& [key, value] : given.items()) {
    if (key.starts_with("sagemaker_") || key.starts_with("_tuning")) continue;
    if (key == "out" || key == "resume" || key == "help")
      refuse("the hyperparameter {} has no use here. Drop it.", quote(key));
    std::string name = key;
    std::ranges::replace(name, '_', '-');
    for (const std::string& text : hyperparameter_values(value))
      flags.push_back(fmt::format("--{}={}", name, text));
  }
  return flags;
}

fs::path training_channel(const fs::path& data) {
  std::vector<std::string> channels;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(data, absent)) {
    if (entry.is_fifo()) throw InputError("Pipe mode is not supported. Use File or FastFile.");
    if (entry.is_directory()) channels.push_back(entry.path().filename());
  }
  std::erase(channels, "exclude");
  std::ranges::sort(channels);
  for (const char* name : {"train", "training"}) {
    if (is_listed(channels, name)) return data / name;
  }
  if (channels.size() == 1) return data / channels[0];
  refuse("{} has {}. Name the one with the normal history \"train\".", printable(data.string()),
         channels.empty() ? "no channel of data" : "the channels " + name_list(channels));
}

Exit run_training_job(const fs::path& prefix, Console console) {
  // As a container's first process, this one would ignore a SIGTERM that it has no handler for.
  catch_interrupts();
  std::vector<std::string> flags =
      hyperparameter_flags(prefix / "input/config/hyperparameters.json");
  const fs::path data = prefix / "input/data";
  flags.insert(flags.end(),
               {"--out", prefix / "model/model.mscred", "--", training_channel(data).string()});
  if (std::ranges::any_of(flags,
                          [](const std::string& flag) { return flag.starts_with("--label="); })) {
    fs::create_directories(prefix / "model");
    ClassifyTrainCommand classify = parse_classifier_hyperparameters(std::move(flags), console);
    return run_staged(std::move(classify), console);
  }
  TrainCommand train = parse_hyperparameters(std::move(flags), console);
  if (const std::array exclude{data / "exclude"}; fs::is_directory(exclude[0]))
    std::ranges::copy(list_files(exclude).files, std::back_inserter(train.exclusions));
  train.job_checkpoint = prefix / "checkpoints/model.checkpoint";
  for (const fs::path& output : {train.model, train.job_checkpoint})
    fs::create_directories(output.parent_path());
  return run_staged(std::move(train), console);
}

}  // namespace

void add_flags(CLI::App& app, SageMakerTrainCommand& command) {
  add_path(app, "--prefix", command.prefix, "The job's folder (default: /opt/ml)");
}

Exit run(const SageMakerTrainCommand& command, const Console& console) {
  std::error_code ignored;  // The first error matters more, and is in the log in any case.
  if (!fs::is_directory(command.prefix, ignored)) {
    refuse("{} is no folder. Outside SageMaker, name one with --prefix.",
           printable(command.prefix.string()));
  }
  const fs::path failure = command.prefix / "output/failure";
  fs::remove(failure, ignored);
  try {
    return run_training_job(command.prefix, console);
  } catch (const std::exception& error) {
    fs::create_directories(failure.parent_path(), ignored);
    std::ofstream(failure) << with_flags(error.what()) << '\n';
    throw;
  }
}

}  // namespace mscred::cli
