// The sources, and captures that are sent in place of one.

#include "capture/pcap_file.h"
#include "core/refuse.h"
#include "core/sha256.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

constexpr size_t kMostUnpackedCaptureBytes = size_t{256} << 20U;

Response list_sources(ServerContext& context, Call& /*call*/) {
  return json_response({{"sources", context.sources.statuses()}});
}

template <bool kStops>
Response switch_source(ServerContext& context, Call& call) {
  const std::shared_ptr<RunningSource> source = context.sources.named(call.subject);
  source->set_paused(kStops, call.caller_name());
  return json_response(source->status());
}

Response post_capture(ServerContext& context, Call& call) {
  Request& request = call.request;
  const std::string key = request.header("idempotency-key");
  const BatchKey batch_key =
      key.empty() ? BatchKey() : BatchKey{sha256_of(key), sha256_of(request.body)};
  capture::Traffic traffic;
  capture::RecentConnections recent(/*with_kdd_counts=*/true);
  capture::FlowMeter meter(recent, [&](const capture::Connection& one) {
    traffic.connections.push_back(one);
    limit_rows(traffic.connections.size());
  });
  std::vector<std::string> notes =
      capture::read_capture_bytes({"the capture", std::move(request.body)},
                                  kMostUnpackedCaptureBytes, meter, request.abandoned);
  meter.finish();
  traffic.totals = meter.take_totals();
  const capture::CaptureCounts counts = meter.counts();
  note_losses(counts, notes);
  if (counts.connections == 0 && counts.skipped > 0)
    refuse("the capture has no connection: {}", notes.back());
  const auto more = context.streams.add_traffic(call.subject, std::move(traffic), batch_key);
  if (more) notes.insert(notes.end(), more->begin(), more->end());
  return json_response({{"accepted", more ? counts.connections : 0},
                        {"duplicates", more ? 0 : counts.connections},
                        {"packets", counts.packets},
                        {"skipped", counts.skipped},
                        {"notes", notes}});
}

}  // namespace

Routes source_routes(ServerContext& context) {
  const std::string one = "/api/v1/sources/{name}";
  return {
      {"GET", "/api/v1/sources", Access::viewer, with(context, list_sources)},
      {"POST", one + "/start", Access::admin, with(context, switch_source<false>), Effort::slow},
      {"POST", one + "/stop", Access::admin, with(context, switch_source<true>), Effort::slow},
      {"POST", "/api/v1/streams/{model}/capture", Access::ingest, with(context, post_capture),
       Effort::slow, kLargeBodyBytes}};
}

}  // namespace mscred::server
