// The routes to which monitoring systems write their series.

#include "core/ascii.h"
#include "formats/unpack.h"
#include "server/routes/routes.h"
#include "sources/line_protocol/line_protocol.h"
#include "sources/remote_write/remote_write.h"

namespace mscred::server {
namespace {

/// InfluxDB's second version reads the message under a name of its own.
Response refusal_of_write(int status, const std::string& reason) {
  return json_response({{"error", reason}, {"code", "invalid"}, {"message", reason}}, status);
}

/// Senders drop a batch after any 4xx, which is right for what can never be stored. A failure that
/// may pass is thrown, and becomes a 5xx.
Response write_series(ServerContext& context, const char* kind,
                      const std::function<sources::SeriesBatch()>& read) {
  const std::shared_ptr<RunningSource> source = context.sources.receiver(kind);
  sources::SeriesBatch batch;
  try {
    batch = read();
  } catch (const InputError& error) {
    source->note_refusal(error.what());
    // After this status, Telegraf sends the batch in halves.
    const bool is_too_large = dynamic_cast<const TooLarge*>(&error) != nullptr;
    return refusal_of_write(is_too_large ? 413 : 400, error.what());
  }
  const IntakeTally tally = source->take(std::move(batch));
  if (tally.skipped == 0) return no_content();
  // Older Telegrafs retry for ever unless they read these first words.
  return refusal_of_write(400,
                          fmt::format("partial write: stored {}, and skipped {} more, first {}",
                                      counted(static_cast<size_t>(tally.readings), "reading"),
                                      fmt::group_digits(tally.skipped), tally.fault));
}

Response write_lines(ServerContext& context, Call& call) {
  return write_series(context, sources::kLineProtocol, [&] {
    return sources::read_line_protocol(
        std::move(call.request.body), sources::precision_named(call.request.parameter("precision")),
        ticks_now() / 1000 * 1000);
  });
}

Response write_remotely(ServerContext& context, Call& call) {
  // The second version would read as an empty request of the first.
  if (call.request.header("content-type").find("write.v2") != kNowhere)
    throw HttpError(415, "only version 1 of remote write is read: prometheus.WriteRequest.");
  return write_series(context, sources::kRemoteWrite,
                      [&] { return sources::read_remote_write(call.request.body); });
}

/// Clients of InfluxDB's first version make their database before they write.
Response answer_query(Call& call) {
  Request form;
  form.set_target('?' + call.request.body);
  const std::string query = lower_case(call.text("q").value_or(form.parameter("q")));
  if (!query.starts_with("create database"))
    refuse("this server takes writes, and answers no queries.");
  return json_response({{"results", Json::array({{{"statement_id", 0}}})}});
}

Response answer_ping(Call& /*call*/) {
  return {.status = 204, .headers = {{"X-Influxdb-Version", "mscred"}}};
}

}  // namespace

Routes write_routes(ServerContext& context) {
  const auto taking = [&](const char* path, Response (*answer)(ServerContext&, Call&)) {
    return Route{"POST",        path,           Access::writer, with(context, answer),
                 Effort::quick, kLargeBodyBytes};
  };
  return {taking("/api/v1/write", write_remotely),
          taking("/write", write_lines),
          taking("/api/v2/write", write_lines),
          {"GET", "/query", Access::writer, answer_query},
          {"POST", "/query", Access::writer, answer_query},
          {"GET", "/ping", Access::probes, answer_ping}};
}

}  // namespace mscred::server
