#include "capture/columns.h"

#include <fmt/compile.h>

#include <cmath>

#include "capture/services.h"
#include "core/lists.h"
#include "data/time/timeline.h"

namespace mscred::capture {
namespace {

using Value = Column::Value;
using Of = const Connection&;
using Tally = KddCounts::Tally;

Value whole(std::uint64_t number) {
  return number;
}

/// To the microsecond.
double seconds(std::int64_t ticks) {
  return std::round(static_cast<double>(ticks) / 1e3) / 1e6;
}

Value unless_logged(Of one, double value) {
  return one.is_from_log ? NAN : value;
}

Value mean_size(const Side& side) {
  return side.ip_bytes / std::max<std::uint64_t>(side.packets, 1);
}

Value mean_gap(Of one) {
  const auto packets = static_cast<std::int64_t>(one.source.packets + one.destination.packets);
  return seconds((one.end - one.start) / std::max<std::int64_t>(packets - 1, 1));
}

std::string_view flag_letters(const Side& side) {
  constexpr std::array<std::string_view, 16> kLetters{"none", "F",   "S",   "SF",  "R",  "FR",
                                                      "SR",   "SFR", "A",   "AF",  "SA", "SAF",
                                                      "AR",   "AFR", "SAR", "SAFR"};
  return kLetters.at((side.flags & (kFin | kSyn | kRst)) + (side.has(kAck) ? 8 : 0));
}

Value kdd_count(const Tally& tally) {
  constexpr std::uint32_t kHighest = 511;
  return whole(std::min(tally.connections, kHighest));
}

Value rate(std::uint32_t count, const Tally& among) {
  return std::round(100.0 * count / std::max(among.connections, 1U)) / 100;
}

Value syn_error_rate(const Tally& tally) {
  return rate(tally.syn_errors, tally);
}

Value reject_rate(const Tally& tally) {
  return rate(tally.rejected, tally);
}

/// NSL-KDD's rates of "different" services and hosts count each of those once.
Value variety(const Tally& tally) {
  return rate(tally.kinds > 1 ? tally.kinds : 0, tally);
}

std::vector<Column> after_common_columns(std::initializer_list<Column> own) {
  std::vector<Column> columns{
      {"time", [](Of one) -> Value { return one.start; }},
      {"source", [](Of one) -> Value { return one.ends.source; }},
      {"source_port", [](Of one) -> Value { return whole(one.ends.source_port); }},
      {"destination", [](Of one) -> Value { return one.ends.destination; }},
      {"destination_port", [](Of one) -> Value { return whole(one.ends.destination_port); }},
      {"protocol", [](Of one) -> Value { return protocol_name(one.ends); }},
      {"duration", [](Of one) -> Value { return seconds(one.end - one.start); }},
      {"source_packets", [](Of one) -> Value { return one.source.packets; }},
      {"destination_packets", [](Of one) -> Value { return one.destination.packets; }},
      {"source_ip_bytes", [](Of one) -> Value { return one.source.ip_bytes; }},
      {"destination_ip_bytes", [](Of one) -> Value { return one.destination.ip_bytes; }},
  };
  columns.insert(columns.end(), own);
  return columns;
}

std::vector<Column> flow_columns() {
  return after_common_columns({
      {"service", [](Of one) -> Value { return service_name(one.ends); }},
      {"state", [](Of one) -> Value { return one.state(); }},
      {"source_flags", [](Of one) -> Value { return flag_letters(one.source); }},
      {"destination_flags", [](Of one) -> Value { return flag_letters(one.destination); }},
      {"source_mean_size", [](Of one) -> Value { return mean_size(one.source); }},
      {"destination_mean_size", [](Of one) -> Value { return mean_size(one.destination); }},
      {"source_largest", [](Of one) -> Value { return unless_logged(one, one.source.largest); }},
      {"destination_largest",
       [](Of one) -> Value { return unless_logged(one, one.destination.largest); }},
      {"mean_gap", [](Of one) -> Value { return mean_gap(one); }},
      {"longest_gap", [](Of one) -> Value { return unless_logged(one, seconds(one.longest_gap)); }},
      {"recent_connections", [](Of one) -> Value { return whole(one.recent.connections); }},
      {"recent_destinations", [](Of one) -> Value { return whole(one.recent.destinations); }},
      {"recent_ports", [](Of one) -> Value { return whole(one.recent.ports); }},
      {"recent_unanswered", [](Of one) -> Value { return whole(one.recent.unanswered); }},
  });
}

std::vector<Column> kdd_columns() {
  return after_common_columns({
      {"protocol_type", [](Of one) -> Value { return protocol_name(one.ends); }},
      {"service", [](Of one) -> Value { return kdd_service_name(one.ends); }},
      {"flag", [](Of one) -> Value { return one.ends.protocol == kTcp ? one.state() : "SF"; }},
      {"src_bytes", [](Of one) -> Value { return one.source.payload_bytes; }},
      {"dst_bytes", [](Of one) -> Value { return one.destination.payload_bytes; }},
      {"land", [](Of one) -> Value { return whole(one.ends == one.ends.reversed() ? 1 : 0); }},
      {"wrong_fragment", [](Of one) -> Value { return whole(one.wrong_fragments); }},
      {"urgent", [](Of one) -> Value { return whole(one.urgent); }},
      {"count", [](Of one) -> Value { return kdd_count(one.last_seconds.host); }},
      {"srv_count", [](Of one) -> Value { return kdd_count(one.last_seconds.service); }},
      {"serror_rate", [](Of one) -> Value { return syn_error_rate(one.last_seconds.host); }},
      {"srv_serror_rate", [](Of one) -> Value { return syn_error_rate(one.last_seconds.service); }},
      {"rerror_rate", [](Of one) -> Value { return reject_rate(one.last_seconds.host); }},
      {"srv_rerror_rate", [](Of one) -> Value { return reject_rate(one.last_seconds.service); }},
      {"same_srv_rate",
       [](Of one) -> Value {
         return rate(one.last_seconds.host_and_service, one.last_seconds.host);
       }},
      {"diff_srv_rate", [](Of one) -> Value { return variety(one.last_seconds.host); }},
      {"srv_diff_host_rate", [](Of one) -> Value { return variety(one.last_seconds.service); }},
      {"dst_host_count", [](Of one) -> Value { return kdd_count(one.last_connections.host); }},
      {"dst_host_srv_count",
       [](Of one) -> Value { return kdd_count(one.last_connections.service); }},
      {"dst_host_same_srv_rate",
       [](Of one) -> Value {
         return rate(one.last_connections.host_and_service, one.last_connections.host);
       }},
      {"dst_host_diff_srv_rate",
       [](Of one) -> Value { return variety(one.last_connections.host); }},
      {"dst_host_same_src_port_rate",
       [](Of one) -> Value {
         return rate(one.last_connections.host_and_source_port, one.last_connections.host);
       }},
      {"dst_host_srv_diff_host_rate",
       [](Of one) -> Value { return variety(one.last_connections.service); }},
      {"dst_host_serror_rate",
       [](Of one) -> Value { return syn_error_rate(one.last_connections.host); }},
      {"dst_host_srv_serror_rate",
       [](Of one) -> Value { return syn_error_rate(one.last_connections.service); }},
      {"dst_host_rerror_rate",
       [](Of one) -> Value { return reject_rate(one.last_connections.host); }},
      {"dst_host_srv_rerror_rate",
       [](Of one) -> Value { return reject_rate(one.last_connections.service); }},
  });
}

struct CsvCell {
  void operator()(std::uint64_t number) const {
    fmt::format_to(fmt::appender(line), FMT_COMPILE("{}"), number);
  }
  void operator()(double number) const {
    if (!std::isnan(number)) fmt::format_to(fmt::appender(line), FMT_COMPILE("{}"), number);
  }
  void operator()(std::string_view word) const { line.append(word); }
  void operator()(const Address& address) const { line.append(address_text(address)); }
  void operator()(std::int64_t time) const { line.append(time_text(time, TimeKind::utc)); }

  fmt::memory_buffer& line;
};

struct TypedCell {
  Field operator()(std::uint64_t number) const { return Field(static_cast<double>(number)); }
  Field operator()(double number) const { return Field(number); }
  Field operator()(std::string_view word) const { return Field(word); }
  Field operator()(const Address& address) const { return cells.keep(address_text(address)); }
  Field operator()(std::int64_t time) const { return Field(time, Field::Type::utc_time); }

  Cells& cells;
};

}  // namespace

Columns columns_of(FeatureSet set) {
  static const std::array sets{flow_columns(), kdd_columns()};
  return sets.at(static_cast<std::size_t>(set));
}

std::optional<FeatureSet> feature_set_with(std::span<const std::string> names) {
  for (const FeatureSet set : {FeatureSet::flow, FeatureSet::kdd}) {
    const auto own = mapped(columns_of(set), &Column::name);
    if (std::ranges::all_of(names, [&](const std::string& name) { return is_listed(own, name); }))
      return set;
  }
  return std::nullopt;
}

std::string csv_header(Columns columns) {
  std::string text;
  for (const Column& column : columns) text.append(column.name).push_back(',');
  text.back() = '\n';
  return text;
}

void append_csv_line(const Connection& connection, Columns columns, std::string& text) {
  fmt::memory_buffer line;
  for (const Column& column : columns) {
    std::visit(CsvCell{line}, column.of(connection));
    line.push_back(',');
  }
  text.append(line.data(), line.size()).back() = '\n';
}

Document table_of(std::span<const Connection> connections, Columns columns,
                  const std::string& name) {
  const auto cells = std::make_shared<Cells>(name, connections.size_bytes());
  cells->add_row(0, mapped(columns, [](const Column& column) { return Field(column.name); }));
  for (const Connection& connection : connections) {
    cells->add_row(cells->rows().size(), mapped(columns, [&](const Column& column) {
                     return std::visit(TypedCell{*cells}, column.of(connection));
                   }));
  }
  return {.name = name, .cells = cells, .is_plain = true, .counts_rows = true};
}

}  // namespace mscred::capture
