#pragma once

#include "runtime/sources/running_source.h"

namespace mscred::runtime {

/// All of a server's sources.
class SourceSet {
 public:
  SourceSet(Streams& streams, Database& database, const LiveBroadcaster& live);
  ~SourceSet() { stop(); }
  SourceSet(const SourceSet&) = delete;
  SourceSet& operator=(const SourceSet&) = delete;

  /// Their names must differ. One whose settings are as before goes on undisturbed. One thread
  /// calls this and `stop`.
  void configure(std::span<const sources::SourceSettings> wanted);
  void stop();
  /// Opens an incident for each that has been down for too long, and closes those that are over.
  void poll();

  /// The one of a kind that is written to.
  std::shared_ptr<RunningSource> receiver(const std::string& kind) const;
  /// Throws `NotFound`.
  std::shared_ptr<RunningSource> named(const std::string& name) const;
  /// Of those that were configured, or have been written to.
  Json statuses() const;

 private:
  using List = std::vector<std::shared_ptr<RunningSource>>;

  List all() const;
  void change_incidents(const std::string& stream, const std::function<void(IncidentBook&)>& work);

  Streams& streams_;
  Database& database_;
  const LiveBroadcaster& live_;
  mutable std::mutex mutex_;
  List running_;
};

}  // namespace mscred::runtime
