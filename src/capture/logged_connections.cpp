#include "capture/logged_connections.h"

#include <cmath>

#include "capture/columns.h"
#include "capture/flow_meter.h"
#include "core/ascii.h"
#include "core/refuse.h"
#include "core/text.h"
#include "data/table/cell.h"
#include "data/time/time_text.h"
#include "formats/connection_logs/connection_log_format.h"

namespace mscred::capture {
namespace {

/// One record's fields, by Zeek's names.
class LogLine {
 public:
  explicit LogLine(const Document& log) : log_(log) {
    for (const Field& name : log.cells->rows().at(0).fields)
      places_.emplace(name.text(), places_.size());
  }

  void go_to(const Cells::Row& row) { row_ = &row; }

  /// Empty if it is not set.
  std::string text(std::string_view name) const {
    const auto place = places_.find(name);
    const std::string text =
        place == places_.end() ? "" : spelling(log_.cells->at(*row_, place->second));
    return text == "null" ? "" : text;
  }

  double number(std::string_view name, double most) const {
    const std::string written = text(name);
    const double value = written.empty() ? 0 : number_in<double>(written).value_or(-1);
    if (value >= 0 && value <= most) return value;
    refuse_field(name, fmt::format("no number from 0 to {:.0f}", most));
  }

  Address address(std::string_view name) const {
    if (const auto found = parse_address(text(name))) return *found;
    refuse_field(name, "no IP address");
  }

  std::int64_t time(std::string_view name) const {
    constexpr double kMostSeconds = 4e9;
    const std::string written = text(name);
    double seconds = number_in<double>(written).value_or(-1);
    // Zeek can be set to write milliseconds.
    if (seconds > kMostSeconds) seconds /= 1e3;
    if (const auto dated = parse_time(written, DateOrder::year_first); dated && seconds < 0)
      seconds = static_cast<double>(dated->ticks) / 1e9;
    if (seconds >= 0 && seconds <= kMostSeconds) return std::llround(seconds * 1e6) * 1000;
    refuse_field(name, "no time");
  }

 private:
  [[noreturn]] void refuse_field(std::string_view name, std::string_view fault) const {
    refuse("{}, line {}: {} is {}, which is {}.", log_.name, row_->line, quote(name),
           quote(printable(text(name), 60)), fault);
  }

  const Document& log_;
  std::map<std::string_view, std::size_t> places_;
  const Cells::Row* row_ = nullptr;
};

Side side_in(const LogLine& line, const std::string& end) {
  constexpr double kMostCount = 1e15;
  const auto count = [&](const char* name) {
    return static_cast<std::uint64_t>(line.number(end + name, kMostCount));
  };
  return {count("_pkts"), count("_ip_bytes"), count("_bytes")};
}

/// A capital letter is the source's.
void take_history(const std::string& history, Connection& connection) {
  constexpr std::string_view kEvents = "shadfrqiSHADFRQI";
  constexpr std::array kFlags{kSyn, kSyn | kAck, kAck, kAck, kFin, kRst, kSyn | kFin, kFin | kRst};
  for (const char event : history) {
    const std::size_t place = kEvents.find(event);
    if (place == kNowhere) continue;
    (place < kFlags.size() ? connection.destination : connection.source).flags |=
        static_cast<std::uint8_t>(kFlags.at(place % kFlags.size()));
  }
}

std::uint8_t protocol_in(const LogLine& line) {
  const std::string name = line.text("proto");
  if (name == "tcp" || name == "udp") return name == "tcp" ? kTcp : kUdp;
  if (name != "icmp") return static_cast<std::uint8_t>(line.number("ip_proto", UINT8_MAX));
  return line.text("id.orig_h").find(':') == kNowhere ? kIcmp : kIcmp6;
}

Connection connection_in(const LogLine& line) {
  constexpr double kLongestSeconds = 1e9;
  const auto port = [&](const char* name) {
    return static_cast<std::uint16_t>(line.number(name, UINT16_MAX));
  };
  Connection connection{.ends = {line.address("id.orig_h"), line.address("id.resp_h"),
                                 port("id.orig_p"), port("id.resp_p"), protocol_in(line)},
                        .start = line.time("ts"),
                        .source = side_in(line, "orig"),
                        .destination = side_in(line, "resp"),
                        .is_from_log = true};
  connection.end =
      line.text("end").empty()
          ? connection.start + std::llround(line.number("duration", kLongestSeconds) * 1e9)
          : std::max(connection.start, line.time("end"));
  if (connection.ends.protocol == kTcp) take_history(line.text("history"), connection);
  return connection;
}

}  // namespace

std::vector<Connection> logged_connections(const Document& log) {
  LogLine line(log);
  return mapped(std::span(log.cells->rows()).subspan(1), [&](const Cells::Row& row) {
    line.go_to(row);
    return connection_in(line);
  });
}

Document with_columns_for(std::span<const std::string> features, Document table) {
  if (table.format != ConnectionLogFormat::kName) return table;
  const auto names = mapped(table.cells->rows().at(0).fields, &Field::text);
  const std::optional<FeatureSet> set = feature_set_with(features);
  if (!set || std::ranges::all_of(features,
                                  [&](const std::string& name) { return is_listed(names, name); }))
    return table;
  std::vector<Connection> connections;
  RecentConnections recent(set == FeatureSet::kdd);
  FlowMeter(recent, [&](const Connection& one) {
    connections.push_back(one);
  }).add_logged(logged_connections(table));
  return table_of(connections, columns_of(*set), table.name);
}

}  // namespace mscred::capture
