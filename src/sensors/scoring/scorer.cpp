#include "sensors/scoring/scorer.h"

namespace mscred {
namespace {

Status unscored_status(RowState state) {
  if (state == RowState::off) return Status::off;
  return state == RowState::starting ? Status::warming_up : Status::no_data;
}

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 4> kNames{"ok", "warming_up", "off", "no_data"};
  return kNames.at(static_cast<size_t>(status));
}

Scorer::Scorer(const Model& model, const StreamOptions& options)
    : model_(model),
      stride_(options.stride == 0 ? model.stride : options.stride),
      availability_(model.alignment, model.signals.size()),
      transforms_(model.transforms, model.alignment),
      filler_(model),
      ensemble_(model, {options.backend, stride_, options.live}),
      fusion_(model, ensemble_),
      gate_(model.alarm) {}

bool Scorer::prepare(const Series& series, size_t row) {
  const auto values = series.slice(row, 1);
  readings_.assign(values.begin(), values.end());
  const size_t first = sensors_.size();
  sensors_.resize(first + values.size());
  taken_.resize(first + values.size());
  const auto sensors = std::span(sensors_).subspan(first);
  if (series.state(row) == RowState::running && !is_blank(values)) {
    for (const auto& stream : ensemble_.streams()) stream->check_sensors(readings_, sensors);
  }
  transforms_.apply(readings_, series.times.tick(row), series.times.kind,
                    std::span(taken_).subspan(first));
  // The other signals are judged as if a failed sensor were gone, however many have failed.
  const bool any_failed = std::ranges::any_of(sensors, is_sensor_fault);
  for (size_t signal = 0; any_failed && signal < sensors.size(); ++signal) {
    if (is_sensor_fault(sensors[signal])) readings_[signal] = std::nan("");
  }
  const bool scorable = availability_.add(readings_, series.state(row)) || any_failed;
  const auto scaled = filler_.fill(readings_, availability_);
  if (!scorable || is_blank(values)) {
    sensors_.resize(first);
    taken_.resize(first);
    return scorable;
  }
  scaled_.insert(scaled_.end(), scaled.begin(), scaled.end());
  presence_.insert(presence_.end(), availability_.presence().begin(),
                   availability_.presence().end());
  sound_readings_.insert(sound_readings_.end(), readings_.begin(), readings_.end());
  return true;
}

void Scorer::push(const Series& series, size_t first, size_t count, const Sink& sink) {
  size_t stretch_start = first;
  for (size_t row = first; row < first + count; ++row) {
    if (prepare(series, row)) continue;
    score_stretch(series, stretch_start, row, sink);
    if (rows_since_restart_ > 0) restart();
    sink({.row = next_row_++, .status = unscored_status(series.state(row))});
    stretch_start = row + 1;
  }
  score_stretch(series, stretch_start, first + count, sink);
}

void Scorer::warm_up(const Series& series, const Sink& sink) {
  const size_t next_row = next_row_;
  push(series, 0, series.rows(), sink);
  next_row_ = next_row;
}

void Scorer::restart() {
  rows_since_restart_ = 0;
  last_ = {};
  ensemble_.restart();
  fusion_.restart();
  if (!model_.needs.judges_signals) gate_ = AlarmGate(model_.alarm);
}

void Scorer::score_stretch(const Series& series, size_t first, size_t end, const Sink& sink) {
  const size_t signals = series.signals();
  size_t next = 0;
  if (!scaled_.empty()) ensemble_.load(scaled_);
  for (size_t row = first; row < end; ++row) {
    if (const auto values = series.slice(row, 1); !is_blank(values)) {
      const RowCondition known{std::span(presence_).subspan(next, signals),
                               std::span(sensors_).subspan(next, signals),
                               std::span(sound_readings_).subspan(next, signals),
                               std::span(taken_).subspan(next, signals)};
      ensemble_.advance(series.times.tick(row), series.times.kind, known.presence,
                        fusion_.suspicions());
      last_ = score_row(values, known);
      last_.scaled = std::span(scaled_).subspan(next, signals);
      next += signals;
      ++rows_since_restart_;
    }
    if (last_.status == Status::ok) last_.alarm = gate_.add(last_.score);
    last_.row = next_row_++;
    sink(last_);
    last_.scaled = {};
  }
  scaled_.clear();
  presence_.clear();
  sensors_.clear();
  sound_readings_.clear();
  taken_.clear();
}

RowScore Scorer::score_row(std::span<const double> values, const RowCondition& row) {
  if (rows_since_restart_ < model_.warm_up_rows()) return {.status = Status::warming_up};
  fusion_.add(row.presence, rows_since_restart_, row.readings);
  if ((rows_since_restart_ - model_.warm_up_rows()) % stride_ == 0) {
    fusion_.assess(row, assessment_);
    observed_.assign(values.begin(), values.end());
  }
  return standing_result();
}

RowScore Scorer::standing_result() {
  // A model without bands knows only each signal's normal range.
  low_ = model_.normal_low;
  high_ = model_.normal_high;
  for (size_t signal = 0; signal < assessment_.reach.size(); ++signal) {
    low_.at(signal) = assessment_.expected.at(signal) - assessment_.reach[signal];
    high_[signal] = assessment_.expected[signal] + assessment_.reach[signal];
  }
  return {.status = Status::ok,
          .alarm = last_.alarm,
          .score = assessment_.score,
          .fresh_score = assessment_.fresh_score,
          .severity = ensemble_.streams()[0]->severity(),
          .members = assessment_.members,
          .contributions = assessment_.contributions,
          .fresh_contributions = assessment_.fresh_contributions,
          .observed = observed_,
          .expected = assessment_.expected,
          .low = low_,
          .high = high_,
          .evidence = assessment_.evidence,
          .states = assessment_.states};
}

void Scorer::serialize(StateArchive& archive) {
  availability_.serialize(archive);
  transforms_.serialize(archive);
  filler_.serialize(archive);
  ensemble_.serialize(archive);
  fusion_.serialize(archive);
  gate_.serialize(archive);
  assessment_.serialize(archive);
  archive.keep_list("scorer.observed", observed_);
  archive.keep("scorer.next_row", next_row_);
  archive.keep("scorer.rows_since_restart", rows_since_restart_);
  archive.keep("scorer.alarm", last_.alarm);
  if (rows_since_restart_ > model_.warm_up_rows()) last_ = standing_result();
}

}  // namespace mscred
