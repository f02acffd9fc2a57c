#include "capture/connection_table.h"

#include <algorithm>

#include "capture/services.h"
#include "data/time/timeline.h"

namespace mscred::capture {
namespace {

// Zeek's, by phase. The first two run from the phase's start, and the others from the last packet.
constexpr std::array<std::int64_t, 7> kTimeoutSeconds{5, 5, 300, 10, 60, 300, 3600};
constexpr std::int64_t kShortestTimeout = kTimeoutSeconds[0] * kTicksPerUnit;
// A longer step back is another capture, or the end of a wrong time.
constexpr std::int64_t kLongestStepBack = 600 * kTicksPerUnit;

/// The same for both directions.
Endpoints key_of(const Endpoints& ends) {
  const bool is_in_order = ends.source_port != ends.destination_port
                               ? ends.source_port < ends.destination_port
                               : ends.source < ends.destination;
  return is_in_order ? ends : ends.reversed();
}

bool is_first_syn(const Packet& packet) {
  return (packet.flags & (kSyn | kAck)) == kSyn;
}

/// For the first packet that is seen of a connection.
bool comes_from_server(const Packet& packet) {
  const Endpoints& ends = packet.ends;
  if ((packet.flags & kSyn) != 0) return !is_first_syn(packet);
  if ((ends.protocol != kTcp && ends.protocol != kUdp) || !is_server_port(ends.source_port) ||
      is_for_many(ends.destination))
    return false;
  return !is_server_port(ends.destination_port) ||
         (ends.protocol == kTcp && ends.source_port < ends.destination_port);
}

bool is_closed(const Connection& connection) {
  const Side& from = connection.source;
  const Side& to = connection.destination;
  const auto has_left = [](const Side& side) { return side.has(kFin) || side.is_silent(); };
  return from.has(kRst) || to.has(kRst) || (has_left(from) && has_left(to));
}

void add_packet(const Packet& packet, std::int64_t time, Connection& connection) {
  Side& side = packet.ends == connection.ends ? connection.source : connection.destination;
  ++side.packets;
  side.ip_bytes += packet.ip_bytes;
  side.payload_bytes += packet.payload_bytes;
  side.largest = std::max(side.largest, packet.ip_bytes);
  side.flags |= packet.flags;
  connection.longest_gap = std::max(connection.longest_gap, time - connection.end);
  connection.end = std::max(connection.end, time);
  connection.urgent += (packet.flags & kUrg) != 0 ? 1 : 0;
  connection.wrong_fragments += packet.wrong_fragments;
}

void begin_next_part(std::int64_t time, Connection& connection) {
  connection.start = connection.end = time;
  connection.longest_gap = connection.urgent = connection.wrong_fragments = 0;
  for (Side* side : {&connection.source, &connection.destination}) *side = {.flags = side->flags};
}

}  // namespace

ConnectionTable::Phase ConnectionTable::phase_of(const Connection& connection) {
  const std::uint16_t port = connection.ends.destination_port;
  if (connection.ends.protocol != kTcp) {
    const bool asks_names = port == 53 || port == 137 || port == 5353 || port == 5355;
    return connection.ends.protocol == kUdp && asks_names ? Phase::lookup : Phase::datagram;
  }
  if (is_closed(connection)) return Phase::closed;
  if (connection.source.has(kSyn) && connection.destination.is_silent()) return Phase::attempt;
  if (connection.is_half_open()) return Phase::half_open;
  return (port >= 21 && port <= 23) || port == 513 ? Phase::login : Phase::open;
}

void ConnectionTable::add(const Packet& packet, std::int64_t time) {
  advance(time);
  const auto found = places_.find(key_of(packet.ends));
  const bool is_reuse = found != places_.end() && is_first_syn(packet) && [&](const Entry& known) {
    // A capture from two interfaces may have the answer before the SYN.
    return known.phase == Phase::closed ||
           (!known.connection.source.is_silent() && packet.sequence != known.first_sequence);
  }(*found->second);
  const bool is_new = found == places_.end() || is_reuse;
  if (is_reuse) end(found->second);
  const auto entry = is_new ? open(packet, time) : found->second;
  Connection& connection = entry->connection;
  if (time - connection.start >= limits_.ticks && entry->phase != Phase::closed) {
    sink_(connection);
    begin_next_part(time, connection);
  }
  if (is_first_syn(packet)) entry->first_sequence = packet.sequence;
  add_packet(packet, time, connection);
  const Phase phase =
      !is_new && entry->phase == Phase::closed ? Phase::closed : phase_of(connection);
  if (is_new || phase != entry->phase || phase > Phase::attempt) enter(entry, phase);
}

ConnectionTable::Place ConnectionTable::open(const Packet& packet, std::int64_t time) {
  if (places_.size() >= limits_.connections) {
    ++evicted_;
    end(std::ranges::find_if_not(queues_, &std::list<Entry>::empty)->begin());
  }
  std::list<Entry>& attempts = queue(Phase::attempt);
  const auto entry = attempts.emplace(attempts.end());
  entry->connection.ends = comes_from_server(packet) ? packet.ends.reversed() : packet.ends;
  entry->connection.start = entry->connection.end = time;
  entry->opened = now_;
  places_.emplace(key_of(packet.ends), entry);
  uncounted_.push_back(&*entry);
  return entry;
}

void ConnectionTable::enter(Place entry, Phase phase) {
  queue(phase).splice(queue(phase).end(), queue(entry->phase), entry);
  entry->phase = phase;
  entry->deadline = now_ + kTimeoutSeconds.at(static_cast<std::size_t>(phase)) * kTicksPerUnit;
}

void ConnectionTable::advance(std::int64_t time) {
  if (time < now_ - kLongestStepBack) end_all();
  now_ = std::max(now_, time);
  if (now_ < next_deadline_) return;
  while (!uncounted_.empty() && uncounted_.front()->opened + kShortestTimeout <= now_)
    count_oldest();
  next_deadline_ = (uncounted_.empty() ? now_ : uncounted_.front()->opened) + kShortestTimeout;
  for (std::list<Entry>& entries : queues_) {
    while (!entries.empty() && entries.front().deadline <= now_) end(entries.begin());
    if (!entries.empty()) next_deadline_ = std::min(next_deadline_, entries.front().deadline);
  }
}

void ConnectionTable::end_all() {
  std::list<Entry> all;
  while (!uncounted_.empty()) count_oldest();
  for (std::list<Entry>& entries : queues_) all.splice(all.end(), entries);
  all.sort([](const Entry& one, const Entry& other) { return one.opened < other.opened; });
  places_.clear();
  now_ = next_deadline_ = 0;
  for (const Entry& entry : all) sink_(entry.connection);
}

void ConnectionTable::count_oldest() {
  recent_.add(uncounted_.front()->connection);
  uncounted_.front()->is_counted = true;
  uncounted_.pop_front();
}

void ConnectionTable::end(Place entry) {
  while (!entry->is_counted) count_oldest();
  sink_(entry->connection);
  places_.erase(key_of(entry->connection.ends));
  queue(entry->phase).erase(entry);
}

}  // namespace mscred::capture
