#include "sources/mqtt/payload.h"

#include "core/ascii.h"
#include "core/refuse.h"
#include "core/text.h"
#include "data/time/time_text.h"
#include "formats/json/json.h"
#include "formats/json/json_format.h"

namespace mscred::sources {
namespace {

constexpr std::string_view kTimeKeys = "|time|timestamp|ts|";
// Beside a lone value, these say whether it can be trusted.
constexpr std::string_view kQualityKeys = "|quality|q|";

std::optional<double> plain_value(std::string_view text) {
  if (is_one_of(text, "|true|on|")) return 1;
  if (is_one_of(text, "|false|off|")) return 0;
  return number_in<double>(text.starts_with('+') ? text.substr(1) : text);
}

std::optional<double> json_value(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return value.is_string() ? plain_value(value.get_ref<const std::string&>()) : std::nullopt;
}

/// In seconds or a thousandth, millionth or billionth of one, whichever puts it after 2001.
std::optional<std::int64_t> epoch_ticks(const Json& number) {
  constexpr double kEarliestSecond = 1e9;
  const double count = number.get<double>();
  for (std::int64_t unit = 1; unit <= kTicksPerUnit; unit *= 1000) {
    if (count * static_cast<double>(unit) < kEarliestSecond * kTicksPerUnit) continue;
    if (count > 9e18) return std::nullopt;
    if (number.is_number_integer()) return ticks_of(number.get<std::int64_t>(), unit);
    // A double holds today's time to a microsecond.
    const auto microseconds = to_ticks(static_cast<long double>(count) * unit / 1000);
    return microseconds ? ticks_of(*microseconds, 1000) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<std::int64_t> payload_time(const Json& written, const TimeZone& zone,
                                         std::int64_t now) {
  std::optional<std::int64_t> ticks;
  if (written.is_number()) ticks = epoch_ticks(written);
  if (written.is_string()) {
    const auto& text = written.get_ref<const std::string&>();
    const std::optional<Instant> instant = parse_time(text, DateOrder::year_first);
    if (const std::optional<double> number = number_in<double>(text)) {
      ticks = epoch_ticks(*number);
    } else if (instant && !instant->unclear_zone) {
      std::array times{instant->ticks};
      if (instant->zoned || !zone.convert(times, now)) ticks = ticks_of(times[0], 1);
    }
  }
  return ticks;
}

/// A number may be either: 0 is good in OPC UA, and bad in OPC DA.
bool is_bad_quality(const Json& quality) {
  return quality == false ||
         (quality.is_string() && lower_case(quality.get<std::string>()).starts_with("bad"));
}

/// An MQTT rule may publish where a source listens. That would pass for a sign of life.
bool is_from_mscred(const Json& document) {
  const auto has = [&](const char* key) { return document.contains(key); };
  return std::ranges::all_of(std::array{"stream", "health", "open_incidents"}, has) ||
         std::ranges::all_of(std::array{"event", "rule", "incident", "link"}, has);
}

class ObjectReader {
 public:
  ObjectReader(const TimeZone& zone, std::int64_t now) : zone_(zone), now_(now) {}

  /// What an object says of its values holds for those within it too.
  struct Context {
    std::optional<std::int64_t> time;
    bool is_bad = false;
    bool is_nested = false;
  };

  void read(const Json& object, const std::string& prefix, Context context) {
    if (!object.is_object()) refuse("it is a list of other things than objects.");
    if (prefix.size() > kLongestSeriesName) refuse("it has a name of over 1,000 bytes.");
    const std::vector<std::string> used = take_context(object, context);
    const bool is_bad = context.is_bad;
    context.is_nested = true;
    PayloadRow row{context.time};
    has_values = has_values || is_bad;
    for (const auto& [key, value] : object.items()) {
      if (is_listed(used, key)) continue;
      const std::string name = name_within(prefix, key);
      if (value.is_object()) {
        read(value, prefix.empty() && key == "values" ? "" : name, context);
      } else if (const std::optional<double> number = json_value(value); number && !is_bad) {
        row.values.emplace_back(name, *number);
      }
      has_values = has_values || json_value(value) || value.is_null();
    }
    if (!row.values.empty()) rows.push_back(std::move(row));
  }

  std::vector<PayloadRow> rows;
  bool has_values = false;  ///< also if they are missing or bad

 private:
  /// Returns the keys that gave a time or a quality.
  std::vector<std::string> take_context(const Json& object, Context& context) const {
    std::vector<std::string> used;
    for (const auto& [key, value] : object.items()) {
      if (is_one_of(key, kQualityKeys) && !value.is_number()) {
        context.is_bad = context.is_bad || is_bad_quality(value);
        if (!value.is_object()) used.push_back(key);
      }
      if (!is_one_of(key, kTimeKeys) || value.is_null()) continue;
      if (const std::optional<std::int64_t> time = payload_time(value, zone_, now_)) {
        context.time = time;
        used.push_back(key);
      } else if (!context.is_nested || object.contains("value")) {
        refuse("its time, {}, is neither ISO 8601 nor counted from 1970.",
               printable(json_text(value), 60));
      }
    }
    return used;
  }

  static std::string name_within(const std::string& prefix, const std::string& key) {
    if (prefix.empty()) return key;
    return is_one_of(key, "|value|values|") ? prefix : prefix + '.' + key;
  }

  const TimeZone& zone_;
  std::int64_t now_;
};

}  // namespace

std::vector<PayloadRow> read_payload(std::string_view payload, const std::string& signal,
                                     const TimeZone& zone, std::int64_t now) {
  // Some devices send the end of their C string along.
  const auto is_padding = [](char c) { return c >= 0 && c <= ' '; };
  take_while(payload, is_padding);
  while (!payload.empty() && is_padding(payload.back())) payload.remove_suffix(1);
  if (payload.empty() || payload == "null") return {};
  if (!payload.starts_with('{') && !payload.starts_with('[')) {
    const bool is_quoted = payload.size() > 2 && payload.starts_with('"') && payload.ends_with('"');
    const auto value = plain_value(is_quoted ? payload.substr(1, payload.size() - 2) : payload);
    if (!value) refuse("{} is no number, and no JSON object.", quote(printable(payload, 60)));
    if (signal.empty()) refuse("it is a plain value, but the topic has no {{signal}}.");
    return {{std::nullopt, {{signal, *value}}}};
  }
  const Json document = parse_json(payload, "it");
  if (is_from_mscred(document)) return {};
  ObjectReader reader(zone, now);
  if (document.is_object()) {
    reader.read(document, signal, {});
  } else {
    for (const Json& object : document) reader.read(object, signal, {});
  }
  if (!reader.has_values) refuse("it holds no number.");
  return std::move(reader.rows);
}

}  // namespace mscred::sources
