#pragma once

#include <deque>
#include <mutex>

#include "sinks/sink.h"

namespace mscred::sinks {

/// Sends plain text over SMTP.
class EmailSink final : public Sink {
 public:
  Outcome send(const Alert& alert, const Fields& destination, StopRequest stop) const override;
  void check(const Fields& destination) const override;

 private:
  bool has_sent(const std::string& key) const;
  void note_sent(const std::string& key) const;

  mutable std::mutex mutex_;
  /// The last mails' ids with their recipients, so that a retry for one spares the others.
  mutable std::deque<std::string> sent_;
};

}  // namespace mscred::sinks
