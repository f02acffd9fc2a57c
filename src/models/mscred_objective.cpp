#include "models/mscred_objective.h"

#include <algorithm>

namespace mscred {
namespace {

// Where training is sampled so is the held-out loss, so that neither grows with the history.
constexpr size_t kHeldOutRuns = 32;

Capacity piece_capacity(const MscredShape& shape, const Sampling& sampling, const Engine& engine) {
  const size_t windows =
      std::min(shape.windows_per_piece(true, engine.memory_limits()), sampling.batch);
  const size_t runs = std::min(windows, ceil_div(windows, sampling.run_length) + 1);
  return {.frames = windows + runs * (shape.steps - 1), .windows = windows, .training = true};
}

/// The windows a whole number of gaps after the first that end in [first_row, end_row).
std::vector<size_t> regular_windows(const MscredShape& shape, size_t first_row, size_t end_row) {
  std::vector<size_t> ends;
  for (size_t end = shape.span() - 1; end < end_row; end += shape.gap) {
    if (end >= first_row) ends.push_back(end);
  }
  return ends;
}

std::vector<size_t> evenly_spread_runs(std::vector<size_t> ends, size_t runs, size_t run_length) {
  if (ends.size() <= runs * run_length) return ends;
  std::vector<size_t> chosen;
  for (size_t run = 0; run < runs; ++run) {
    for (size_t i = 0; i < run_length; ++i) chosen.push_back(ends[run * ends.size() / runs + i]);
  }
  return chosen;
}

}  // namespace

MscredObjective::MscredObjective(Engine& engine, const MscredShape& shape,
                                 std::span<const float> series, const Sampling& sampling)
    : engine_(engine),
      sampling_(sampling),
      network_(engine, shape, piece_capacity(shape, sampling, engine)),
      series_(engine.tensor({series.size() / shape.signals, shape.signals})),
      held_out_loss_(engine.tensor({1})),
      held_out_(regular_windows(shape, sampling.fit_rows, series_.items())) {
  engine.upload(series, series_);
  if (sampling.random_batches > 0) {
    held_out_ = evenly_spread_runs(held_out_, kHeldOutRuns, sampling.run_length);
  }
  frame_ends_.reserve(network_.capacity().frames);
  slots_.reserve(network_.capacity().windows * shape.steps);
  draw_batches(Random(0));
}

void MscredObjective::draw_batches(Random random) {
  epoch_.clear();
  if (sampling_.random_batches > 0) {
    draw_random_runs(random);
  } else {
    draw_every_window(random);
  }
}

void MscredObjective::draw_random_runs(Random& random) {
  const MscredShape& shape = network_.shape();
  const size_t choices = sampling_.fit_rows - shape.span() + 1;
  const size_t length = std::min(sampling_.run_length, ceil_div(choices, shape.gap));
  const size_t wanted = sampling_.random_batches * sampling_.batch;
  while (epoch_.size() < wanted) {
    const size_t first = shape.span() - 1 + random.below(choices - (length - 1) * shape.gap);
    for (size_t i = 0; i < length && epoch_.size() < wanted; ++i) {
      epoch_.push_back(first + i * shape.gap);
    }
  }
}

void MscredObjective::draw_every_window(Random& random) {
  const std::vector<size_t> ends = regular_windows(network_.shape(), 0, sampling_.fit_rows);
  const size_t length = std::min(sampling_.run_length, sampling_.batch);
  // A short last run stays last, so that the others line up with the batches and their pieces.
  std::vector<size_t> runs(ends.size() / length);
  for (size_t run = 0; run < runs.size(); ++run) runs[run] = run * length;
  random.shuffle(runs);
  runs.push_back(runs.size() * length);
  for (const size_t first : runs) {
    for (size_t i = first; i < std::min(ends.size(), first + length); ++i)
      epoch_.push_back(ends[i]);
  }
}

/// Rebuilds as many of the first windows as the network holds, and returns how many.
size_t MscredObjective::rebuild_piece(std::span<const size_t> ends) {
  const MscredShape& shape = network_.shape();
  const size_t limit = std::min(ends.size(), network_.capacity().windows);
  frame_ends_.clear();
  slots_.clear();
  for (size_t i = 0; i < limit; ++i) {
    const bool follows = i > 0 && ends[i] == ends[i - 1] + shape.gap;
    const size_t shared = follows ? shape.steps - 1 : 0;
    if (frame_ends_.size() + shape.steps - shared > network_.capacity().frames) break;
    slots_.push_back(static_cast<std::int32_t>(frame_ends_.size() - shared));
    for (size_t step = shared; step < shape.steps; ++step) {
      frame_ends_.push_back(static_cast<std::int32_t>(shape.frame_end(ends[i], step)));
    }
  }
  const size_t count = slots_.size();
  for (size_t i = 0; i < (shape.steps - 1) * count; ++i) slots_.push_back(slots_[i] + 1);
  network_.encode(series_, frame_ends_, 0);
  network_.rebuild(slots_);
  return count;
}

void MscredObjective::add_mean_loss(std::span<const size_t> ends, View loss, bool with_gradient,
                                    StopRequest stop) {
  const double weight = 1 / static_cast<double>(network_.shape().frames(ends.size()).size());
  while (!ends.empty()) {
    stop.throw_if_requested();
    ends = ends.subspan(rebuild_piece(ends));
    network_.add_loss(weight, loss);
    if (with_gradient) network_.backward();
  }
}

void MscredObjective::accumulate(size_t step, View loss, StopRequest stop) {
  const auto rest = epoch_windows().subspan(step * sampling_.batch);
  add_mean_loss(rest.first(std::min(sampling_.batch, rest.size())), loss, true, stop);
}

double MscredObjective::held_out_loss(StopRequest stop) {
  engine_.zero(held_out_loss_);
  add_mean_loss(held_out_, held_out_loss_, false, stop);
  return engine_.download<double>(held_out_loss_).front();
}

}  // namespace mscred
