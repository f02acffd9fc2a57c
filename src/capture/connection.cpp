#include "capture/connection.h"

namespace mscred::capture {
namespace {

std::string_view tcp_state(const Side& from, const Side& to) {
  if (from.has(kFin) && to.has(kFin)) return "SF";
  if (to.has(kRst)) {
    if (from.is_silent()) return "RSTRH";
    return from.has(kSyn) && !to.has(kSyn) ? "REJ" : "RSTR";
  }
  if (from.has(kRst)) return to.is_silent() ? "RSTOS0" : "RSTO";
  if (from.has(kFin)) return to.is_silent() ? "SH" : "S2";
  if (to.has(kFin)) return from.is_silent() ? "SHR" : "S3";
  if (from.has(kSyn) && to.is_silent()) return "S0";
  return to.has(kSyn) && !from.is_silent() ? "S1" : "OTH";
}

}  // namespace

std::string_view Connection::state() const {
  if (ends.protocol == kTcp) return tcp_state(source, destination);
  if (ends.protocol != kUdp) return "OTH";
  if (source.is_silent()) return "SHR";
  return destination.is_silent() ? "S0" : "SF";
}

bool Connection::is_error_message() const {
  const unsigned type = ends.source_port;
  if (ends.protocol == kIcmp6) return type < 128;
  return ends.protocol == kIcmp &&
         (type == 3 || type == 4 || type == 5 || type == 11 || type == 12);
}

bool Connection::is_unanswered() const {
  // A probe may be sent again, and be refused again.
  constexpr std::uint64_t kMostRefusals = 3;
  if (is_for_many(ends.destination) || is_error_message() || source.is_silent()) return false;
  return destination.is_silent() || is_half_open() ||
         (destination.has(kRst) && !destination.has(kSyn) && destination.packets <= kMostRefusals);
}

}  // namespace mscred::capture
