// How a stream reads a batch, and finds its signals among the batch's columns.

#include "core/text.h"
#include "data/feed/leap_filter.h"
#include "data/refuse.h"
#include "data/sheets/series_keys.h"
#include "runtime/streams/stream_feed.h"
#include "sensors/scoring/detection.h"

namespace mscred::runtime {
namespace {

constexpr size_t kLongestSignalName = 1000;

/// Adds it if it is new. Letter case may be all that tells it from another of its batch.
size_t place_for(const std::string& name, const SampleBatch& batch,
                 std::vector<StoredSignal>& signals) {
  const std::optional<size_t> place = find_signal(signals, name);
  if (place && (signals[*place].name == name || !is_listed(batch.names, signals[*place].name)))
    return *place;
  if (signals.size() == kMaxSignals || name.size() > kLongestSignalName)
    refuse("{} is beyond the limit of 10,000 signals, or 1,000 bytes in a name.", quote(name));
  signals.push_back({name});
  return signals.size() - 1;
}

}  // namespace

Arrival StreamFeed::read(const ReadOptions& flags, const ReadBatch& read_batch) {
  const RowSource source = history_.present();
  Arrival arrival;
  try {
    arrival = with_places(read_as_known(flags, read_batch, /*with_others=*/true));
  } catch (const InputError& error) {
    if (!source.model) throw;
    // A column that the model does not use costs no batch.
    arrival = with_places(read_as_known(flags, read_batch, /*with_others=*/false));
    add_note(arrival.batch.notes, "kept only the model's columns: {}", error.what());
  }
  if (!flags.timezone.empty() && form_.timezone.empty()) form_.timezone = flags.timezone;
  return arrival;
}

SampleBatch StreamFeed::read_as_known(const ReadOptions& flags, const ReadBatch& read_batch,
                                      bool with_others) {
  const RowSource source = history_.present();
  ReadOptions options = flags;
  const double step = source.has_steps() ? static_cast<double>(source.step()) : times_.usual_gap();
  if (source.model) {
    options = reading_for(*source.model, std::move(options));
    for (size_t signal = 0; signal < options.units.size(); ++signal)
      options.units[signal] = signals_[source.inputs->places()[signal]].unit;
  } else if (history_.progress.kind) {
    Alignment& learnt = options.learnt.emplace(form_);
    learnt.kind = source.kind;
    if (step >= 1) learnt.step = static_cast<std::int64_t>(step);
  }
  std::optional<std::int64_t> next = times_.head();
  // A first row in the future says less about the next one's date than today does.
  if (next > LeapFilter::latest_possible(source.kind) && history_.progress.rows <= 1) next.reset();
  if (next) next = narrowed(*next + static_cast<WideTicks>(step));
  options.feed = FeedContext{next, /*strict=*/true, &numbers_, with_others ? &units_ : nullptr};
  options.threads = 1;
  return read_batch(options);
}

Arrival StreamFeed::with_places(SampleBatch batch) const {
  const RowSource source = history_.present();
  const std::span<const size_t> inputs =
      source.model ? std::span(source.inputs->places()) : std::span<const size_t>();
  const size_t wanted = source.model ? source.model->signals.size() : 0;
  const size_t others_end = batch.names.size() - (inputs.size() - wanted);
  std::vector<size_t> places(inputs.begin(), inputs.end());
  std::vector<StoredSignal> signals = signals_;
  std::vector<std::string> unused;
  for (const std::string& name : std::span(batch.names).first(others_end).subspan(wanted)) {
    places.insert(places.begin() + std::ssize(unused) + static_cast<std::ptrdiff_t>(wanted),
                  place_for(name, batch, signals));
    unused.push_back(name);
  }
  bool changed = signals.size() > signals_.size();
  bool has_wanted = false;
  for (Sample& sample : batch.samples) {
    for (Sample::Reading& reading : sample.readings) {
      has_wanted = has_wanted || reading.input < wanted;
      StoredSignal& signal = signals[places[reading.input]];
      if (!signal.first || (signal.unit.empty() && !batch.units[reading.input].empty())) {
        if (signal.unit.empty()) signal.unit = batch.units[reading.input];
        signal.first = signal.first.value_or(sample.time);
        changed = true;
      }
      reading.input = places[reading.input];
    }
  }
  if (source.is_from_file && !has_wanted && 2 * (signals.size() - signals_.size()) > wanted + 1)
    refuse("it looks like another machine's table.");
  if (source.model && !unused.empty()) {
    add_note(batch.notes, "kept {} that the model does not use: {}.",
             counted(unused.size(), "column"), name_list(unused));
  }
  return {std::move(batch), changed ? std::move(signals) : std::vector<StoredSignal>()};
}

}  // namespace mscred::runtime
