#include "data/feed/sample_batch.h"

#include <algorithm>
#include <tuple>

#include "data/reader.h"

namespace mscred {
namespace {

std::vector<std::string> missing_inputs(const Readings& readings) {
  const auto has_gap = [](const Piece& piece) {
    return std::ranges::any_of(piece.values, [](double value) { return std::isnan(value); });
  };
  std::vector<std::string> names;
  for (const auto* channels : {&readings.signals, &readings.switches}) {
    for (const Channel& channel : *channels) {
      const bool absent = channel.pieces.empty() && readings.long_columns.empty();
      if (!absent && std::ranges::none_of(channel.pieces, has_gap)) continue;
      if (channels == &readings.signals || std::ranges::count(names, channel.name) == 0)
        names.push_back(channel.name);
    }
  }
  return names;
}

/// With most columns left out, the others are likelier to come apart than to have failed.
bool is_partial(const Readings& readings, std::size_t wanted) {
  const auto absent = std::ranges::count_if(
      readings.signals, [](const Channel& signal) { return signal.pieces.empty(); });
  return !readings.long_columns.empty() || 2 * static_cast<std::size_t>(absent) > wanted;
}

}  // namespace

bool Sample::overlaps(const Sample& other) const {
  return (!partial && !other.partial) || readings.empty() ||
         std::ranges::find_first_of(readings, other.readings, {}, &Reading::input,
                                    &Reading::input) != readings.end();
}

void serialize_samples(StateArchive& archive, std::string_view name, std::vector<Sample>& samples,
                       std::size_t inputs) {
  archive.keep_size(name, samples);
  for (Sample& sample : samples) {
    archive.keep(name, sample.time);
    archive.keep(name, sample.partial);
    archive.keep(name, sample.has_twin);
    archive.keep_size(name, sample.readings);
    for (auto& [input, value] : sample.readings) {
      archive.keep(name, input);
      archive.keep(name, value);
      if (input >= inputs) StateArchive::misfit(name);
    }
    if (archive.restoring()) sample.came_earlier = true;
  }
}

SampleBatch read_samples(const Document& file, const ReadOptions& options) {
  const Readings readings = read_text(file, options);
  const bool partial = is_partial(readings, options.wanted.size());
  std::vector<std::vector<Sample>> of_clock;
  for (const std::vector<std::int64_t>& ticks : readings.clocks) {
    std::vector<Sample>& samples = of_clock.emplace_back(ticks.size());
    for (std::size_t row = 0; row < ticks.size(); ++row) {
      samples[row] = {.time = ticks[row],
                      .partial = partial,
                      .has_twin = row + 1 < ticks.size() && ticks[row + 1] == ticks[row]};
    }
  }
  SampleBatch batch{.kind = readings.kind,
                    .notes = readings.notes,
                    .missing = missing_inputs(readings),
                    .long_columns = readings.long_columns,
                    .good_codes = readings.good_codes};
  for (const auto* channels : {&readings.signals, &readings.switches}) {
    for (const Channel& channel : *channels) {
      for (const auto& [clock, values] : channel.pieces) {
        for (std::size_t row = 0; row < values.size(); ++row) {
          if (!std::isnan(values[row]))
            of_clock[clock][row].readings.push_back({batch.names.size(), values[row]});
        }
      }
      batch.names.push_back(channel.name);
      batch.units.push_back(channel.unit);
    }
  }
  std::vector<std::tuple<std::int64_t, std::size_t, std::size_t>> order;
  for (std::size_t clock = 0; clock < of_clock.size(); ++clock) {
    for (std::size_t row = 0; row < of_clock[clock].size(); ++row)
      order.emplace_back(of_clock[clock][row].time, clock, row);
  }
  std::ranges::sort(order);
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
