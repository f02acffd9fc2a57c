#pragma once

#include <atomic>
#include <mutex>

#include "server/http_error.h"

namespace mscred::server {

/// A stream takes one batch at a time.
class Turns {
 public:
  using Turn = std::unique_lock<std::timed_mutex>;

  /// Throws a 503 rather than let one busy stream keep every thread waiting.
  Turn wait() {
    constexpr int kMostLongWaiters = 2;
    Turn turn(mutex_, std::chrono::milliseconds(500));
    if (turn) return turn;
    if (++long_waiters_ <= kMostLongWaiters) turn.lock();
    --long_waiters_;
    if (!turn)
      throw HttpError(503, "the stream is busy with another batch. Send this one again.", 1);
    return turn;
  }

  Turn if_free() { return {mutex_, std::try_to_lock}; }
  Turn insist() { return Turn(mutex_); }

 private:
  std::timed_mutex mutex_;
  std::atomic<int> long_waiters_ = 0;
};

}  // namespace mscred::server
