#include "runtime/history/rescoring.h"

namespace mscred::runtime {
namespace {

// A live row waits for one slice, which takes some tens of milliseconds.
constexpr size_t kSliceRows = 2048;
// One sample can make a thousand rows of an outage.
constexpr size_t kSamplesAtOnce = 256;

}  // namespace

Rescoring::Rescoring(const StreamHistory& history, std::shared_ptr<const Backend> backend,
                     std::int64_t time)
    : history_(history),
      scorer_(std::make_unique<HistoryScorer>(history, std::move(backend), time)),
      replaced_{scorer_->position()},
      events_(scorer_->open_events()) {
  for (const StreamEvent& event : events_) replaced_.open_starts.push_back(event.live.start);
}

void Rescoring::note_late(std::int64_t time) {
  if (time <= scorer_->position()) missed_ = std::min(missed_.value_or(time), time);
}

Scored Rescoring::next_slice(std::int64_t until) {
  Scored scored{.span = {scorer_->position(), scorer_->position()}, .events = std::move(events_)};
  while (!has_caught_up_ && scored.rows.size() < kSliceRows) {
    const std::vector<Sample> samples =
        history_.samples({scorer_->position(), until}, kSamplesAtOnce);
    scorer_->add(samples, scored);
    has_caught_up_ = samples.empty();
  }
  if (has_caught_up_) {
    scorer_->reach(until, scored);
    scored.span.until = kLatest;
  } else {
    events_ = std::exchange(scored.events, {});
  }
  return scored;
}

}  // namespace mscred::runtime
