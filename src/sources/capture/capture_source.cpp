#include "sources/capture/capture_source.h"

#include "capture/pcap_interface.h"

namespace mscred::sources {

CaptureSource::CaptureSource(const Fields& fields) {
  fields.allow_only({"interface", "filter", "stream"});
  interface_ = fields.label("interface", 64);
  filter_ = fields.text_or("filter", "");
  if (fields.has("stream")) stream_ = fields.label("stream", 150);
  in_field("filter", [&] { capture::check_filter(filter_); });
}

void CaptureSource::run(SourceHost& host, StopRequest stop) {
  // A flood must not hold the database for long.
  constexpr size_t kMostInBatch = 20'000;
  capture::LiveInterface interface(interface_, filter_);
  host.note_up();
  std::vector<capture::Connection> ended;
  capture::RecentConnections recent(/*with_kdd_counts=*/true);
  capture::FlowMeter meter(
      recent, [&](const capture::Connection& one) { ended.push_back(one); },
      capture::FlowMeter::kLiveLimits);
  bool is_first = true;
  const auto hand_over = [&] {
    std::span<const capture::Connection> left = ended;
    do {
      const auto part = left.first(std::min(left.size(), kMostInBatch));
      left = left.subspan(part.size());
      host.store_traffic(
          stream_,
          {{part.begin(), part.end()}, meter.take_totals(), std::exchange(is_first, false)},
          interface.counts(meter));
    } while (!left.empty());
    ended.clear();
  };
  while (!stop.requested()) {
    interface.read_a_while(meter);
    hand_over();
  }
  meter.finish();
  hand_over();
}

}  // namespace mscred::sources
