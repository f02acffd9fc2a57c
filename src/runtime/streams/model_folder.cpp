#include "runtime/streams/model_folder.h"

#include <sys/stat.h>

#include "core/lists.h"
#include "data/refuse.h"
#include "runtime/errors.h"
#include "runtime/log.h"
#include "store/classifier_file.h"

namespace mscred::runtime {

ModelFolder::ModelFolder(std::filesystem::path folder) : folder_(std::move(folder)) {
  if (std::error_code unknown; !is_directory(folder_, unknown)) {
    refuse("{} is no folder. Name the one that holds the .mscred files.",
           printable(folder_.string()));
  }
  scan();
}

void ModelFolder::scan() {
  // A file that is deleted and then copied in again is away for a moment.
  constexpr int kMostMissedScans = 2;
  const std::filesystem::directory_iterator files(folder_);
  for (auto& [name, sighting] : sightings_) ++sighting.missed_scans;
  for (const std::filesystem::path& file : files) {
    if (file.extension() == ".mscred" && !file.filename().string().starts_with('.')) look_at(file);
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(sightings_, [&](const auto& item) {
    if (item.second.missed_scans <= kMostMissedScans) return false;
    log_line("the model {} was removed.", quote(item.first));
    entries_.erase(item.first);
    return true;
  });
}

void ModelFolder::look_at(const std::filesystem::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  const std::string name = file.stem().string();
  const Sighting now{{static_cast<std::int64_t>(status.st_ino), status.st_size,
                      status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
  if (std::exchange(sightings_[name], now).stamp == now.stamp) return;
  try {
    auto loaded = load_model_or_classifier(file);
    Entry fresh{.path = file,
                .loaded = seconds_now(),
                .bytes = static_cast<std::uintmax_t>(status.st_size)};
    if (auto* const model = std::get_if<Model>(&loaded)) {
      fresh.model = std::make_shared<const Model>(std::move(*model));
    } else {
      fresh.classifier =
          std::make_shared<const ClassifierModel>(std::get<ClassifierModel>(std::move(loaded)));
    }
    const std::scoped_lock lock(mutex_);
    Entry& entry = entries_[name];
    entry.error.clear();
    if (entry.in_use() && entry.checksum() == fresh.checksum()) return;
    if (entry.in_use()) log_line("the model {} was replaced.", quote(name));
    entry = std::move(fresh);
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    entries_[name].error = error.what();
    log_line("{}{}", error.what(),
             entries_[name].in_use() ? " The model before it stays in use." : "");
  }
}

std::map<std::string, ModelFolder::Entry> ModelFolder::entries() const {
  const std::scoped_lock lock(mutex_);
  return entries_;
}

ModelFolder::Entry ModelFolder::find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() ? Entry() : found->second;
}

std::shared_ptr<const Model> ModelFolder::get(const std::string& name) const {
  if (auto model = entry(name).model) return model;
  throw NotFound(fmt::format("{} is a classifier, which takes records at its stream's /records.",
                             quote(name)));
}

std::shared_ptr<const ClassifierModel> ModelFolder::classifier(const std::string& name) const {
  if (auto found = entry(name).classifier) return found;
  throw NotFound(
      fmt::format("{} is no classifier, and takes rows at its stream's /rows.", quote(name)));
}

ModelFolder::Entry ModelFolder::entry(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = entries_.find(name); found != entries_.end()) {
    if (found->second.in_use()) return found->second;
    throw NotFound(
        fmt::format("the model {} could not be loaded. The server's log says why.", quote(name)));
  }
  const auto names = mapped(entries_, [](const auto& item) { return item.first; });
  not_found(fmt::format(
      "model {}{}", quote(name),
      names.empty() ? "" : ". The closest is " + quote(closest_name(name.substr(0, 255), names))));
}

}  // namespace mscred::runtime
