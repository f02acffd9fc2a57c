#include "formats/connection_logs/connection_log_format.h"

#include <nlohmann/json.hpp>

#include <ranges>

#include "core/ascii.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/json/json.h"
#include "formats/json/json_format.h"

namespace mscred {
namespace {

constexpr std::string_view kZeekStart = "#separator \\x09";
constexpr std::array kMarksOfSuricata{R"("flow_id")", R"("pkts_toserver")",
                                      R"("event_type":"stats")"};

std::vector<std::string> split_at_tabs(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::vector<std::string> fields;
  for (const auto field : std::views::split(line, '\t'))
    fields.emplace_back(field.begin(), field.end());
  return fields;
}

/// Gives each line as Zeek would write it in JSON.
class ZeekTabs {
 public:
  Json read(std::string_view line, const std::string& place) {
    std::vector<std::string> fields = split_at_tabs(line);
    if (line.starts_with('#')) {
      if (fields[0] == "#fields") names_.assign(fields.begin() + 1, fields.end());
      if (!names_.empty() && !is_listed(names_, "conn_state"))
        refuse("{} names no conn_state, so this is another of Zeek's logs than conn.log.", place);
      return nullptr;
    }
    if (fields.size() != names_.size())
      refuse("{} has {}, but #fields names {}.", place, counted(fields.size(), "field"),
             names_.size());
    Json row = Json::object();
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i] == "-" || fields[i] == "(empty)") continue;
      row[names_[i]] =
          names_[i].starts_with("local_") ? Json(fields[i] == "T") : Json(std::move(fields[i]));
    }
    return row;
  }

 private:
  std::vector<std::string> names_;
};

/// Zeek leaves out what is not set, and a model needs each of its columns in every batch.
Json with_unset_fields(Json row) {
  if (!row.contains("conn_state")) return row;
  for (const char* name : {"duration", "orig_bytes", "resp_bytes"}) row.emplace(name, 0);
  for (const char* name : {"service", "history"}) row.emplace(name, nullptr);
  return row;
}

/// The letters of Zeek's history, for the flags that Suricata writes in hexadecimal.
std::string history_of(const std::string& flags, std::string_view letters) {
  const unsigned long bits = std::strtoul(flags.c_str(), nullptr, 16);
  std::string history;
  for (size_t i = 0; const unsigned bit : {0x02U, 0x10U, 0x01U, 0x04U}) {
    if ((bits & bit) != 0) history += letters[i];
    ++i;
  }
  return history;
}

/// Null for any other event.
Json suricata_flow(const Json& event) {
  constexpr double kEthernetHeader = 14;
  if (event.value("event_type", "") != "flow") return nullptr;
  const Json& flow = event.at("flow");
  const Json tcp = event.value("tcp", Json::object());
  std::string protocol = lower_case(event.value("proto", ""));
  if (protocol == "ipv6-icmp") protocol = "icmp";
  const std::string history = history_of(tcp.value("tcp_flags_ts", ""), "SAFR") +
                              history_of(tcp.value("tcp_flags_tc", ""), "safr");
  Json row{{"ts", flow.at("start")},
           {"end", flow.at("end")},
           {"id.orig_h", event.at("src_ip")},
           {"id.orig_p", event.value("src_port", event.value("icmp_type", Json(0)))},
           {"id.resp_h", event.at("dest_ip")},
           {"id.resp_p", event.value("dest_port", event.value("icmp_code", Json(0)))},
           {"proto", protocol},
           {"service", event.value("app_proto", Json())},
           {"duration", flow.value("age", Json(0))},
           {"state", flow.value("state", Json())},
           {"history", history.empty() ? Json() : Json(history)}};
  for (const auto& [end, way] :
       {std::pair<std::string, std::string>("orig", "toserver"), {"resp", "toclient"}}) {
    const double packets = flow.value("pkts_" + way, 0.0);
    const double bytes = std::max(0.0, flow.value("bytes_" + way, 0.0) - kEthernetHeader * packets);
    row[end + "_pkts"] = packets;
    row[end + "_ip_bytes"] = bytes;
    // It does not count the payload, so this takes the usual headers off.
    row[end + "_bytes"] = std::max(0.0, bytes - (protocol == "tcp" ? 52 : 28) * packets);
  }
  for (const char* name : {"label", "class"}) {
    if (event.contains(name)) row[name] = event[name];
  }
  return row;
}

}  // namespace

bool ConnectionLogFormat::recognises(const RawFile& file) const {
  constexpr size_t kLookedAt = size_t{1} << 17U;
  std::string_view start = std::string_view(file.bytes).substr(0, kLookedAt);
  if (start.starts_with("\uFEFF")) start.remove_prefix(3);
  if (!start.starts_with("{\"")) return start.starts_with(kZeekStart);
  // A row has its names before any list; a document of rows does not.
  const std::string_view line = start.substr(0, start.find('\n'));
  const std::string_view first = line.substr(0, line.find('['));
  return (first.find(R"("id.orig_h")") != kNowhere && first.find(R"("conn_state")") != kNowhere) ||
         (first.find(R"("event_type")") != kNowhere && first.find(R"("timestamp")") != kNowhere &&
          std::ranges::any_of(kMarksOfSuricata,
                              [&](std::string_view mark) { return start.find(mark) != kNowhere; }));
}

Document ConnectionLogFormat::read(RawFile file, const FormatOptions& options) const {
  const Document source = decode_text(file.name, std::move(file.bytes), options.encoding);
  const bool has_tabs = source.text.starts_with(kZeekStart);
  ZeekTabs tabs;
  Document log = rows_by_line(source, [&](std::string_view line, const std::string& place) {
    if (has_tabs) return with_unset_fields(tabs.read(line, place));
    try {
      Json row = parse_json(line, place);
      return row.contains("event_type") ? suricata_flow(row) : with_unset_fields(std::move(row));
    } catch (const Json::exception& error) {
      refuse("{} is no flow event: {}.", place, json_fault(error));
    }
  });
  log.format = kName;
  return log;
}

}  // namespace mscred
