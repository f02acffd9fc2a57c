#include "sources/series_batch.h"

#include <cmath>

#include "core/text.h"
#include "formats/json/fields.h"
#include "formats/unpack.h"

namespace mscred::sources {
namespace {

void count_up_to(size_t& count, size_t most, const char* things) {
  if (++count <= most) return;
  throw TooLarge(fmt::format("it has more than the limit of {} {}. Send fewer at a time.",
                             fmt::group_digits(most), things));
}

}  // namespace

Series* SeriesBatch::series(const std::string& stream, const std::string& signal) {
  if (std::max(stream.size(), signal.size()) > kLongestSeriesName) {
    skip("{} has a name of over 1,000 bytes.", quote(signal));
    return nullptr;
  }
  const bool is_ascii = std::ranges::all_of(signal, [](unsigned char c) { return c < 0x80; });
  if (!is_ascii && Json::parse(json_text(signal)) != signal) {
    skip("{} has a name that is no UTF-8.", quote(signal));
    return nullptr;
  }
  const auto [entry, is_new] = streams[stream].try_emplace(signal);
  if (is_new) count_up_to(series_, kMostSeriesInBatch, "series");
  return &entry->second;
}

void SeriesBatch::add(Series* series, Point point) {
  if (series == nullptr || !std::isfinite(point.value)) return;
  count_up_to(readings_, kMostReadingsInBatch, "readings");
  series->push_back(point);
}

std::optional<std::int64_t> ticks_of(std::int64_t count, std::int64_t unit) {
  // The years from 1685 to 2255, which leaves room to count steps from them.
  constexpr std::int64_t kMostTicks = 9'000'000'000'000'000'000;
  if (count > kMostTicks / unit || count < -kMostTicks / unit) return std::nullopt;
  return count * unit;
}

}  // namespace mscred::sources
