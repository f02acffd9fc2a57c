#pragma once

#include <atomic>

#include "mscred/error.h"

namespace mscred {

/// Watches a flag that a signal handler or another thread may raise.
class StopRequest {
 public:
  StopRequest() = default;
  explicit StopRequest(const std::atomic<bool>& flag) : flag_(&flag) {}

  bool requested() const { return flag_ != nullptr && flag_->load(); }
  void throw_if_requested() const {
    if (requested()) throw Interrupted("interrupted");
  }

 private:
  const std::atomic<bool>* flag_ = nullptr;
};

}  // namespace mscred
