#pragma once

#include "capture/connection_table.h"
#include "capture/decoder.h"
#include "capture/traffic.h"

namespace mscred::capture {

/// Turns frames into connections, and into totals for each minute.
class FlowMeter {
 public:
  /// Someone watches a live interface, so even a connection that never ends must be judged.
  static constexpr ConnectionTable::Limits kLiveLimits{.ticks = 1'800'000'000'000};

  /// `recent` must outlive it.
  FlowMeter(RecentConnections& recent, ConnectionTable::Sink sink,
            ConnectionTable::Limits limits = {});
  FlowMeter(const FlowMeter&) = delete;
  FlowMeter& operator=(const FlowMeter&) = delete;

  void add(const Frame& frame);
  /// Another program's connections. They reach the sink in the same order.
  void add_logged(std::vector<Connection> connections);
  /// For a time up to which all frames have been added.
  void advance(std::int64_t time);
  void finish();

  CaptureCounts counts() const;
  std::map<std::int64_t, Totals> take_totals() { return std::exchange(totals_, {}); }

 private:
  Totals& totals_at(std::int64_t time);
  void add_volume(std::int64_t time, std::uint8_t protocol, std::uint64_t packets,
                  std::uint64_t bytes);
  void give(const Connection& connection);

  RecentConnections& recent_;
  ConnectionTable::Sink sink_;
  Decoder decoder_;
  ConnectionTable table_;
  std::map<std::int64_t, Totals> totals_;
  std::size_t packets_ = 0;
  std::size_t connections_ = 0;
  std::size_t undated_ = 0;
};

void note_losses(const CaptureCounts& counts, std::vector<std::string>& notes);

}  // namespace mscred::capture
