#pragma once

#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "runtime/incidents/file_rules.h"
#include "runtime/streams/streams.h"
#include "sinks/sink.h"

namespace mscred::runtime {

/// Delivers the outbox. Each rule's alerts go in order, on a thread of the rule's own, so that a
/// dead destination holds up no other.
class AlertSender {
 public:
  /// `url` is the dashboard's, for links.
  AlertSender(Database& database, const Streams& streams, const FileRules& file_rules,
              sinks::Sinks sinks, std::string url);
  /// Gives what is due a few seconds. The rest is sent after the next start.
  ~AlertSender();
  AlertSender(const AlertSender&) = delete;
  AlertSender& operator=(const AlertSender&) = delete;

 private:
  void dispatch();
  void dispatch_refreshes();
  /// For one of `enabled_rules`.
  void refresh(const Json& rule);
  Fields destination(std::int64_t rule) const;
  /// Returns whether the rule's next alert may follow.
  bool deliver_next(std::int64_t rule);
  sinks::Outcome send(const Json& alert) const;

  Database& database_;
  const Streams& streams_;
  const FileRules& file_rules_;
  sinks::Sinks sinks_;
  std::string url_;
  std::atomic<bool> aborting_ = false;
  std::map<std::int64_t, std::future<void>> deliveries_;                          ///< by rule
  std::map<std::int64_t, std::chrono::steady_clock::time_point> next_refreshes_;  ///< likewise
  std::chrono::steady_clock::time_point next_look_;
  std::jthread dispatcher_;
};

}  // namespace mscred::runtime
