#include <fmt/format.h>

#include <cstdlib>

#include "cli/flags.h"
#include "cli/interrupt.h"
#include "core/refuse.h"
#include "core/text.h"
#include "runtime/storage/database.h"
#include "store/result_json.h"

namespace mscred::cli {
namespace {

server::Announcer announcer(const Console& console) {
  const auto listening = [&console](const server::Invitation& invitation) {
    Json document{{"url", invitation.url}, {"setup_code", nullptr}, {"setup_link", nullptr}};
    std::string text = fmt::format("Listening on {}\n", invitation.url);
    if (!invitation.setup_code.empty()) {
      document["setup_code"] = invitation.setup_code;
      document["setup_link"] = invitation.setup_link;
      text += fmt::format("Setup code: {}\nMake the first account at {}\n", invitation.setup_code,
                          invitation.setup_link);
    }
    Console::print_now(console.json ? json_text(document) + '\n' : text);
  };
  return {listening, Console::print_now};
}

std::uint16_t sagemaker_port() {
  const char* const variable = std::getenv("SAGEMAKER_BIND_TO_PORT");
  const std::string_view text = variable != nullptr ? variable : "8080";
  const auto port = number_in<std::uint16_t>(text);
  if (!port) refuse("SAGEMAKER_BIND_TO_PORT is {}, which is no port.", quote(text));
  return *port;
}

}  // namespace

void add_flags(CLI::App& app, ServeCommand& command) {
  server::ServerOptions& options = command.options;
  add_path(app, "--config", options.config, "A TOML file of sources, rules and settings");
  app.add_flag("--check", command.only_checks, "Check that file, and exit")->needs("--config");
  add_path(app, "--models", options.models,
           "A folder of .mscred files, each a stream (default: DATA/models)");
  add_path(app, "--data", options.data, "The folder for the database");
  app.add_option("--host", options.host, "The address to listen on (default: 127.0.0.1)");
  add_count(app, "--port", options.port, "0 takes a free one (default: 8080)");
  add_path(app, "--tls-cert", options.tls_cert, "Speak https, with these certificates in PEM");
  add_path(app, "--tls-key", options.tls_key, "Their private key");
  app.add_option("--url", options.url, "Where browsers reach it, if through a proxy");
  app.add_option("--cloudwatch", options.cloudwatch, "Print embedded metrics every minute")
      ->type_name("NAMESPACE");
  add_path(app, "--geoip", options.geoip, "A MaxMind-format database, for a map of sources");
  app.add_flag("--demo", options.demo, "Simulate machines and a network; needs no other flag");
  app.add_option("--device", "The server scores on the CPU")->check(CLI::IsMember({"auto", "cpu"}));
  add_count(app, "--threads", options.threads,
            "The most threads for quick requests, and for slow ones");
}

void add_flags(CLI::App& app, SageMakerServeCommand& command) {
  add_path(app, "--prefix", command.prefix, "The folder that holds model/ (default: /opt/ml)");
  app.add_option("--host", command.host, "The address to listen on")->capture_default_str();
}

void add_flags(CLI::App& app, TokenCommand& command) {
  add_path(app, "--data", command.data, "The server's folder for the database")->required();
  app.add_option("--role", command.role, "admin, operator, viewer or ingest")->required();
  app.add_option("--name", command.name, "What the dashboard calls it")->capture_default_str();
}

void add_flags(CLI::App& app, BackupCommand& command) {
  add_path(app, "--data", command.data, "The server's folder for the database")->required();
  add_path(app, "-o,--out", command.copy, "The file to write")->required();
}

Exit run(const ServeCommand& command, const Console& console) {
  if (!command.only_checks) {
    const StopRequest stop = catch_interrupts();
    server::serve(command.options, announcer(console), stop, catch_hang_ups());
    return Exit::done;
  }
  const auto [sources, rules, streams] = server::check_config(command.options);
  console.result({{"sources", sources}, {"rules", rules}, {"streams", streams}},
                 fmt::format("{} is sound, with {}, {} and settings for {}.\n",
                             printable(command.options.config.string()), counted(sources, "source"),
                             counted(rules, "rule"), counted(streams, "stream pattern")));
  if (rules == 0) console.note("It has no [[rule]], so only the dashboard's rules send alerts.");
  return Exit::done;
}

Exit run(const SageMakerServeCommand& command, const Console& console) {
  server::serve_sagemaker({command.prefix / "model", command.host, sagemaker_port()},
                          announcer(console), catch_interrupts());
  return Exit::done;
}

Exit run(const TokenCommand& command, const Console& console) {
  if (std::error_code unknown; !exists(command.data / "mscred.db", unknown)) {
    console.note(fmt::format("{} had no database. The token works once a server has it as --data.",
                             printable(command.data.string())));
  }
  const std::string token = server::issue_token(command.data, command.name, command.role);
  console.result({{"token", token}, {"role", command.role}}, token + '\n');
  return Exit::done;
}

Exit run(const BackupCommand& command, const Console& console) {
  runtime::back_up(command.data, command.copy);
  console.result({{"backup", command.copy.string()}, {"bytes", file_size(command.copy)}},
                 fmt::format("Wrote {}\n", printable(command.copy.string())));
  return Exit::done;
}

}  // namespace mscred::cli
