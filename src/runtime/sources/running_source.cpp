#include "runtime/sources/running_source.h"

#include "runtime/log.h"
#include "runtime/storage/cursor_store.h"

namespace mscred::runtime {
namespace {

constexpr std::chrono::seconds kLongestReconnectPause{8};
constexpr std::chrono::seconds kSteadyTime{1};
constexpr const char* kHasRead = "has read";

std::string as_sentence(std::string reason) {
  if (!reason.ends_with('.')) reason += '.';
  return reason;
}

}  // namespace

RunningSource::RunningSource(sources::SourceSettings settings, Streams& streams, Database& database)
    : settings_(std::move(settings)), streams_(streams), database_(database) {
  if (!settings_.is_written_to && RunningSource::cursor(kHasRead).is_null())
    empty_since_ = ticks_now();
}

void RunningSource::start() {
  if (!settings_.is_written_to && !thread_.joinable()) thread_ = std::jthread([this] { run(); });
}

void RunningSource::stop() {
  request_stop();
  thread_ = {};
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
  // Only its own thread changes that.
  if (empty_since_ && tally.readings > 0) save_cursor(kHasRead, true);
  const std::scoped_lock lock(mutex_);
  if (tally.readings > 0) empty_since_.reset();
  if (tally.is_full) {
    full_at_ = seconds_now();
    fullness_ = {fullness_ ? fullness_->since : ticks_now(),
                 "brings more than the limits allow, which is not watched: " + tally.fault};
  }
  total_.readings += tally.readings;
  total_.skipped += tally.skipped;
  if (tally.newest) total_.newest = tally.newest;
  return tally;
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
  const std::scoped_lock lock(mutex_);
  if (outage_ && up_since_ && std::chrono::steady_clock::now() - *up_since_ > kSteadyTime) {
    log_line("the source {} is up again.", quote(settings_.name));
    outage_.reset();
  }
  if (seconds_now() - full_at_ > kHour) fullness_.reset();
  if (outage_ || !empty_since_) return outage_ ? outage_ : fullness_;
  return Outage{*empty_since_, "has never brought a reading. Check its settings."};
}

bool RunningSource::is_up() const {
  const std::scoped_lock lock(mutex_);
  return up_since_ || settings_.is_written_to;
}

Json RunningSource::status() const {
  const std::scoped_lock lock(mutex_);
  const char* state = total_.readings > 0 ? "up" : "waiting";
  if (!up_since_ && !settings_.is_written_to) state = outage_ ? "down" : "starting";
  const auto lag = [](std::int64_t newest) {
    return std::max(0.0, std::round(ticks_between(newest, ticks_now()) / 1e6) / 1000);
  };
  return {{"name", settings_.name},
          {"kind", settings_.kind},
          {"host", settings_.host.empty() ? Json() : Json(settings_.host)},
          {"state", state},
          {"lag_seconds", total_.newest ? Json(lag(*total_.newest)) : Json()},
          {"readings", total_.readings},
          {"skipped", total_.skipped},
          {"error", total_.fault.empty() ? Json() : Json(total_.fault)},
          {"error_time", total_.fault.empty() ? Json() : Json(instant_text(failed_at_))}};
}

}  // namespace mscred::runtime
