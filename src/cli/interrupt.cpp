#include "cli/interrupt.h"

#include <csignal>

namespace mscred::cli {
namespace {

std::atomic<bool> requested = false;
std::atomic<bool> hung_up = false;

void request_stop(int /*signal*/) {
  requested = true;
}

}  // namespace

StopRequest catch_interrupts() {
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  // Under nohup a hang-up is ignored, and must stay so.
  if (std::signal(SIGHUP, request_stop) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  return StopRequest(requested);
}

std::atomic<bool>& catch_hang_ups() {
  std::signal(SIGHUP, [](int /*signal*/) { hung_up = true; });
  return hung_up;
}

}  // namespace mscred::cli
