#include "capture/recent_connections.h"

#include "data/time/timeline.h"

namespace mscred::capture {
namespace {

constexpr std::size_t kSourcesInGeneration = 30'000;

constexpr std::int64_t kKddSeconds = 2;
constexpr std::size_t kMostInKddSeconds = 100'000;
// Its description says 100, but its counts reach 255.
constexpr std::size_t kKddConnections = 255;

}  // namespace

SourceCounts SourceHistories::add(const Connection& connection) {
  const Endpoints& ends = connection.ends;
  if (newer_.size() >= kSourcesInGeneration) {
    std::swap(newer_, older_);
    newer_.clear();
  }
  const auto [place, is_new] = newer_.try_emplace({.source = ends.source});
  std::vector<Call>& calls = place->second;
  if (const auto old = is_new ? older_.find(place->first) : older_.end(); old != older_.end())
    calls = std::move(old->second);
  const Call now{connection.start, EndpointsHash()({.destination = ends.destination}),
                 ends.destination_port, connection.is_unanswered()};
  auto first = calls.begin() + (calls.size() == kConnections ? 1 : 0);
  while (first != calls.end() && std::abs(now.start - first->start) > kSeconds * kTicksPerUnit)
    ++first;
  calls.erase(calls.begin(), first);
  unsigned destinations = 1;
  unsigned ports = 1;
  unsigned unanswered = now.is_unanswered ? 1 : 0;
  for (Call& call : calls) {
    call.is_last_to_destination &= call.destination != now.destination;
    call.is_last_to_port &= call.port != now.port;
    destinations += call.is_last_to_destination;
    ports += call.is_last_to_port;
    unanswered += call.is_unanswered;
  }
  calls.push_back(now);
  return {static_cast<std::uint8_t>(calls.size()), static_cast<std::uint8_t>(destinations),
          static_cast<std::uint8_t>(ports), static_cast<std::uint8_t>(unanswered)};
}

void KddWindow::count(const Call& call, std::uint32_t change) {
  // Returns whether the key came or went.
  const auto tally = [&](std::uint64_t key, bool changes_kinds) {
    KddCounts::Tally& own = tallies_[key];
    const bool was_absent = own.connections == 0;
    own.connections += change;
    own.syn_errors += call.is_syn_error ? change : 0;
    own.rejected += call.is_rejected ? change : 0;
    own.kinds += changes_kinds ? change : 0;
    return was_absent || (own.connections == 0 && tallies_.erase(key) > 0);
  };
  const bool changes_kinds = tally(call.host_and_service, false);
  tally(call.host, changes_kinds);
  tally(call.service, changes_kinds);
  tally(call.host_and_source_port, false);
}

KddCounts KddWindow::add(const Connection& connection) {
  while (!calls_.empty() && (calls_.size() >= most_connections_ ||
                             std::abs(connection.start - calls_.front().start) > most_ticks_)) {
    count(calls_.front(), UINT32_MAX);
    calls_.pop_front();
  }
  const Endpoints& ends = connection.ends;
  const EndpointsHash hash;
  const std::uint16_t port = ends.is_icmp() ? ends.source_port : ends.destination_port;
  const std::string_view state = ends.protocol == kTcp ? connection.state() : "SF";
  const std::uint64_t host = hash({.destination = ends.destination});
  const std::uint64_t service =
      hash({.source_port = 1, .destination_port = port, .protocol = ends.protocol});
  const Call& call = calls_.emplace_back(
      Call{connection.start, host, service, host ^ service,
           host ^ hash({.source_port = 2, .destination_port = ends.source_port}),
           state.starts_with('S') && state != "SF", state.starts_with('R')});
  count(call, 1);
  return {tallies_.at(host), tallies_.at(service), tallies_.at(call.host_and_service).connections,
          tallies_.at(call.host_and_source_port).connections};
}

RecentConnections::RecentConnections(bool with_kdd_counts)
    : with_kdd_counts_(with_kdd_counts),
      last_seconds_(kMostInKddSeconds, kKddSeconds * kTicksPerUnit),
      last_connections_(kKddConnections, INT64_MAX) {}

void RecentConnections::add(Connection& connection) {
  connection.recent = sources_.add(connection);
  if (!with_kdd_counts_) return;
  connection.last_seconds = last_seconds_.add(connection);
  connection.last_connections = last_connections_.add(connection);
}

}  // namespace mscred::capture
