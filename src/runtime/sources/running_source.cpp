#include "runtime/sources/running_source.h"

#include "runtime/log.h"
#include "runtime/storage/cursor_store.h"

namespace mscred::runtime {
namespace {

constexpr std::chrono::seconds kLongestReconnectPause{8};
constexpr std::chrono::seconds kSteadyTime{1};
constexpr const char* kHasRead = "has read";
constexpr const char* kPaused = "paused";

std::string as_sentence(std::string reason) {
  if (!reason.ends_with('.')) reason += '.';
  return reason;
}

}  // namespace

RunningSource::RunningSource(sources::SourceSettings settings, Streams& streams, Database& database)
    : settings_(std::move(settings)), streams_(streams), database_(database) {
  if (!settings_.is_written_to && RunningSource::cursor(kHasRead).is_null())
    empty_since_ = ticks_now();
  is_paused_ = !settings_.is_written_to && RunningSource::cursor(kPaused) == true;
}

void RunningSource::start() {
  const std::scoped_lock lock(control_);
  is_wanted_ = !settings_.is_written_to;
  if (is_wanted_ && !is_paused_ && !thread_.joinable()) thread_ = std::jthread([this] { run(); });
}

void RunningSource::stop() {
  const std::scoped_lock lock(control_);
  is_wanted_ = false;
  request_stop();
  thread_ = {};
}

void RunningSource::set_paused(bool is_paused, const std::string& who) {
  const std::scoped_lock controlling(control_);
  if (!is_wanted_)
    throw Conflict("others write to this source, so it cannot be stopped or started here.");
  if (is_paused == is_paused_) return;
  save_cursor(kPaused, is_paused);
  log_line("{} has {} the source {}.", quote(who), is_paused ? "stopped" : "started",
           quote(settings_.name));
  stopping_ = is_paused_ = is_paused;
  thread_ = {};
  const std::scoped_lock lock(mutex_);
  up_since_.reset();
  outage_.reset();
  if (empty_since_) empty_since_ = ticks_now();
  if (!is_paused) thread_ = std::jthread([this] { run(); });
}

void RunningSource::run() {
  const StopRequest stop(stopping_);
  for (std::chrono::seconds pause{1}; !stop.requested();) {
    try {
      settings_.source->run(*this, stop);
    } catch (const std::exception& error) {
      if (stop.requested()) return;
      pause = is_up() ? std::chrono::seconds(1) : std::min(2 * pause, kLongestReconnectPause);
      note_down(error.what());
    }
    sources::sleep_until(std::chrono::steady_clock::now() + pause, stop);
  }
}

IntakeTally RunningSource::take(sources::SeriesBatch batch) {
  settings_.filter(batch);
  IntakeTally tally = store_series(streams_, database_, batch);
  if (tally.skipped > 0) note_error(tally.fault);
  if (tally.is_full)
    note_loss("brings more than the limits allow, which is not watched: " + tally.fault);
  note_readings(tally);
  return tally;
}

void RunningSource::store_traffic(const std::string& stream, capture::Traffic traffic,
                                  const capture::CaptureCounts& counts) {
  // A short burst is no outage.
  constexpr size_t kManyLosses = 1000;
  std::unique_lock lock(mutex_);
  const capture::CaptureCounts before =
      traffic.is_first ? capture::CaptureCounts() : capture_.value_or(counts);
  capture_ = counts;
  lock.unlock();
  if (counts.drops - before.drops >= kManyLosses)
    note_loss("drops packets, as they come too fast. A filter can leave some out.");
  if (counts.evicted > before.evicted)
    note_loss("has more open connections than it can follow, as in a flood.");
  // A mirror port that mirrors nothing still has the switch's own frames, which are not IP.
  if (counts.used() == 0) return;
  IntakeTally tally{.readings = std::ssize(traffic.connections),
                    .skipped = static_cast<std::int64_t>(counts.skipped - before.skipped)};
  if (counts.used() > before.used()) tally.newest = ticks_now();
  try {
    const auto notes =
        streams_.add_traffic(stream.empty() ? settings_.name : stream, std::move(traffic));
    if (notes && !notes->empty()) note_error(notes->front());
  } catch (const std::exception& error) {
    // Listening goes on, as packets cannot be asked for again.
    note_error(error.what());
    lock.lock();
    refusal_ = {
        refusal_ ? refusal_->since : ticks_now(),
        fmt::format("cannot store its connections, so they are not watched: {}", error.what())};
    return;
  }
  note_readings(tally);
}

void RunningSource::note_loss(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  full_at_ = seconds_now();
  fullness_ = {fullness_ ? fullness_->since : ticks_now(), reason};
}

void RunningSource::note_readings(const IntakeTally& tally) {
  const bool has_news = tally.readings > 0 || tally.newest;
  // Only its own thread changes that.
  if (empty_since_ && has_news) save_cursor(kHasRead, true);
  const std::scoped_lock lock(mutex_);
  if (has_news) empty_since_.reset();
  if (tally.readings > 0) refusal_.reset();
  total_.readings += tally.readings;
  total_.skipped += tally.skipped;
  if (tally.newest) total_.newest = tally.newest;
}

void RunningSource::note_refusal(const std::string& reason) {
  note_error(reason);
  const std::scoped_lock lock(mutex_);
  ++total_.skipped;
}

void RunningSource::note_error(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  total_.fault = reason;
  failed_at_ = seconds_now();
  if (failed_at_ - skip_logged_at_ < kHour) return;
  skip_logged_at_ = failed_at_;
  log_line("the source {} skips {}", quote(settings_.name), reason);
}

Json RunningSource::cursor(const std::string& key) {
  return database_.read([&](Sql& sql) { return load_cursor(sql, settings_.name, key); });
}

void RunningSource::save_cursor(const std::string& key, const Json& cursor) {
  database_.write([&](Sql& sql) { store_cursor(sql, settings_.name, key, cursor); });
}

std::optional<sources::StreamPace> RunningSource::pace(const std::string& stream) {
  const SensorStream* const known = streams_.find<SensorStream>(stream);
  if (known == nullptr) return std::nullopt;
  const auto snapshot = known->snapshot();
  if (!snapshot->head || snapshot->usual_gap <= 0) return std::nullopt;
  return sources::StreamPace{*snapshot->head, static_cast<std::int64_t>(snapshot->usual_gap)};
}

void RunningSource::note_up() {
  const std::scoped_lock lock(mutex_);
  if (!up_since_) up_since_ = std::chrono::steady_clock::now();
}

void RunningSource::note_down(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  total_.fault = as_sentence(reason);
  failed_at_ = seconds_now();
  if (!outage_) log_line("the source {} is down: {}", quote(settings_.name), total_.fault);
  up_since_.reset();
  outage_ = {outage_ ? outage_->since : ticks_now(),
             "is down, so its machines may not be watched: " + total_.fault};
}

std::optional<RunningSource::Outage> RunningSource::outage() {
  if (is_paused_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (outage_ && up_since_ && std::chrono::steady_clock::now() - *up_since_ > kSteadyTime) {
    log_line("the source {} is up again.", quote(settings_.name));
    outage_.reset();
  }
  if (seconds_now() - full_at_ > kHour) fullness_.reset();
  if (refusal_ && !outage_) return refusal_;
  if (outage_ || !empty_since_) return outage_ ? outage_ : fullness_;
  return Outage{*empty_since_, "has never brought a reading. Check its settings."};
}

bool RunningSource::is_up() const {
  const std::scoped_lock lock(mutex_);
  return up_since_ || settings_.is_written_to;
}

Json RunningSource::status() const {
  const std::scoped_lock lock(mutex_);
  const char* state = total_.readings > 0 || total_.newest ? "up" : "waiting";
  if (!up_since_ && !settings_.is_written_to) state = outage_ ? "down" : "starting";
  if (is_paused_) state = "stopped";
  const auto lag = [](std::int64_t newest) {
    return std::max(0.0, std::round(ticks_between(newest, ticks_now()) / 1e6) / 1000);
  };
  Json status{{"name", settings_.name},
              {"kind", settings_.kind},
              {"host", settings_.host.empty() ? Json() : Json(settings_.host)},
              {"state", state},
              {"lag_seconds", total_.newest ? Json(lag(*total_.newest)) : Json()},
              {"readings", total_.readings},
              {"skipped", total_.skipped},
              {"error", total_.fault.empty() ? Json() : Json(total_.fault)},
              {"error_time", total_.fault.empty() ? Json() : Json(instant_text(failed_at_))},
              {"can_stop", !settings_.is_written_to}};
  if (capture_) {
    status.update({{"packets", capture_->packets},
                   {"drops", capture_->drops},
                   {"open_connections", capture_->open_connections},
                   {"evicted", capture_->evicted}});
  }
  return status;
}

}  // namespace mscred::runtime
