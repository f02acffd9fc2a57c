#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "records/classifier_model.h"
#include "sensors/model.h"

namespace mscred::runtime {

/// The .mscred files of a folder, by their names without that ending.
class ModelFolder {
 public:
  struct Entry {
    // The last that could be loaded is one of these.
    std::shared_ptr<const Model> model;
    std::shared_ptr<const ClassifierModel> classifier;
    std::string error;  ///< why the file as it is now cannot
    std::filesystem::path path;
    std::int64_t loaded = 0;
    std::uintmax_t bytes = 0;

    bool in_use() const { return model || classifier; }
    std::string checksum() const { return classifier ? classifier->checksum : model->checksum; }
  };

  /// Throws `InputError` if it is no folder.
  explicit ModelFolder(std::filesystem::path folder);

  /// Loads the files that have changed. One thread calls it.
  void scan();

  const std::filesystem::path& path() const { return folder_; }
  std::map<std::string, Entry> entries() const;
  /// An empty one if there is none.
  Entry find(const std::string& name) const;
  /// Each throws `NotFound` that names the closest, or says that the model is of the other kind.
  Entry entry(const std::string& name) const;
  std::shared_ptr<const Model> get(const std::string& name) const;
  std::shared_ptr<const ClassifierModel> classifier(const std::string& name) const;

 private:
  struct Sighting {
    std::array<std::int64_t, 4> stamp{};  ///< changes with the file
    int missed_scans = 0;
  };

  void look_at(const std::filesystem::path& file);

  std::filesystem::path folder_;
  std::map<std::string, Sighting> sightings_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace mscred::runtime
