#include <fmt/format.h>

#include <deque>
#include <mutex>

#include "api/frames.h"
#include "api/option_reader.h"
#include "api/parts.h"
#include "api/score_sheet.h"
#include "core/text.h"
#include "store/state_file.h"

namespace mscred {

class Stream::Feed {
 public:
  Feed(std::shared_ptr<const Detector::Parts> parts, ReadOptions form, const Device& device,
       const std::string& state)
      : parts_(std::move(parts)),
        form_(std::move(form)),
        monitor_(parts_->model, device.open(Device::kLiveWork)) {
    if (!state.empty() && !restore_state(monitor_, parts_->model, state))
      notes_.emplace_back("the state is of another model, so this one warms up again.");
  }

  Scores push(const Frame& rows) {
    const std::scoped_lock lock(mutex_);
    if (row_count(rows) == 0) return collect([](const Monitor::Sink& /*sink*/) {});
    const ReadOptions options = monitor_.read_options(form_, /*strict=*/true);
    SampleBatch batch = read_frames(
        in_pieces(rows), [&](const Document& text) { return read_samples(text, options); });
    monitor_.require_fit(batch);
    return collect([&](const Monitor::Sink& sink) {
      const Delivery delivery = monitor_.push(batch, sink);
      notes_.insert(notes_.end(), batch.notes.begin(), batch.notes.end());
      notes_.insert(notes_.end(), delivery.notes.begin(), delivery.notes.end());
      if (!delivery.waiting.empty()) notes_.push_back(delivery.waiting_note(batch.kind));
      if (const size_t late = delivery.late.size() + delivery.repeated; late > 0)
        notes_.push_back(fmt::format("skipped {} that came late or again.", counted(late, "row")));
    });
  }

  Scores flush() {
    const std::scoped_lock lock(mutex_);
    return collect([&](const Monitor::Sink& sink) { monitor_.close_step(sink); });
  }

  std::vector<Scores::Event> events() {
    const std::scoped_lock lock(mutex_);
    std::vector<Scores::Event> all(ended_.begin(), ended_.end());
    for (const LiveEvent& event : monitor_.open_events())
      all.push_back(public_event(event, parts_->model.signals));
    std::ranges::sort(all, {}, &Scores::Event::start);
    return all;
  }

  std::string state() {
    const std::scoped_lock lock(mutex_);
    return state_bytes(monitor_, parts_->model);
  }

 private:
  static constexpr size_t kMostEndedEvents = 10'000;

  Scores collect(const std::function<void(const Monitor::Sink&)>& work) {
    const Model& model = parts_->model;
    ScoreSheet sheet{.signals = model.signals.size(),
                     .contributions = true,
                     .scores = {.threshold = model.threshold()}};
    work([&](const LiveRow& row) { sheet.add(row.time, row.score, row.values); });
    for (const LiveEvent& event : monitor_.take_events()) {
      if (!event.open) ended_.push_back(public_event(event, model.signals));
      if (ended_.size() > kMostEndedEvents) ended_.pop_front();
    }
    sheet.scores.time_kind = monitor_.intake().kind().value_or(model.alignment.kind);
    sheet.scores.notes = std::exchange(notes_, {});
    return std::move(sheet.scores);
  }

  std::shared_ptr<const Detector::Parts> parts_;
  ReadOptions form_;
  std::mutex mutex_;
  Monitor monitor_;
  std::vector<std::string> notes_;
  std::deque<Scores::Event> ended_;
};

Stream::Stream(const Detector& detector, const Options& options, const std::string& state) {
  OptionReader reader(options);
  ReadOptions form = reader.take_form();
  const Device device = reader.take_device();
  reader.finish();
  feed_ = std::make_shared<Feed>(detector.parts_, std::move(form), device, state);
}

Scores Stream::push(const Frame& rows) {
  return feed_->push(rows);
}

Scores Stream::flush() {
  return feed_->flush();
}

std::vector<Scores::Event> Stream::events() {
  return feed_->events();
}

std::string Stream::state() {
  return feed_->state();
}

}  // namespace mscred
