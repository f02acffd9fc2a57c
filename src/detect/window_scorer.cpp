#include "detect/window_scorer.h"

namespace mscred {

WindowScorer::WindowScorer(const Model& model, std::shared_ptr<const Backend> backend,
                           size_t stride)
    : engine_(std::move(backend)),
      stream_(engine_, model.shape(), model.mscred.weights, stride),
      unread_rows_(model.settings.warm_up_rows() + 1 - model.shape().span()),
      rows_to_skip_(unread_rows_),
      count_above_(model.mscred.count_above),
      mean_(engine_.tensor({model.signals.size(), model.signals.size(), kScales})),
      deviation_(engine_.tensor(mean_.shape())),
      scores_(
          engine_.tensor({stream_.network().capacity().windows, model.signals.size(), kScales})),
      contributions_(model.signals.size()) {
  engine_.upload(model.mscred.mean, mean_);
  engine_.upload(model.mscred.deviation, deviation_);
}

void WindowScorer::restart() {
  stream_.reset();
  rows_to_skip_ = unread_rows_;
}

void WindowScorer::push(std::span<const float> scaled, const Sink& sink) {
  const size_t skipped = std::min(rows_to_skip_, scaled.size() / contributions_.size());
  rows_to_skip_ -= skipped;
  stream_.push(scaled.subspan(skipped * contributions_.size()), [&](std::span<const size_t> ends) {
    const MscredNetwork& network = stream_.network();
    engine_.run(ResidualScores{.frames = network.frames(),
                               .slots = network.target_slots(),
                               .rebuilt = network.rebuilt(),
                               .mean = mean_,
                               .deviation = deviation_,
                               .count_above = count_above_,
                               .scores = scores_.first(ends.size())});
    const auto scores = engine_.download<float>(scores_.first(ends.size()));
    auto next = scores.begin();
    for (const size_t end : ends) {
      WindowScore window{.end = unread_rows_ + end, .contributions = contributions_};
      for (float& contribution : contributions_) {
        contribution = *next;
        for (float& total : window.scales) total += *next++;
      }
      sink(window);
    }
  });
}

}  // namespace mscred
