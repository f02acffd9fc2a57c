#include "data/align/alignment_notes.h"

#include <algorithm>

#include "core/refuse.h"
#include "core/text.h"
#include "data/align/condition.h"

namespace mscred {
namespace {

AlignmentNotes followed(const Series& series) {
  AlignmentNotes notes(series);
  for (size_t row = 0; row < series.rows(); ++row)
    notes.add_row(series.times.tick(row), series.state(row));
  return notes;
}

}  // namespace

void AlignmentNotes::add_row(std::int64_t time, RowState state) {
  const double steps = ticks_between(last_row_, time) / static_cast<double>(series_.alignment.step);
  rows_ += outage_start_ ? static_cast<size_t>(std::llround(std::clamp(steps, 1.0, 9e18))) : 1;
  last_row_ = time;
  if (state == RowState::outage) {
    if (!outage_start_) outage_start_ = time;
  } else if (outage_start_) {
    ++outages_;
    longest_ = std::max(longest_, {ticks_between(*outage_start_, time), *outage_start_});
    outage_start_.reset();
  }
}

void AlignmentNotes::add_switches(const Readings& readings) {
  last_reading_ = readings.last();
  for (size_t i = 0; i < readings.switches.size(); ++i) {
    const Channel& channel = readings.switches[i];
    if (i == switches_.size()) switches_.push_back({channel.name, channel.earlier});
    readings.all_of(channel, [&](std::int64_t time, double value) {
      switches_[i].last = {time, value};
      return true;
    });
  }
}

std::vector<std::string> AlignmentNotes::texts(bool is_as_read) const {
  std::vector<std::string> notes;
  const TimeKind kind = series_.times.kind;
  if (!is_as_read) {
    add_note(notes, "{}: aligned the readings to {}, one every {}.", series_.source,
             counted(rows_, "row"), length_text(series_.alignment.step, kind));
  }
  if (outages_ > 0) {
    add_note(
        notes,
        "{}: the times have {}, of up to {} (from {}). Nothing is learnt or scored across one.",
        series_.source, counted(outages_, "outage"),
        length_text(std::llround(std::min(longest_.first, 9e18)), kind),
        time_text(longest_.second, kind));
  }
  note_silent_switches(notes);
  return notes;
}

// A sensor that died during a stop would keep the machine off for ever.
void AlignmentNotes::note_silent_switches(std::vector<std::string>& notes) const {
  constexpr double kLongSilenceRows = 100;
  for (size_t i = 0; i < switches_.size(); ++i) {
    const auto& [name, last] = switches_[i];
    if (!last) {
      add_note(notes, "{}: {} has no reading, so `off_when` never holds.", series_.source,
               quote(name));
    } else if (Condition(series_.alignment.off_when[i]).holds(last->second) &&
               ticks_between(last->first, last_reading_) >
                   kLongSilenceRows * static_cast<double>(series_.alignment.step)) {
      add_note(notes,
               "{}: {} has had no reading since {}, and the machine counts as off from then "
               "on. Check that it is.",
               series_.source, quote(name), time_text(last->first, series_.times.kind));
    }
  }
}

size_t count_all_rows(const Series& series) {
  return followed(series).rows();
}

void note_alignment(const Readings& readings, Series& series) {
  const std::vector<std::int64_t>& ticks = series.times.ticks;
  const bool is_as_read = std::ranges::all_of(readings.clocks, [&](const auto& clock) {
    const auto first = clock.empty() ? ticks.end() : std::ranges::lower_bound(ticks, clock[0]);
    return std::mismatch(clock.begin(), clock.end(), first, ticks.end()).first == clock.end();
  });
  AlignmentNotes notes = followed(series);
  notes.add_switches(readings);
  std::ranges::move(notes.texts(is_as_read), std::back_inserter(series.notes));
}

}  // namespace mscred
