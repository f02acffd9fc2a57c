#pragma once

#include <filesystem>
#include <functional>

#include "formats/json/fields.h"

namespace mscred::server {

/// A file of settings, with the environment's values in place of each ${NAME}. Its errors name
/// their line, and hold none of those values.
class TomlFile {
 public:
  /// All throw `InputError`.
  static TomlFile load(const std::filesystem::path& path);
  TomlFile(std::filesystem::path path, std::string_view text);

  /// Each has `read` look at the fields: of the top, of [name] if it is there, of each [[name]].
  using Reader = std::function<void(const Fields&)>;
  void read_top(const Reader& read) const { read_at("", top_, read); }
  void read_table(const std::string& name, const Reader& read) const;
  void read_tables(const std::string& name, const Reader& read) const;

 private:
  class Converter;

  void read_at(const std::string& place, const Json& table, const Reader& read) const;
  [[noreturn]] void fail(std::size_t line, std::string message) const;

  std::filesystem::path path_;
  Json top_;
  std::map<std::string, std::size_t> lines_;      ///< by place, such as /source/0/url
  std::map<std::string, std::string> variables_;  ///< those that it uses
};

}  // namespace mscred::server
