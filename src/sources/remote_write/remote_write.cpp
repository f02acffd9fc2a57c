#include "sources/remote_write/remote_write.h"

#include <snappy.h>

#include "core/text.h"
#include "formats/unpack.h"
#include "sources/protobuf.h"
#include "sources/series_names.h"

namespace mscred::sources {
namespace {

// The fields of a TimeSeries. Its exemplars and native histograms are passed over.
constexpr unsigned kLabelField = 1;
constexpr unsigned kSampleField = 2;
constexpr size_t kMostLabels = 200;

std::string unsnappied(std::string_view body) {
  size_t length = 0;
  if (snappy::GetUncompressedLength(body.data(), body.size(), &length) &&
      length > kMostUnpackedBytes) {
    throw TooLarge(fmt::format("the body unpacks to more than the limit of {} MiB.",
                               kMostUnpackedBytes >> 20U));
  }
  std::string bytes;
  if (!snappy::Uncompress(body.data(), body.size(), &bytes))
    refuse("the body is not one block of snappy, as remote write sends it.");
  return bytes;
}

/// None if a name comes twice, or there are too many.
std::optional<Labels> read_labels(pbf_reader series) {
  Labels labels;
  while (series.next(kLabelField, WireType::length_delimited)) {
    std::string name;
    std::string value;
    for (pbf_reader label = series.get_message(); label.next();) {
      if (label.tag_and_type() == wire_field(1)) {
        name = label.get_string();
      } else if (label.tag_and_type() == wire_field(2)) {
        value = label.get_string();
      } else {
        label.skip();
      }
    }
    if (!labels.emplace(std::move(name), std::move(value)).second || labels.size() > kMostLabels)
      return std::nullopt;
  }
  return labels;
}

void add_samples(pbf_reader message, Series* series, SeriesBatch& batch) {
  while (message.next(kSampleField, WireType::length_delimited)) {
    double value = 0;
    std::int64_t milliseconds = 0;
    for (pbf_reader sample = message.get_message(); sample.next();) {
      if (sample.tag_and_type() == wire_field(1, WireType::fixed64)) {
        value = sample.get_double();
      } else if (sample.tag_and_type() == wire_field(2, WireType::varint)) {
        milliseconds = sample.get_int64();
      } else {
        sample.skip();
      }
    }
    if (const std::optional<std::int64_t> time = ticks_of(milliseconds, kMillisecond)) {
      batch.add(series, {*time, value});
    } else {
      batch.skip("{} is no time in milliseconds.", milliseconds);
    }
  }
}

void add_time_series(const pbf_reader& message, SeriesBatch& batch) {
  std::optional<Labels> labels = read_labels(message);
  if (!labels) return batch.skip("a series has a label twice, or over {} of them.", kMostLabels);
  const std::string metric = (*labels)["__name__"];
  if (metric.empty()) return batch.skip("a series has no __name__.");
  labels->erase("__name__");
  const std::string stream = take_stream(*labels, "", "job");
  add_samples(message,
              batch.series(stream.empty() ? as_stream_name(metric) : stream,
                           name_part(metric) + labels_text(*labels)),
              batch);
}

}  // namespace

SeriesBatch read_remote_write(std::string_view body) {
  SeriesBatch batch;
  read_protobuf(unsnappied(body), "remote write", [&](pbf_reader request) {
    while (request.next(1, WireType::length_delimited)) {
      const pbf_reader series = request.get_message();
      try {
        add_time_series(series, batch);
      } catch (const protozero::exception& error) {
        batch.skip("a series is malformed: {}.", error.what());
      }
    }
  });
  return batch;
}

}  // namespace mscred::sources
