#include "sources/mqtt/sparkplug.h"

#include <fmt/ranges.h>

#include <protozero/pbf_writer.hpp>

#include "core/text.h"
#include "sources/mqtt/topic_pattern.h"
#include "sources/protobuf.h"

namespace mscred::sources {
namespace {

// Beyond this, births are read from their cursors again.
constexpr size_t kMostHeldNames = 400'000;
constexpr size_t kMostNodes = 20'000;
constexpr size_t kMostMetrics = 50'000;
constexpr std::chrono::minutes kBetweenRebirths{1};

enum SparkplugType : std::uint8_t {
  int8 = 1,
  int16 = 2,
  int32 = 3,
  int64 = 4,
  boolean = 11,
  date = 13
};

/// Signed numbers travel as unsigned ones.
double whole_value(std::uint64_t bits, std::uint32_t type) {
  switch (type) {
    case int8:
      return static_cast<std::int8_t>(bits);
    case int16:
      return static_cast<std::int16_t>(bits);
    case int32:
      return static_cast<std::int32_t>(bits);
    case int64:
      return static_cast<double>(static_cast<std::int64_t>(bits));
    default:
      return static_cast<double>(bits);
  }
}

bool is_about_the_protocol(const std::string& name) {
  return name == "bdSeq" || name.starts_with("Node Control/") ||
         name.starts_with("Device Control/") || name.starts_with("Properties/");
}

/// The property Quality is 192 for good, 0 for bad and 500 for stale. Some nodes tell kinds of good
/// by the lowest six bits.
bool has_bad_quality(pbf_reader properties) {
  std::vector<std::string> keys;
  std::vector<std::optional<std::uint64_t>> codes;
  while (properties.next()) {
    if (properties.tag_and_type() == wire_field(1)) {
      keys.push_back(properties.get_string());
    } else if (properties.tag_and_type() == wire_field(2)) {
      pbf_reader value = properties.get_message();
      const bool has_code = value.next(3, WireType::varint);
      codes.push_back(has_code ? std::optional(value.get_uint64()) : std::nullopt);
    } else {
      properties.skip();
    }
  }
  const auto place = static_cast<size_t>(std::ranges::find(keys, "Quality") - keys.begin());
  if (place >= std::min(keys.size(), codes.size())) return false;
  return codes[place].value_or(192) / 64 != 3;
}

std::optional<std::int64_t> sparkplug_time(std::int64_t milliseconds) {
  const std::optional<std::int64_t> ticks = ticks_of(milliseconds, kMillisecond);
  if (!ticks) refuse("{} is no time in milliseconds.", milliseconds);
  return milliseconds > 0 ? ticks : std::nullopt;
}

}  // namespace

struct Sparkplug::Metric {
  std::string name;
  std::optional<std::uint64_t> alias;
  std::optional<std::int64_t> time;
  std::uint32_t type = 0;
  bool is_null = false;
  std::optional<std::uint64_t> whole;
  std::optional<double> real;

  /// `born_type` is as its birth said.
  std::optional<double> value(std::uint32_t born_type) const {
    const std::uint32_t known = type != 0 ? type : born_type;
    if (is_null || known == date) return std::nullopt;
    return whole ? whole_value(*whole, known) : real;
  }
};

Sparkplug::Metric Sparkplug::read_metric(std::string_view bytes) {
  Metric metric;
  for (pbf_reader field(bytes.data(), bytes.size()); field.next();) {
    switch (field.tag_and_type()) {
      case wire_field(1):
        metric.name = printable(field.get_string(), kLongestSeriesName + 1);
        break;
      case wire_field(2, WireType::varint):
        metric.alias = field.get_uint64();
        break;
      case wire_field(3, WireType::varint):
        metric.time = sparkplug_time(field.get_int64());
        break;
      case wire_field(4, WireType::varint):
        metric.type = field.get_uint32();
        break;
      case wire_field(7, WireType::varint):
        metric.is_null = field.get_uint64() != 0 || metric.is_null;
        break;
      case wire_field(9):
        metric.is_null = has_bad_quality(field.get_message()) || metric.is_null;
        break;
      case wire_field(10, WireType::varint):
      case wire_field(11, WireType::varint):
      case wire_field(14, WireType::varint):
        metric.whole = field.get_uint64();
        break;
      case wire_field(12, WireType::fixed32):
        // By its shortest text, so that 0.1 stays 0.1.
        metric.real = number_in<double>(fmt::to_string(field.get_float()));
        break;
      case wire_field(13, WireType::fixed64):
        metric.real = field.get_double();
        break;
      default:
        field.skip();
    }
  }
  return metric;
}

std::vector<Sparkplug::Metric> Sparkplug::read_metrics(std::string_view payload) {
  std::optional<std::int64_t> sent;
  std::vector<Metric> metrics;
  read_protobuf(payload, "Sparkplug B", [&](pbf_reader field) {
    while (field.next()) {
      if (field.tag_and_type() == wire_field(1, WireType::varint)) {
        sent = sparkplug_time(field.get_int64());
      } else if (field.tag_and_type() == wire_field(2)) {
        const protozero::data_view bytes = field.get_view();
        metrics.push_back(read_metric({bytes.data(), bytes.size()}));
        if (metrics.size() > kMostMetrics) refuse("it has over 50,000 metrics.");
      } else {
        field.skip();
      }
    }
  });
  for (Metric& metric : metrics) {
    if (!metric.time) metric.time = sent;
  }
  return metrics;
}

Sparkplug::Reading Sparkplug::read(const std::string& topic, std::string_view payload) {
  std::vector<std::string> levels = topic_levels(topic);
  if (levels.size() < 4 || levels.size() > 5 ||
      !is_listed(std::array{"NBIRTH", "DBIRTH", "NDATA", "DDATA"}, levels[2]))
    return {};
  if (topic.size() > kLongestSeriesName) refuse("its topic has over 1,000 bytes.");
  const std::string type = levels[2];
  const std::string commands = fmt::format("{}{}/NCMD/{}", kSparkplugRoot, levels[1], levels[3]);
  levels.erase(levels.begin() + 2);
  levels.erase(levels.begin());
  const std::string sender = fmt::to_string(fmt::join(levels, "/"));
  const std::vector<Metric> metrics = read_metrics(payload);
  if (asked_.size() > kMostNodes) asked_.clear();
  if (type == "NBIRTH") asked_.try_emplace(commands);
  if (type.ends_with("BIRTH")) note_birth(sender, metrics);

  const Birth& birth = birth_of(sender);
  Reading reading{fmt::to_string(fmt::join(levels, "."))};
  reading.senders.assign(levels.begin() + 1, levels.end());
  for (const Metric& metric : metrics) {
    const auto named = metric.alias ? birth.names.find(*metric.alias) : birth.names.end();
    const std::string& name =
        metric.name.empty() && named != birth.names.end() ? named->second : metric.name;
    const auto born = birth.types.find(name);
    // Without its type, a negative number would read as a huge one.
    if (name.empty() || (metric.whole && metric.type == 0 && born == birth.types.end())) {
      ++reading.unknown;
      continue;
    }
    const std::optional<double> value = metric.value(born != birth.types.end() ? born->second : 0);
    if (value && !is_about_the_protocol(name))
      reading.rows.push_back({metric.time, {{name, *value}}});
  }
  // While the connection was away, the node may have been born again with other aliases.
  if (reading.unknown > 0 || !asked_.contains(commands)) ask_for_birth(commands);
  return reading;
}

void Sparkplug::ask_for_birth(const std::string& command_topic) {
  const auto now = std::chrono::steady_clock::now();
  auto& last = asked_[command_topic];
  if (last != std::chrono::steady_clock::time_point() && now - last < kBetweenRebirths) return;
  last = now;
  to_ask_.push_back(command_topic);
}

const Sparkplug::Birth& Sparkplug::birth_of(const std::string& sender) {
  if (const auto known = births_.find(sender); known != births_.end()) return known->second;
  Birth birth;
  if (const Json stored = host_.cursor("birth " + sender); !stored.is_null()) {
    stored.at("names").get_to(birth.names);
    for (const Json& pair : stored.at("types")) birth.types[pair.at(0)] = pair.at(1);
  }
  held_ += birth.size();
  return births_[sender] = std::move(birth);
}

void Sparkplug::note_birth(const std::string& sender, std::span<const Metric> metrics) {
  Birth birth;
  for (const Metric& metric : metrics) {
    if (metric.name.empty()) continue;
    birth.types[metric.name] = metric.type;
    if (metric.alias) birth.names[*metric.alias] = metric.name;
  }
  const Birth& old = birth_of(sender);
  if (old.names == birth.names && old.types == birth.types) return;
  held_ += birth.size() - old.size();
  births_[sender] = std::move(birth);
  unsaved_.insert(sender);
}

void Sparkplug::save() {
  for (const std::string& sender : unsaved_) {
    const Birth& birth = births_.at(sender);
    Json types = Json::array();
    for (const auto& [name, type] : birth.types) types.push_back(Json::array({name, type}));
    host_.save_cursor("birth " + sender, {{"names", birth.names}, {"types", types}});
  }
  unsaved_.clear();
  if (held_ <= kMostHeldNames) return;
  births_.clear();
  held_ = 0;
}

std::vector<std::string> Sparkplug::take_rebirth_topics() {
  return std::exchange(to_ask_, {});
}

std::string Sparkplug::rebirth_request(std::int64_t now) {
  std::string bytes;
  protozero::pbf_writer payload(bytes);
  payload.add_int64(1, now / kMillisecond);
  std::string metric_bytes;
  protozero::pbf_writer metric(metric_bytes);
  metric.add_string(1, "Node Control/Rebirth");
  metric.add_uint32(4, boolean);
  metric.add_bool(14, true);
  payload.add_message(2, metric_bytes);
  return bytes;
}

}  // namespace mscred::sources
