#include "core/refuse.h"
#include "core/text.h"
#include "data/align/align.h"
#include "data/middle_range.h"

namespace mscred {
namespace {

bool is_averaged(const Readings& readings, std::size_t signal, const Alignment& alignment) {
  if (is_listed(alignment.totals, signal)) return false;
  const double steps =
      ticks_between(readings.first(), readings.last()) / static_cast<double>(alignment.step);
  return alignment.is_on_change(signal) ||
         static_cast<double>(readings.signals[signal].cells()) > 1.5 * (steps + 1);
}

}  // namespace

void drop_wild_readings(Readings& readings, const Alignment& alignment) {
  for (std::size_t signal = 0; signal < readings.signals.size(); ++signal) {
    if (!is_averaged(readings, signal, alignment)) continue;
    Channel& channel = readings.signals[signal];
    const std::vector<double> values = channel.values();
    const MiddleRange middle = MiddleRange::of(values);
    const auto is_beyond = [&](std::size_t i, double ranges) {
      return i < values.size() && std::abs(middle.distance(values[i])) >= ranges;
    };
    std::size_t i = 0;
    std::size_t count = 0;
    double example = 0;
    for (Piece& piece : channel.pieces) {
      for (double& value : piece.values) {
        if (std::isnan(value)) continue;
        // Logged on change, a lone reading may stand for a long stop.
        const bool is_spike = is_beyond(i, kFarthestHabitRanges) && !is_beyond(i - 1, 1) &&
                              !is_beyond(i + 1, 1) && !alignment.is_on_change(signal);
        if (is_spike || (is_error_code(value) && is_beyond(i, 1))) {
          example = value;
          value = std::nan("");
          ++count;
        }
        ++i;
      }
    }
    if (count == 0) continue;
    add_note(readings.notes,
             "left out {} far outside the usual range of {}, as not normal, such as {}.",
             counted(count, "reading"), quote(channel.name), example);
  }
}

}  // namespace mscred
