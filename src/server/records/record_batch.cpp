#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/time/time_parser.h"
#include "data/time/time_zone.h"
#include "net/ip_network.h"
#include "server/streams/ingest.h"

namespace mscred::server {
namespace {

bool is_left_out(const std::string& word) {
  return word == "-" || parse_cell(word).kind == CellKind::missing;
}

/// A feature that is called "source" need not hold addresses.
void take_addresses(RecordBatch& batch, const TextColumn& column, const ClassifierModel& classifier,
                    std::string JudgedRecord::* field) {
  std::vector<std::string> addresses(column.words.size());
  for (size_t row = 0; row < batch.records.size(); ++row) {
    std::string& address = addresses[column.codes[row]];
    if (address.empty() && !is_left_out(column.at(row))) {
      const auto parsed = IpNetwork::parse(column.at(row).substr(0, column.at(row).find('%')));
      if (parsed && parsed->is_single()) {
        address = parsed->text();
      } else if (!classifier.features.has(column.name)) {
        refuse("{}, line {}: {} in column {} is no IP address.", batch.table.source,
               batch.table.lines[row], quote(printable(column.at(row), 60)), quote(column.name));
      }
    }
    batch.records[row].*field = address;
  }
}

void take_times(RecordBatch& batch, const TextColumn& column, const ReadOptions& flags) {
  const std::int64_t now = ticks_now();
  std::vector<size_t> timed;
  std::vector<double> numbers;
  for (size_t row = 0; row < batch.records.size(); ++row) {
    if (is_left_out(column.at(row))) continue;
    timed.push_back(row);
    if (const Cell cell = parse_cell(column.at(row)); cell.kind == CellKind::number)
      numbers.push_back(cell.value);
  }
  if (timed.empty()) return;
  if (numbers.size() < timed.size()) numbers.clear();
  TimeParser parser({batch.table.source, column.name, flags.time_format, !numbers.empty(),
                     timed.size(), FeedContext{}});
  for (const size_t row : timed) parser.add(column.at(row), batch.table.lines[row]);
  const Timeline times = parser.finish(numbers, batch.notes);
  if (!has_dates(times.kind)) {
    add_note(batch.notes,
             "column {} holds no dates, so the records have the time of their arrival.",
             quote(column.name));
    return;
  }
  const TimeZone zone(times.kind == TimeKind::utc || flags.timezone.empty() ? "UTC"
                                                                            : flags.timezone);
  for (size_t i = 0; i < timed.size(); ++i) {
    const std::int64_t time = batch.records[timed[i]].time = zone.to_utc(times.ticks[i]);
    if (time <= now + kTicksPerDay) continue;
    refuse("{}, line {}: {} is more than a day ahead of the server's clock.", batch.table.source,
           batch.table.lines[timed[i]], quote(column.at(timed[i])));
  }
}

/// The columns of `mscred capture`, or of Zeek, that say how a connection went.
struct ContactColumns {
  /// The last may be absent.
  static std::vector<std::vector<std::string>> names() {
    return {{"source_port", "id.orig_p"},    {"destination_port", "id.resp_p"},
            {"source_packets", "orig_pkts"}, {"destination_packets", "resp_pkts"},
            {"protocol", "proto"},           {"conn_state", "state", "flag"},
            {"source_flags", "history"}};
  }

  bool are_present() const {
    return std::ranges::none_of(columns.first(columns.size() - 1),
                                [](const TextColumn& one) { return one.name.empty(); });
  }

  Contact at(size_t row, const capture::Address& destination, bool is_ipv6) const {
    const auto whole = [&](size_t column) {
      const double value = number_in<double>(columns[column].at(row)).value_or(0);
      return static_cast<std::uint16_t>(value > 0 ? std::min<double>(value, UINT16_MAX) : 0);
    };
    capture::Connection connection{.ends = {{}, destination, whole(0), whole(1)},
                                   .source = {whole(2)},
                                   .destination = {whole(3)}};
    if (columns[4].at(row) == "udp") connection.ends.protocol = capture::kUdp;
    if (columns[4].at(row) == "icmp")
      connection.ends.protocol = is_ipv6 ? capture::kIcmp6 : capture::kIcmp;
    if (columns[5].at(row) == "REJ") connection.destination.flags = capture::kRst;
    if (const std::string& flags = columns[6].at(row);
        flags.starts_with('S') && flags.find_first_of("AD") == kNowhere)
      connection.source.flags = capture::kSyn;
    return Contact::of(connection);
  }

  std::span<const TextColumn> columns;
};

void take_contacts(RecordBatch& batch, const ContactColumns& columns) {
  for (size_t row = 0; columns.are_present() && row < batch.records.size(); ++row) {
    JudgedRecord& record = batch.records[row];
    if (const auto destination = capture::parse_address(record.destination);
        destination && !record.source.empty())
      record.contact = columns.at(row, *destination, record.source.find(':') != kNowhere);
  }
}

}  // namespace

RecordBatch read_record_batch(const Upload& upload, const ClassifierModel& classifier) {
  const ReadOptions& flags = upload.flags();
  RecordColumns columns = classifier.features.columns();
  columns.extras = {{"timestamp", "ts", "time"},
                    {"source_ip", "source ip", "src_ip", "src ip", "srcip", "id.orig_h", "source"},
                    {"destination_ip", "destination ip", "dst_ip", "dest_ip", "dst ip", "dstip",
                     "id.resp_h", "destination"}};
  std::ranges::move(ContactColumns::names(), std::back_inserter(columns.extras));
  if (!flags.time_column.empty()) columns.extras[0] = {flags.time_column};
  return upload.read_with([&](const Document& file) {
    const Document readable = classifier.features.readable(file);
    RecordBatch batch{read_records({&readable, 1}, columns, /*from_feed=*/true)};
    const RecordTable& table = batch.table;
    limit_rows(table.rows());
    if (!flags.time_column.empty() && table.extras[0].name.empty())
      refuse("{} has no column {}, which `time_column` names.", file.name,
             quote(flags.time_column));
    batch.notes = table.notes;
    std::ranges::move(classifier.features.notes_on(table), std::back_inserter(batch.notes));
    batch.records.resize(table.rows());
    for (JudgedRecord& record : batch.records) record.time = ticks_now();
    if (!flags.time_column.empty() || !classifier.features.has(table.extras[0].name))
      take_times(batch, table.extras[0], flags);
    take_addresses(batch, table.extras[1], classifier, &JudgedRecord::source);
    take_addresses(batch, table.extras[2], classifier, &JudgedRecord::destination);
    take_contacts(batch, {std::span(table.extras).subspan(3)});
    return batch;
  });
}

}  // namespace mscred::server
