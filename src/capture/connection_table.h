#pragma once

#include <functional>
#include <list>

#include "capture/recent_connections.h"

namespace mscred::capture {

/// Sorts packets into connections, which begin and end where Zeek's do.
class ConnectionTable {
 public:
  using Sink = std::function<void(const Connection&)>;

  struct Limits {
    std::size_t connections = 400'000;
    /// A longer connection is given in parts.
    std::int64_t ticks = INT64_MAX;
  };

  /// `recent` must outlive it. `sink` gets each connection once it is over.
  ConnectionTable(RecentConnections& recent, Sink sink, Limits limits)
      : recent_(recent), sink_(std::move(sink)), limits_(limits) {}

  void add(const Packet& packet, std::int64_t time);
  /// Ends those whose time is up.
  void advance(std::int64_t time);
  void end_all();

  std::size_t size() const { return places_.size(); }
  /// Those that were ended early, for room.
  std::size_t evicted() const { return evicted_; }

 private:
  /// Each has its timeout. A full table gives up the first ones first.
  enum class Phase : std::uint8_t { closed, attempt, half_open, lookup, datagram, open, login };
  static constexpr std::size_t kPhases = 7;

  struct Entry {
    Connection connection;
    std::int64_t opened = 0;  ///< by the table's clock, as is the deadline
    std::int64_t deadline = 0;
    std::uint32_t first_sequence = 0;
    Phase phase = Phase::attempt;
    bool is_counted = false;
  };
  using Place = std::list<Entry>::iterator;

  static Phase phase_of(const Connection& connection);
  std::list<Entry>& queue(Phase phase) { return queues_.at(static_cast<std::size_t>(phase)); }
  Place open(const Packet& packet, std::int64_t time);
  void enter(Place entry, Phase phase);
  void count_oldest();
  void end(Place entry);

  RecentConnections& recent_;
  Sink sink_;
  Limits limits_;
  std::array<std::list<Entry>, kPhases> queues_;  ///< each in the order of its deadlines
  boost::unordered_flat_map<Endpoints, Place, EndpointsHash> places_;
  /// A connection is counted a little after its start, when it is known whether it was answered.
  std::deque<Entry*> uncounted_;
  std::int64_t now_ = 0;
  std::int64_t next_deadline_ = 0;  ///< None is earlier.
  std::size_t evicted_ = 0;
};

}  // namespace mscred::capture
