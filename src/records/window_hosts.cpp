#include "records/window_hosts.h"

namespace mscred {
namespace {

constexpr std::size_t kMostCountedDestinations = 10'000;
constexpr std::size_t kMostLateInARow = 20;

HostBaselines::Window empty_window(std::int64_t start, std::optional<double> records,
                                   std::optional<double> destinations) {
  return {.start = start,
          .records = {.usual = records, .limit = 10 * records.value_or(0) + 200},
          .destinations = {.usual = destinations, .limit = 3 * destinations.value_or(0) + 15}};
}

/// An excess teaches no more than the limit would, so a scan does not soon become usual.
double learn_from(const HostBaselines::Measure& measure, std::optional<double>& typical) {
  const auto count = static_cast<double>(measure.count);
  const double lesson = measure.usual ? std::min(count, measure.limit) : count;
  const double own = measure.usual.value_or(lesson);
  const double common = typical.value_or(lesson);
  typical = common + 0.05 * (lesson - common);
  return own + 0.1 * (lesson - own);
}

void serialize_host(StateArchive& archive, HostBaselines::Host& host) {
  std::vector<unsigned char> address(host.address.begin(), host.address.end());
  archive.keep_list("address", address);
  host.address.assign(address.begin(), address.end());
  archive.keep("start", host.window.start);
  for (HostBaselines::Measure* measure : {&host.window.records, &host.window.destinations}) {
    archive.keep("count", measure->count);
    archive.keep("usual", measure->usual);
    archive.keep("limit", measure->limit);
  }
  keep_set(archive, "destinations", host.destinations);
  host.attacks.serialize(archive);
  host.suspects.serialize(archive);
  host.probes.serialize(archive);
}

}  // namespace

void HostBaselines::serialize(StateArchive& archive) {
  archive.keep("typical", typical_records_);
  archive.keep("typical", typical_destinations_);
  std::size_t count = hosts_.size();
  archive.keep("hosts", count);
  hosts_.resize(std::min(count, kMostHosts));
  for (auto host = hosts_.begin(); host != hosts_.end(); ++host) {
    serialize_host(archive, *host);
    if (archive.restoring()) places_[host->address] = host;
  }
}

HostBaselines::Host& HostBaselines::add(std::int64_t time, const std::string& source,
                                        const std::string& destination, bool counts) {
  Host& host = host_at(source, time);
  Window& window = host.window;
  const double age = ticks_between(window.start, time);
  if (age >= kWindowTicks) next_window(host, time);
  if (age < -kWindowTicks) {
    if (++host.late_in_a_row < kMostLateInARow) return host;
    // It was the window's time that was wrong.
    window = empty_window(time, window.records.usual, window.destinations.usual);
    host.destinations.clear();
  }
  host.late_in_a_row = 0;
  if (!counts) return host;
  if (!destination.empty() && host.destinations.size() < kMostCountedDestinations)
    host.destinations.insert(stable_hash(destination));
  ++window.records.count;
  window.destinations.count = host.destinations.size();
  return host;
}

HostBaselines::Host& HostBaselines::host_at(const std::string& source, std::int64_t time) {
  if (const auto known = places_.find(source); known != places_.end()) {
    hosts_.splice(hosts_.begin(), hosts_, known->second);
    hosts_.front().is_new = false;
    return hosts_.front();
  }
  // Where no source ever returns, the one that was heard longest ago shows what is typical.
  if (!typical_records_ && !hosts_.empty() &&
      ticks_between(hosts_.back().window.start, time) >= kWindowTicks) {
    next_window(hosts_.back(), time);
    hosts_.splice(hosts_.begin(), hosts_, std::prev(hosts_.end()));
  }
  if (hosts_.size() == kMostHosts) {
    places_.erase(hosts_.back().address);
    hosts_.pop_back();
  }
  hosts_.push_front({source, source.empty()
                                 ? Window{time}
                                 : empty_window(time, typical_records_, typical_destinations_)});
  places_[source] = hosts_.begin();
  return hosts_.front();
}

void HostBaselines::next_window(Host& host, std::int64_t time) {
  host.destinations = {};
  // Records with no source are many hosts', and have no baseline.
  host.window = host.address.empty()
                    ? Window{time}
                    : empty_window(time, learn_from(host.window.records, typical_records_),
                                   learn_from(host.window.destinations, typical_destinations_));
}

}  // namespace mscred
