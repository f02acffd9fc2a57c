// Incidents that no model raises: a silence, rows without values, and dead sensors.

#include "runtime/storage/mute_store.h"
#include "runtime/streams/sensor_stream.h"

namespace mscred::runtime {
namespace {

constexpr double kSilentSteps = 5;
// As the member `sensor` has it.
constexpr std::int64_t kDeadSteps = 30;

}  // namespace

void SensorStream::end_silence(IncidentBook& book, std::int64_t time) {
  restart_silence_timer();
  if (std::exchange(now_.silent, false)) book.close_silence(time);
}

// By the rows' own times, which may pass faster than the clock does.
void SensorStream::watch_values(Sql& sql, IncidentBook& book) {
  if (now_.silent || silence_seconds_ == 0 || !now_.last || now_.last->status != Status::no_data)
    return;
  const std::int64_t since = last_sound_.value_or(now_.last->time);
  if (!last_sound_) last_sound_ = since;
  const double seconds = ticks_between(since, now_.last->time) / kTicksPerUnit;
  if (seconds <= std::max(static_cast<double>(silence_seconds_), longest_usual_gap_seconds()) ||
      is_muted(sql, id_, std::nullopt, now_.last->time))
    return;
  book.open_silence(since, "Rows come, but too few of the signals have values.");
}

void SensorStream::watch_sensors(Sql& sql, IncidentBook& book) {
  const RowSource source = history_->present();
  std::vector<std::string> dead;
  std::int64_t since = kLatest;
  if (source.model && !source.model->needs.judges_signals) {
    if (!now_.last || now_.last->status != Status::ok) return;
    const Alignment& alignment = source.model->alignment;
    for (size_t signal = 0; signal < source.model->signals.size(); ++signal) {
      const size_t place = source.inputs->places()[signal];
      const std::optional<std::int64_t> newest = feed_->lags().newest(place);
      const auto steps = 3 * static_cast<std::int64_t>(alignment.holds[signal]) + kDeadSteps;
      if (!newest || alignment.is_on_change(signal) ||
          ticks_between(source.steps_after(*newest, steps), now_.last->time) <=
              feed_->lags().wait(place))
        continue;
      if (is_muted(sql, id_, source.model->signals[signal], now_.last->time)) continue;
      dead.push_back(source.model->signals[signal]);
      since = std::min(since, *newest);
    }
  }
  if (!dead.empty() && !has_dead_sensors_ &&
      !is_muted(sql, id_, std::nullopt, now_.head.value_or(since)))
    book.open_dead_sensors(since, dead);
  if (dead.empty() && has_dead_sensors_) book.close_dead_sensors();
}

double SensorStream::longest_usual_gap_seconds() const {
  const Model* const model = now_.source.model.get();
  if (model == nullptr)
    return has_dates(now_.source.kind) ? kSilentSteps * now_.usual_gap / kTicksPerUnit : 0;
  // Even the liveliest signal may be one that is logged only on change.
  const auto usual_steps = static_cast<double>(std::ranges::min(model->alignment.holds));
  return (usual_steps + kSilentSteps) * model->record.step_seconds;
}

// Until it has had a few rows, a stream that is learning does not know its pace.
std::optional<std::int64_t> SensorStream::newest() {
  return now_.source.model || now_.usual_gap > 0 ? now_.head : std::nullopt;
}

}  // namespace mscred::runtime
