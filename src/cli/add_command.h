#pragma once

#include <CLI/CLI.hpp>

#include "cli/staged_run.h"

namespace mscred::cli {

template <class Command>
void add_command(CLI::App& program, const char* name, const char* help, Exit& exit) {
  CLI::App& app = *program.add_subcommand(name, help);
  const auto command = std::make_shared<Command>();
  const auto console = std::make_shared<Console>();
  add_flags(app, *command);
  app.add_flag("--json", console->json, "Print the result as one JSON document");
  app.add_flag("--quiet", console->quiet, "Print no progress or notes");
  app.callback([command, console, &exit] { exit = run_staged(*command, *console); });
}

}  // namespace mscred::cli
