#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <deque>
#include <vector>

#include "capture/connection.h"

namespace mscred::capture {

/// The last connections of each source.
class SourceHistories {
 public:
  static constexpr std::size_t kConnections = 64;
  static constexpr std::int64_t kSeconds = 600;

  SourceCounts add(const Connection& connection);

 private:
  struct Call {
    std::int64_t start = 0;
    std::uint64_t destination = 0;  ///< a hash
    std::uint16_t port = 0;
    bool is_unanswered = false;
    // No later call has the same.
    bool is_last_to_destination = true;
    bool is_last_to_port = true;
  };
  using Histories = boost::unordered_flat_map<Endpoints, std::vector<Call>, EndpointsHash>;

  Histories newer_;
  Histories older_;  ///< It is dropped when the other is full.
};

/// The last connections of all sources, as NSL-KDD counts them.
class KddWindow {
 public:
  KddWindow(std::size_t most_connections, std::int64_t most_ticks)
      : most_connections_(most_connections), most_ticks_(most_ticks) {}

  KddCounts add(const Connection& connection);

 private:
  struct Call {
    std::int64_t start = 0;
    std::uint64_t host = 0;  ///< These four are hashes.
    std::uint64_t service = 0;
    std::uint64_t host_and_service = 0;
    std::uint64_t host_and_source_port = 0;
    bool is_syn_error = false;
    bool is_rejected = false;
  };

  /// `change` is 1, or its negative modulo 2^32.
  void count(const Call& call, std::uint32_t change);

  std::size_t most_connections_;
  std::int64_t most_ticks_;
  std::deque<Call> calls_;
  boost::unordered_flat_map<std::uint64_t, KddCounts::Tally> tallies_;
};

/// Gives each connection its counts. They must come in the order of their starts.
class RecentConnections {
 public:
  explicit RecentConnections(bool with_kdd_counts);

  void add(Connection& connection);

 private:
  bool with_kdd_counts_;
  SourceHistories sources_;
  KddWindow last_seconds_;
  KddWindow last_connections_;
};

}  // namespace mscred::capture
