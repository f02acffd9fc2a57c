#include "data/feed/batch.h"

#include <algorithm>
#include <tuple>

#include "data/reader.h"

namespace mscred {

Batch read_batch(const TextFile& file, const ReadOptions& options) {
  const Readings readings = read_text(file, options);
  std::vector<std::vector<Sample>> of_clock;
  for (const std::vector<std::int64_t>& ticks : readings.clocks) {
    std::vector<Sample>& samples = of_clock.emplace_back(ticks.size());
    for (std::size_t row = 0; row < ticks.size(); ++row) {
      samples[row] = {.time = ticks[row],
                      .partial = !readings.long_columns.empty(),
                      .has_twin = row + 1 < ticks.size() && ticks[row + 1] == ticks[row]};
    }
  }
  std::uint64_t input = 0;
  for (const auto* channels : {&readings.signals, &readings.switches}) {
    for (const Channel& channel : *channels) {
      for (const auto& [clock, values] : channel.pieces) {
        for (std::size_t row = 0; row < values.size(); ++row) {
          if (!std::isnan(values[row]))
            of_clock[clock][row].readings.push_back({input, values[row]});
        }
      }
      ++input;
    }
  }
  std::vector<std::tuple<std::int64_t, std::size_t, std::size_t>> order;
  for (std::size_t clock = 0; clock < of_clock.size(); ++clock) {
    for (std::size_t row = 0; row < of_clock[clock].size(); ++row)
      order.emplace_back(of_clock[clock][row].time, clock, row);
  }
  std::ranges::sort(order);
  Batch batch{.kind = readings.kind, .notes = readings.notes};
  if (options.learnt && has_dates(options.learnt->kind) && batch.kind == TimeKind::row_number) {
    batch.notes.emplace_back(
        "the model's rows had times, and these have none. They are numbered as they come, so gaps "
        "and repeats go unseen.");
  }
  for (const auto& [time, clock, row] : order)
    batch.samples.push_back(std::move(of_clock[clock][row]));
  return batch;
}

}  // namespace mscred
