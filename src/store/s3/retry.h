#pragma once

#include <chrono>
#include <thread>

#include "net/http_client.h"

namespace mscred {

/// No reply, or one that the same request may not get again.
inline bool is_passing_fault(const HttpReply& reply) {
  return reply.status == 0 || reply.status == 408 || reply.status == 429 ||
         (reply.status >= 500 && reply.status != 501);
}

/// Spaces out five attempts at one request.
class Retry {
 public:
  explicit Retry(StopRequest stop) : stop_(stop) {}

  /// Waits before the next attempt, or says that none is left. Throws `Interrupted`.
  bool wait() {
    stop_.throw_if_requested();
    if (pause_ > kLongestPause) return false;
    std::this_thread::sleep_for(pause_);
    pause_ *= 2;
    return true;
  }

 private:
  static constexpr std::chrono::milliseconds kLongestPause{1600};
  StopRequest stop_;
  std::chrono::milliseconds pause_{200};
};

}  // namespace mscred
