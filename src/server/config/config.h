#pragma once

#include "net/tls_identity.h"
#include "server/config/toml_file.h"
#include "server/server.h"
#include "server/server_context.h"

namespace mscred::server {

/// All that the flags and the settings file say, checked.
struct Config {
  /// Both throw `InputError`. A flag goes before the file.
  static Config load(const ServerOptions& flags);
  static Config read(const ServerOptions& flags, const TomlFile& file);

  /// Puts in use all that can change while the server runs. If it throws, nothing has changed.
  void apply(ServerContext& context) const;
  /// Whether the other differs in something that only a start can change.
  bool needs_restart_for(const Config& other) const;

  ServerOptions options;
  std::shared_ptr<TlsIdentity> tls;
  std::map<std::string, std::int64_t> preferences;
  std::vector<sources::SourceSettings> sources;
  std::vector<FileRules::Rule> rules;
  Json streams = Json::array();  ///< as `replace_training_settings` takes them
};

}  // namespace mscred::server
