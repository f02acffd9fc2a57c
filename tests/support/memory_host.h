#pragma once

#include "sources/source.h"

namespace mscred::testing {

/// Keeps a source's cursors as the database does, as text, and nothing else.
class MemoryHost final : public sources::SourceHost {
 public:
  void store(sources::SeriesBatch /*batch*/) override {}
  void store_traffic(const std::string& /*stream*/, capture::Traffic /*traffic*/,
                     const capture::CaptureCounts& /*counts*/) override {}
  Json cursor(const std::string& key) override {
    return cursors_.contains(key) ? Json::parse(cursors_.at(key)) : Json();
  }
  void save_cursor(const std::string& key, const Json& cursor) override {
    cursors_[key] = json_text(cursor);
  }
  void note_up() override {}
  void note_down(const std::string& /*reason*/) override {}

 private:
  std::map<std::string, std::string> cursors_;
};

}  // namespace mscred::testing
