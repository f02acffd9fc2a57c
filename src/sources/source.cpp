#include "sources/source.h"

#include <fnmatch.h>

#include <thread>

#include "core/text.h"
#include "data/time/time_flags.h"
#include "net/endpoint.h"
#include "sources/capture/capture_source.h"
#include "sources/mqtt/mqtt_source.h"
#include "sources/prometheus/prometheus_source.h"

namespace mscred::sources {
namespace {

template <class Kind>
std::unique_ptr<Source> make_source(const Fields& fields) {
  return std::make_unique<Kind>(fields);
}

std::unique_ptr<Source> make_receiver(const Fields& fields) {
  for (const auto& item : fields.json().items()) {
    throw FieldError(item.key(), fmt::format("this kind takes only name, keep and drop, not {}.",
                                             quote(item.key())));
  }
  return std::make_unique<Source>();
}

/// The name fits with its labels, or without.
bool fits_any(const std::string& signal, std::span<const std::string> patterns) {
  const std::string bare = signal.substr(0, signal.find('{'));
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), bare.c_str(), FNM_NOESCAPE) == 0 ||
           fnmatch(pattern.c_str(), signal.c_str(), FNM_NOESCAPE) == 0;
  });
}

}  // namespace

SourceKinds all_source_kinds() {
  return {
      {"mqtt", make_source<MqttSource>},
      {"prometheus", make_source<PrometheusSource>},
      {"capture", make_source<CaptureSource>},
      {kLineProtocol, make_receiver, /*is_written_to=*/true},
      {kRemoteWrite, make_receiver, /*is_written_to=*/true},
  };
}

SourceSettings SourceSettings::read(const Fields& fields, const SourceKinds& kinds) {
  const SourceKind& kind = kinds[fields.choice(
      "kind", mapped(kinds, [](const SourceKind& one) { return std::string_view(one.name); }))];
  Json own = fields.json();
  for (const char* shared : {"name", "kind", "keep", "drop"}) own.erase(shared);
  SourceSettings settings{.name = fields.has("name") ? fields.label("name", 64) : kind.name,
                          .kind = kind.name,
                          .is_written_to = kind.is_written_to,
                          .keep = fields.texts("keep"),
                          .drop = fields.texts("drop"),
                          .fields = fields.json(),
                          .source = kind.make(Fields(own))};
  settings.host = fields.text_or("interface", shown_host(fields.text_or("url", "")));
  return settings;
}

void SourceSettings::filter(SeriesBatch& batch) const {
  for (auto& [stream, signals] : batch.streams) {
    std::erase_if(signals, [&](const auto& signal) {
      return signal.second.empty() || (!keep.empty() && !fits_any(signal.first, keep)) ||
             (!drop.empty() && fits_any(signal.first, drop));
    });
  }
  std::erase_if(batch.streams, [](const auto& stream) { return stream.second.empty(); });
}

std::int64_t length_field(const Fields& fields, const char* name, const char* absent) {
  const bool is_number = fields.has(name) && fields.json().at(name).is_number();
  const std::string text = is_number ? fields.json().at(name).dump() : fields.text_or(name, absent);
  return in_field(name, [&] { return parse_length(quote(name), text, TimeKind::utc); });
}

void sleep_until(std::chrono::steady_clock::time_point end, StopRequest stop) {
  while (!stop.requested() && std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

}  // namespace mscred::sources
