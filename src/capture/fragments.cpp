#include "capture/fragments.h"

#include <algorithm>

#include "data/time/timeline.h"

namespace mscred::capture {
namespace {

constexpr std::int64_t kReassemblyTicks = 60 * kTicksPerUnit;
constexpr std::size_t kMostRanges = 64;
constexpr std::size_t kLongestDatagram = 65'535;

}  // namespace

void Fragments::Partial::take(const Datagram& fragment) {
  ++fragments;
  std::size_t first = fragment.offset;
  std::size_t end = first + fragment.body_bytes;
  for (std::size_t i = first; i < std::min(end, head.size()); ++i) {
    if (i - first < fragment.body.size()) {
      head.at(i) = fragment.body[i - first];
    } else {
      head_bytes = std::min(head_bytes, i);
    }
  }
  if (first == 0) {
    whole.ends = fragment.ends;
    whole.header_bytes = fragment.header_bytes;
  }
  if (!fragment.has_more) whole.body_bytes = end;
  bool is_wrong = end > kLongestDatagram || (fragment.has_more && fragment.body_bytes % 8 != 0);
  std::erase_if(ranges, [&](const auto& range) {
    if (range.second < first || range.first > end) return false;
    is_wrong = is_wrong || (range.second > first && range.first < end);
    first = std::min(first, range.first);
    end = std::max(end, range.second);
    return true;
  });
  if (ranges.size() < kMostRanges)
    ranges.insert(std::ranges::lower_bound(ranges, std::pair(first, end)), {first, end});
  if (is_wrong && whole.wrong_fragments < UINT8_MAX) ++whole.wrong_fragments;
}

std::optional<Datagram> Fragments::add(const Datagram& fragment, std::int64_t time) {
  while (!partials_.empty() && (partials_.size() >= kMostDatagrams ||
                                std::abs(time - partials_.front().start) > kReassemblyTicks)) {
    abandoned_ += partials_.front().fragments;
    remove(partials_.begin());
  }
  Endpoints key = fragment.ends;
  key.source_port = static_cast<std::uint16_t>(fragment.id >> 16U);
  key.destination_port = static_cast<std::uint16_t>(fragment.id);
  const auto [place, is_new] = places_.try_emplace(key);
  if (is_new) place->second = partials_.insert(partials_.end(), {key, time});
  const auto partial = place->second;
  partial->take(fragment);
  Datagram whole = partial->whole;
  const auto [first, end] = partial->ranges.front();
  if (whole.body_bytes == 0 || first > 0 || end < whole.body_bytes) return std::nullopt;
  last_head_ = partial->head;
  whole.body = Bytes(last_head_).first(std::min(partial->head_bytes, whole.body_bytes));
  remove(partial);
  return whole;
}

void Fragments::abandon_all() {
  for (const Partial& partial : partials_) abandoned_ += partial.fragments;
  partials_.clear();
  places_.clear();
}

void Fragments::remove(std::list<Partial>::iterator partial) {
  places_.erase(partial->key);
  partials_.erase(partial);
}

}  // namespace mscred::capture
