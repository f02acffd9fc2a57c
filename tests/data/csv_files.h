#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "data/reader.h"
#include "mscred/error.h"

namespace mscred {

/// Reads texts as the files a.csv, b.csv... of a scratch folder, which messages leave out.
class CsvFiles : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::vector<std::filesystem::path> write(const std::vector<std::string>& texts) const {
    std::vector<std::filesystem::path> paths;
    for (const std::string& text : texts) {
      paths.emplace_back(folder_ + static_cast<char>('a' + paths.size()) + ".csv");
      std::ofstream(paths.back(), std::ios::binary) << text;
    }
    return paths;
  }

  /// Writes each text at its path below a folder, and reads that.
  Series read_folder(const std::map<std::string, std::string>& texts,
                     const ReadOptions& options = {}) const {
    const std::filesystem::path folder = folder_ + "plant";
    std::filesystem::remove_all(folder);
    for (const auto& [name, text] : texts) {
      std::filesystem::create_directories((folder / name).parent_path());
      std::ofstream(folder / name, std::ios::binary) << text;
    }
    return read_series(std::vector{folder}, options);
  }

  Series read_all(const std::vector<std::string>& texts, const ReadOptions& options = {}) const {
    return read_series(write(texts), options);
  }

  Series read(const std::string& text, const ReadOptions& options = {}) const {
    return read_all({text}, options);
  }

  /// What `action` returns, or the message with which it refuses.
  template <class Action>
  std::string outcome_of(Action action) const {
    try {
      return action();
    } catch (const InputError& error) {
      return without_folder(error.what());
    }
  }

  std::string refusal_of_all(const std::vector<std::string>& texts,
                             const ReadOptions& options = {}) const {
    return outcome_of([&] {
      read_all(texts, options);
      return "no error";
    });
  }

  std::string refusal(const std::string& text, const ReadOptions& options = {}) const {
    return refusal_of_all({text}, options);
  }

  std::string notes(const Series& series) const {
    std::string all;
    for (const std::string& note : series.notes) all += without_folder(note) + "\n";
    return all;
  }

 private:
  std::string without_folder(std::string text) const {
    for (auto at = text.find(folder_); at != std::string::npos; at = text.find(folder_)) {
      text.erase(at, folder_.size());
    }
    return text;
  }

  std::string folder_ = testing::TempDir() + "mscred-data-" + std::to_string(getpid()) + "/";
};

}  // namespace mscred
