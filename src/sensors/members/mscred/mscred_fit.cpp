#include "core/moments.h"
#include "sensors/members/mscred/window_scorer.h"
#include "sensors/members/networks.h"

namespace mscred {
namespace {

// Long histories are sampled, so that calibration takes a bounded time.
constexpr size_t kResidualWindows = 4096;
constexpr size_t kWindowsToExplain = 1024;
constexpr size_t kHistoryCells = 36'000'000;
constexpr size_t kMostHistoryWindows = 40'000;
// A cell that hardly varies on normal rows would otherwise outweigh all the others.
constexpr float kMedianShare = 0.1F;
constexpr float kLeastDeviation = 1e-4F;
// A scale fires at this many times its high held-out scores.
constexpr double kScaleMargin = 1.5;

/// Beside other members, MSCRED weighs too little to be worth a close look at every group.
size_t windows_per_group(const Model& model) {
  if (model.members.size() == 1) return kResidualWindows;
  return std::clamp(2 * kResidualWindows / model.groups.size(), kResidualWindows / 8,
                    kResidualWindows);
}

/// The groups' rows, one group after another, and all that are to be fitted first. A smaller group
/// repeats its signals to fill the `size`.
std::vector<float> groups_in_turn(std::span<const Group> groups, std::span<const float> scaled,
                                  size_t signals, size_t fit_rows, size_t size) {
  std::vector<float> series;
  series.reserve(scaled.size() / signals * groups.size() * size);
  for (const auto part : {scaled.first(fit_rows * signals), scaled.subspan(fit_rows * signals)}) {
    for (const Group& group : groups) {
      Group filled;
      for (size_t i = 0; i < size; ++i) filled.signals.push_back(group.signals[i % group.size()]);
      std::ranges::copy(filled.columns_of(part, signals), std::back_inserter(series));
    }
  }
  return series;
}

/// The contributions on the training rows, kept because they are slow to get.
struct WindowHistory {
  size_t first_row = 0;
  size_t stride = 1;
  std::vector<float> contributions;  ///< [windows, signals]
};

class ReplayedWindows : public WindowFollower {
 public:
  ReplayedWindows(const MscredMember& member, size_t signals, const WindowHistory& history)
      : WindowFollower(member, signals), history_(history) {}

 private:
  void next_row(size_t signals) override {
    const size_t row = row_++;
    if (row < history_.first_row) return;
    const size_t window = (row - history_.first_row) / history_.stride;
    adopt({.contributions = std::span(history_.contributions).subspan(window * signals, signals)});
  }

  const WindowHistory& history_;
  size_t row_ = 0;
};

}  // namespace

FitResult MscredMember::fit(Training& training) {
  train(training);
  for (const Group& group : training.model.groups) cells.push_back(usual_cells(training, group));
  return only_explains_ ? FitResult() : calibrate(training);
}

void MscredMember::train(Training& training) {
  const Model& model = training.model;
  const size_t size = std::ranges::max_element(model.groups, {}, &Group::size)->size();
  Sampling sampling = sampling_;
  sampling.fit_rows = model.settings.fit_rows(model.record.rows);
  std::span<const float> scaled = training.rows.scaled;
  std::vector<float> in_turn;
  if (model.groups.size() > 1) {
    scaled = in_turn =
        groups_in_turn(model.groups, scaled, model.signals.size(), sampling.fit_rows, size);
    sampling.fit_rows *= model.groups.size();
  }
  Engine engine(training.backend);
  MscredObjective objective(engine, shape(size), scaled, sampling);
  weights = train_network(training, "mscred", engine, objective, plan_, training.report);
}

// From the rows that were fitted.
MscredMember::Cells MscredMember::usual_cells(const Training& training, const Group& group) const {
  const Model& model = training.model;
  const size_t rows = model.settings.fit_rows(model.record.rows);
  Engine engine(training.backend);
  const size_t windows =
      std::min(windows_per_group(model), only_explains_ ? kWindowsToExplain : kResidualWindows);
  MscredStream stream(engine, shape(group.size()), weights, ceil_div(rows, windows));
  std::vector<Moments> moments(shape(group.size()).frames(1).size());
  const auto fitted = std::span(training.rows.scaled).first(rows * model.signals.size());
  stream.push(group.columns_of(fitted, model.signals.size()),
              [&](std::span<const size_t> /*ends*/) {
                training.stop.throw_if_requested();
                const auto observed = observed_frames(engine, stream.network());
                const auto rebuilt = engine.download<float>(stream.network().rebuilt());
                for (size_t first = 0; first < observed.size(); first += moments.size()) {
                  for (size_t cell = 0; cell < moments.size(); ++cell)
                    moments[cell].add(observed[first + cell] - rebuilt[first + cell]);
                }
              });

  Cells usual;
  for (const Moments& cell : moments) {
    usual.mean.push_back(static_cast<float>(cell.mean()));
    usual.deviation.push_back(static_cast<float>(cell.deviation()));
  }
  for (size_t scale = 0; scale < kScales; ++scale) {
    std::vector<float> of_scale;
    for (size_t cell = scale; cell < moments.size(); cell += kScales)
      of_scale.push_back(usual.deviation[cell]);
    const float slack = std::max(kMedianShare * quantile(of_scale, 0.5), kLeastDeviation);
    for (size_t cell = scale; cell < moments.size(); cell += kScales)
      usual.deviation[cell] += slack;
  }
  return usual;
}

size_t MscredMember::calibration_stride(const Model& model, size_t rows) const {
  if (model.groups.size() > 1) return ceil_div(rows, 2 * windows_per_group(model));
  const size_t affordable = kHistoryCells / (model.signals.size() * model.signals.size());
  return ceil_div(rows, std::clamp(affordable, kResidualWindows, kMostHistoryWindows));
}

// The scales' thresholds come from the rows that were not fitted.
FitResult MscredMember::calibrate(const Training& training) {
  const Model& model = training.model;
  const size_t signals = model.signals.size();
  const size_t rows = training.rows.rows();
  const size_t stride = calibration_stride(model, rows - training.first_calibration_row);
  // Starting a whole number of strides in gives the windows that scoring the file would.
  const size_t skipped = round_up(training.first_calibration_row - model.warm_up_rows(), stride);
  const auto history =
      std::make_shared<WindowHistory>(WindowHistory{skipped + model.warm_up_rows(), stride});
  std::array<std::vector<float>, kScales> held_out;
  WindowScorer scorer(*this, model, training.backend, stride);
  for (auto rest = std::span(training.rows.scaled).subspan(skipped * signals); !rest.empty();) {
    training.stop.throw_if_requested();
    const size_t block_start = rows - rest.size() / signals;
    for (const WindowScore& window : scorer.take_block(rest)) {
      std::ranges::copy(window.contributions, std::back_inserter(history->contributions));
      const size_t row = block_start + window.end;
      const bool spans_a_break = training.rows.depth[row] < model.warm_up_rows();
      // The last one counts in any case, so that there is one.
      if (row < model.settings.fit_rows(rows) || (spans_a_break && row + stride < rows)) continue;
      for (size_t scale = 0; scale < kScales; ++scale)
        held_out[scale].push_back(window.scales[scale]);
    }
  }
  for (size_t scale = 0; scale < kScales; ++scale)
    thresholds[scale] = kScaleMargin * quantile(held_out[scale], scale_quantile_);
  return {[this, signals, history] {
            return std::make_unique<ReplayedWindows>(*this, signals, *history);
          },
          history->first_row};
}

}  // namespace mscred
