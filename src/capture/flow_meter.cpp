#include "capture/flow_meter.h"

#include <algorithm>

#include "core/refuse.h"
#include "core/text.h"
#include "data/time/timeline.h"

namespace mscred::capture {

FlowMeter::FlowMeter(RecentConnections& recent, ConnectionTable::Sink sink,
                     ConnectionTable::Limits limits)
    : recent_(recent),
      sink_(std::move(sink)),
      table_(recent, [this](const Connection& one) { give(one); }, limits) {}

void FlowMeter::add(const Frame& frame) {
  ++packets_;
  if (frame.time < 0) {
    ++undated_;
    return;
  }
  const std::optional<Packet> packet = decoder_.decode(frame);
  if (!packet) return;
  add_volume(frame.time, packet->ends.protocol, 1, packet->ip_bytes);
  table_.add(*packet, frame.time);
}

void FlowMeter::add_logged(std::vector<Connection> connections) {
  std::vector<Connection*> by_start;
  by_start.reserve(connections.size());
  for (Connection& connection : connections) by_start.push_back(&connection);
  std::ranges::sort(by_start, {}, [](const Connection* one) { return std::pair(one->start, one); });
  for (Connection* connection : by_start) recent_.add(*connection);
  for (const Connection& connection : connections) {
    for (const Side& side : {connection.source, connection.destination})
      add_volume(connection.end, connection.ends.protocol, side.packets, side.ip_bytes);
    give(connection);
  }
}

void FlowMeter::advance(std::int64_t time) {
  totals_at(time);
  table_.advance(time);
}

void FlowMeter::finish() {
  decoder_.finish();
  table_.end_all();
}

CaptureCounts FlowMeter::counts() const {
  return {.packets = packets_,
          .not_ip = decoder_.not_ip(),
          .skipped = decoder_.malformed() + undated_,
          .connections = connections_,
          .open_connections = table_.size(),
          .evicted = table_.evicted()};
}

Totals& FlowMeter::totals_at(std::int64_t time) {
  const std::int64_t minute = time / (60 * kTicksPerUnit);
  return !totals_.empty() && totals_.rbegin()->first == minute ? totals_.rbegin()->second
                                                               : totals_[minute];
}

void FlowMeter::add_volume(std::int64_t time, std::uint8_t protocol, std::uint64_t packets,
                           std::uint64_t bytes) {
  std::size_t place = protocol == kUdp ? 2 : 4;
  if (protocol == kTcp) place = 0;
  Totals& totals = totals_at(time);
  totals.at(place) += static_cast<double>(packets);
  totals.at(place + 1) += static_cast<double>(bytes);
}

void FlowMeter::give(const Connection& connection) {
  ++connections_;
  Totals& totals = totals_at(connection.end);
  totals[6] += 1;
  totals[7] += connection.is_unanswered() ? 1 : 0;
  sink_(connection);
}

void note_losses(const CaptureCounts& counts, std::vector<std::string>& notes) {
  if (counts.skipped > 0)
    add_note(notes,
             "skipped {} with cut or malformed headers, or of datagrams that never became whole.",
             counted(counts.skipped, "packet"));
  if (counts.drops > 0)
    add_note(notes, "the system dropped {}, which came too fast. `filter` can leave some out.",
             counted(counts.drops, "packet"));
  if (counts.evicted > 0) {
    add_note(notes,
             "ended {} early, as over {} were open at once. Each is written, and its later packets "
             "begin another.",
             counted(counts.evicted, "connection"),
             fmt::group_digits(ConnectionTable::Limits().connections));
  }
}

}  // namespace mscred::capture
