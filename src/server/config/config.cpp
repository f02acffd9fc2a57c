#include "server/config/config.h"

#include "net/ip_places.h"
#include "runtime/learning/training_settings.h"
#include "server/rule_fields.h"

namespace mscred::server {
namespace {

constexpr size_t kMostSources = 100;

/// As a browser writes an origin.
std::string checked_origin(std::string url, const char* setting) {
  if (url.ends_with('/')) url.pop_back();
  if (url.empty()) return url;
  if (host_of(url).empty() || url.find_first_of("/?#@", url.find("://") + 3) != std::string::npos) {
    refuse("{} {} must be a scheme and a host with no path, such as https://mscred.example.com.",
           setting, quote(url));
  }
  if (url.ends_with(url.starts_with("https") ? ":443" : ":80")) url.erase(url.rfind(':'));
  return url;
}

void load_tls(Config& config) {
  const ServerOptions& options = config.options;
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    throw FieldError(options.tls_key.empty() ? "tls_cert" : "tls_key",
                     "TLS needs both a certificate and its key.");
  }
  if (!options.tls_cert.empty()) config.tls = load_tls_identity(options.tls_cert, options.tls_key);
}

void read_server_table(const Fields& fields, Config& config) {
  Fields::Names known{"data",     "models",  "host",  "port",      "url",
                      "tls_cert", "tls_key", "geoip", "cloudwatch"};
  for (const auto& [name, value, least, most] : Preferences::kNumbers) {
    known.emplace_back(name);
    if (fields.has(name)) config.preferences[name] = fields.whole(name, least, most);
  }
  fields.allow_only(known);
  ServerOptions& options = config.options;
  const auto unless_given = [&](const char* name, auto& option) {
    if (fields.has(name) && option.empty()) option = fields.label(name, 4096);
  };
  unless_given("data", options.data);
  unless_given("models", options.models);
  unless_given("host", options.host);
  unless_given("url", options.url);
  unless_given("tls_cert", options.tls_cert);
  unless_given("tls_key", options.tls_key);
  unless_given("geoip", options.geoip);
  unless_given("cloudwatch", options.cloudwatch);
  if (fields.has("port"))
    options.port =
        options.port.value_or(static_cast<std::uint16_t>(fields.whole("port", 0, 65535)));
  options.url = in_field("url", [&] { return checked_origin(options.url, "\"url\""); });
  if (fields.has("geoip")) in_field("geoip", [&] { IpPlaces(options.geoip).kind(); });
  if (fields.has("tls_cert") || fields.has("tls_key")) load_tls(config);
}

/// One with no name of its own is called by its kind, and a number if that is taken.
std::string distinct_name(const Fields& fields, const std::vector<std::string>& taken) {
  const std::string first = fields.text_or("name", fields.text("kind"));
  std::string name = first;
  for (int number = 2; is_listed(taken, name); ++number) {
    if (fields.has("name")) throw FieldError("name", "another has this name already.");
    name = fmt::format("{}-{}", first, number);
  }
  return name;
}

void read_source_table(const Fields& fields, Config& config) {
  using sources::SourceSettings;
  SourceSettings source = SourceSettings::read(fields);
  source.name = distinct_name(fields, mapped(config.sources, &SourceSettings::name));
  if (source.is_written_to &&
      std::ranges::count(config.sources, source.kind, &SourceSettings::kind) > 0)
    throw FieldError("kind", "there can be only one source of this kind.");
  if (config.sources.size() == kMostSources) refuse("the limit is {} sources.", kMostSources);
  config.sources.push_back(std::move(source));
}

void read_rule_table(const Fields& fields, Config& config) {
  const Json destination = destination_in(fields);
  sink_of_kind(sinks::all_sinks(), fields.text("kind")).check(Fields(destination));
  RuleFields rule = read_rule_fields(fields);
  rule.name = distinct_name(
      fields, mapped(config.rules, [](const auto& one) { return one.fields.name.value_or(""); }));
  rule.url.reset();
  rule.stream = rule.stream.value_or("*");
  rule.severity = rule.severity.value_or(0);
  rule.enabled = rule.enabled.value_or(true);
  if (std::ssize(config.rules) == kMostRules) refuse("the limit is {} rules.", kMostRules);
  config.rules.push_back({rule, destination});
}

void read_stream_table(const Fields& fields, Config& config) {
  Json settings = fields.json();
  settings.erase("name");
  TrainingSettings::check(settings);
  settings["stream"] = fields.label("name", 255);
  config.streams.push_back(std::move(settings));
}

}  // namespace

Config Config::load(const ServerOptions& flags) {
  return read(flags, flags.config.empty() ? TomlFile("", "") : TomlFile::load(flags.config));
}

Config Config::read(const ServerOptions& flags, const TomlFile& file) {
  Config config{.options = flags};
  config.options.url = checked_origin(flags.url, "--url");
  file.read_top([](const Fields& top) { top.allow_only({"server", "source", "rule", "stream"}); });
  file.read_table("server", [&](const Fields& fields) { read_server_table(fields, config); });
  file.read_tables("source", [&](const Fields& fields) { read_source_table(fields, config); });
  file.read_tables("rule", [&](const Fields& fields) { read_rule_table(fields, config); });
  file.read_tables("stream", [&](const Fields& fields) { read_stream_table(fields, config); });
  if (!config.tls) load_tls(config);
  return config;
}

void Config::apply(ServerContext& context) const {
  context.file_rules.replace(context.database, rules, [&](Sql& sql) {
    replace_training_settings(sql, streams, /*are_from_file=*/true);
    for (const auto& [name, value] : preferences) Preferences::store(sql, name.c_str(), value);
  });
  context.sources.configure(sources);
}

bool Config::needs_restart_for(const Config& other) const {
  const auto fixed = [](const ServerOptions& one) {
    return std::tuple(one.data, one.models, one.host, one.port, one.url, one.geoip, one.cloudwatch,
                      one.tls_cert.empty());
  };
  return fixed(options) != fixed(other.options);
}

}  // namespace mscred::server
