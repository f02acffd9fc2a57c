#include "sources/prometheus/prometheus_source.h"

#include "core/sha256.h"
#include "core/text.h"
#include "data/time/timeline.h"
#include "formats/unpack.h"
#include "sources/prometheus/scrape_guard.h"
#include "sources/series_names.h"

namespace mscred::sources {
namespace {

// Prometheus gives a series at most 11,000.
constexpr std::int64_t kMostPageSteps = 2000;
constexpr size_t kMostAnswerBytes = size_t{16} << 20U;
constexpr std::chrono::seconds kQueryTime{60};
constexpr std::int64_t kLongestLength = 3650 * kTicksPerDay;
// A scrape's samples bear the time at which it began, and it may take this long.
constexpr std::int64_t kScrapeTicks = 10 * kTicksPerUnit;

/// Prometheus could not evaluate it for these times, though it may for fewer or for others.
struct EvaluationFailed : InputError {
  using InputError::InputError;
};

/// Throws for all but a success. Only an `InputError` is about the one query.
void check_query_reply(const HttpReply& reply) {
  if (reply.status == 0) throw Error(reply.failure);
  if (reply.status == 200 && reply.body.size() >= kMostAnswerBytes)
    throw TooLarge("its answer is over the limit of 16 MiB. Select fewer series.");
  if (reply.status == 200) return;
  const Json body = Json::parse(reply.body.substr(0, 4096), nullptr, /*allow_exceptions=*/false);
  const bool is_about_query = body.is_object() && body.value("error", Json()).is_string();
  const std::string reason = is_about_query ? printable(body.at("error").get<std::string>()) : "";
  if (is_about_query && reply.status == 400) throw InputError(reason);
  if (is_about_query && body.value("errorType", Json()) == "timeout") throw TooLarge(reason);
  if (is_about_query && reply.status == 422) throw EvaluationFailed(reason);
  throw Error(fmt::format("HTTP {}", reply.status));
}

}  // namespace

class PrometheusSource::Poller {
 public:
  Poller(const PrometheusSource& settings, SourceHost& host, StopRequest stop)
      : settings_(settings), step_(settings.step_), host_(host), stop_(stop) {
    const std::int64_t first = (newest_step() - settings.backfill_) / step_ * step_;
    for (const Query& query : settings.queries_) {
      // A query that is changed is fetched anew.
      const std::string key = sha256_of(
          json_text({query.name, query.expression, query.stream_label, query.stream, step_}));
      const Json stored = host.cursor(key);
      cursors_.push_back({&query, key,
                          stored.is_null() ? first - step_ : stored.at("until").get<std::int64_t>(),
                          !stored.is_null() && stored.at("has_series").get<bool>()});
    }
  }

  std::int64_t newest_step() const { return (ticks_now() - settings_.delay_) / step_ * step_; }

  void fetch_until(std::int64_t end) {
    for (Cursor& cursor : cursors_) cursor.failure.clear();
    while (!stop_.requested() && fetch_page(end)) continue;
    for (const Cursor& cursor : cursors_) {
      if (cursor.failure.empty() && cursor.has_series) continue;
      const std::string name = quote(cursor.query->name);
      return host_.note_down(cursor.failure.empty()
                                 ? fmt::format("the query {} has never given a series", name)
                                 : fmt::format("the query {} fails: {}", name, cursor.failure));
    }
    host_.note_up();
  }

 private:
  struct Cursor {
    const Query* query = nullptr;
    std::string key;
    std::int64_t until = 0;  ///< the last step that is stored
    bool has_series = false;
    std::string failure;
  };

  /// All queries go into one batch, so that its rows are whole. Returns false if none is behind.
  bool fetch_page(std::int64_t end) {
    std::int64_t done = end;
    for (const Cursor& cursor : cursors_) {
      if (cursor.failure.empty()) done = std::min(done, cursor.until);
    }
    if (done == end) return false;
    const std::int64_t steps = std::min(page_steps_, (end - done) / step_);
    const std::int64_t last = done + steps * step_;
    SeriesBatch batch;
    batch.present = end;
    batch.more_follows = last < end;
    std::vector<Cursor*> fetched;
    for (Cursor& cursor : cursors_) {
      if (!cursor.failure.empty() || cursor.until >= last) continue;
      if (!add_page(cursor, last, end, steps > 1, batch)) {
        page_steps_ = steps / 2;
        return true;
      }
      if (cursor.failure.empty()) fetched.push_back(&cursor);
    }
    host_.store(std::move(batch));
    for (Cursor* cursor : fetched) {
      cursor->until = last;
      host_.save_cursor(cursor->key, {{"until", last}, {"has_series", cursor->has_series}});
    }
    if (last < end && fetched.size() == cursors_.size()) host_.note_up();
    page_steps_ = std::min(kMostPageSteps, page_steps_ + page_steps_ / 4 + 1);
    return true;
  }

  /// Returns false if the page should be shorter.
  bool add_page(Cursor& cursor, std::int64_t last, std::int64_t end, bool can_shrink,
                SeriesBatch& batch) {
    try {
      if (ask(*cursor.query, cursor.until + step_, last, batch) > 0) cursor.has_series = true;
    } catch (const TooLarge& error) {
      if (can_shrink) return false;
      cursor.failure = error.what();
    } catch (const EvaluationFailed& error) {
      // One bad moment, as when two series met in a join, must not stop the query for good.
      if (!works_at(*cursor.query, end)) {
        cursor.failure = error.what();
      } else if (can_shrink) {
        return false;
      } else {
        batch.skip("the query {} failed at one step: {}", quote(cursor.query->name), error.what());
      }
    } catch (const InputError& error) {
      cursor.failure = error.what();
    }
    return true;
  }

  bool works_at(const Query& query, std::int64_t time) {
    try {
      SeriesBatch unused;
      ask(query, time, time, unused);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  size_t ask(const Query& query, std::int64_t first, std::int64_t last, SeriesBatch& batch) {
    // Thanos and VictoriaMetrics would otherwise answer with what they can reach, and leave a gap.
    const std::string form = fmt::format(
        "query={}&start={}&end={}&step={}ms&timeout={}s&partial_response=false&deny_partial_"
        "response=1",
        percent_encoded(with_scrape_guard(query.expression)),
        percent_encoded(time_text(first, TimeKind::utc)),
        percent_encoded(time_text(last, TimeKind::utc)), step_ / kMillisecond,
        kQueryTime.count() / 2);
    HttpCall request = settings_.server_.post("/api/v1/query_range",
                                              "application/x-www-form-urlencoded", form, stop_);
    request.timeout = kQueryTime;
    request.most_reply_bytes = kMostAnswerBytes;
    const HttpReply reply = client_.call(request);
    check_query_reply(reply);
    return add_range_answer(reply.body, query, batch);
  }

  const PrometheusSource& settings_;
  std::int64_t step_;
  SourceHost& host_;
  StopRequest stop_;
  HttpClient client_;
  std::vector<Cursor> cursors_;
  std::int64_t page_steps_ = kMostPageSteps;
};

PrometheusSource::PrometheusSource(const Fields& settings)
    : step_(length_field(settings, "step", "1min")),
      backfill_(length_field(settings, "backfill", "28d")),
      delay_(settings.has("delay") ? length_field(settings, "delay", "")
                                   : std::min(step_, kScrapeTicks)) {
  settings.allow_only(
      http_fields({"queries", "step", "backfill", "delay", "stream_label", "stream"}));
  server_ = Endpoint::read(settings);
  if (step_ < 100 * kMillisecond || step_ > kTicksPerDay || step_ % kMillisecond != 0)
    throw FieldError("step", "\"step\" must be whole milliseconds, from 100ms to 1d.");
  if (std::max(backfill_, delay_) > kLongestLength) {
    const char* const name = delay_ > backfill_ ? "delay" : "backfill";
    throw FieldError(name, fmt::format("{} must be under ten years.", quote(name)));
  }
  const std::string stream = settings.has("stream") ? settings.label("stream", 200) : "prometheus";
  for (const auto& [name, expression] : settings.table("queries")) {
    if (name.empty() || expression.empty())
      throw FieldError("queries", "each query needs a name and an expression.");
    queries_.push_back(
        {name, expression, settings.text_or("stream_label", ""), as_stream_name(stream)});
  }
  if (queries_.empty())
    throw FieldError("queries", R"(it needs some, such as queries = { load = "node_load1" }.)");
}

void PrometheusSource::run(SourceHost& host, StopRequest stop) {
  Poller poller(*this, host, stop);
  while (!stop.requested()) {
    const std::int64_t end = poller.newest_step();
    poller.fetch_until(end);
    const std::int64_t wait = std::min(step_, end + step_ + delay_ - ticks_now());
    sleep_until(std::chrono::steady_clock::now() + std::chrono::nanoseconds(wait), stop);
  }
}

}  // namespace mscred::sources
