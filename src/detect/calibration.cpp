#include "detect/calibration.h"

#include "detect/statistics.h"
#include "detect/window_scorer.h"

namespace mscred {
namespace {

constexpr double kPaperBrokenSquare = 0.005;
constexpr double kPaperMargin = 1.5;

// Long histories are sampled, so that calibration takes a bounded time.
constexpr size_t kResidualWindows = 4096;
constexpr size_t kThresholdWindows = 8192;
// A cell that hardly varies on normal rows would otherwise outweigh all the others.
constexpr float kMedianShare = 0.1F;
constexpr float kLeastDeviation = 1e-4F;
constexpr double kThresholdQuantile = 0.999;
constexpr double kThresholdMargin = 1.5;

void measure_residuals(Model& model, std::span<const float> rows,
                       const std::shared_ptr<const Backend>& backend, StopRequest stop) {
  const MscredShape shape = model.shape();
  Engine engine(backend);
  MscredStream stream(engine, shape, model.weights,
                      ceil_div(rows.size() / shape.signals, kResidualWindows));
  std::vector<Moments> cells(shape.frames(1).size());
  stream.push(rows, [&](std::span<const size_t> /*ends*/) {
    stop.throw_if_requested();
    const auto observed = observed_frames(engine, stream.network());
    const auto rebuilt = engine.download<float>(stream.network().rebuilt());
    for (size_t first = 0; first < observed.size(); first += cells.size()) {
      for (size_t cell = 0; cell < cells.size(); ++cell) {
        cells[cell].add(observed[first + cell] - rebuilt[first + cell]);
      }
    }
  });

  Calibration& calibration = model.calibration;
  for (const Moments& cell : cells) {
    calibration.mean.push_back(static_cast<float>(cell.mean()));
    calibration.deviation.push_back(static_cast<float>(cell.deviation()));
  }
  for (size_t scale = 0; scale < kScales; ++scale) {
    std::vector<float> of_scale;
    for (size_t cell = scale; cell < cells.size(); cell += kScales) {
      of_scale.push_back(calibration.deviation[cell]);
    }
    const float slack = std::max(kMedianShare * quantile(of_scale, 0.5), kLeastDeviation);
    for (size_t cell = scale; cell < cells.size(); cell += kScales) {
      calibration.deviation[cell] += slack;
    }
  }
}

/// Each scale's scores on every `stride`th window that ends on a held-out row.
std::array<std::vector<float>, kScales> held_out_scores(
    const Model& model, std::span<const float> scaled, size_t fit_rows, size_t stride,
    const std::shared_ptr<const Backend>& backend, StopRequest stop) {
  // Starting a whole number of strides in gives the windows that scoring the file would.
  const size_t skipped = round_up(fit_rows + 1 - model.shape().span(), stride);
  std::array<std::vector<float>, kScales> scores;
  WindowScorer(model, backend, stride)
      .push(scaled.subspan(skipped * model.signals.size()), [&](const WindowScore& window) {
        stop.throw_if_requested();
        for (size_t scale = 0; scale < kScales; ++scale) {
          scores[scale].push_back(window.scales[scale]);
        }
      });
  return scores;
}

}  // namespace

std::vector<float> observed_frames(const Engine& engine, const MscredNetwork& network) {
  std::vector<float> frames;
  for (const std::int32_t slot : engine.download<std::int32_t>(network.target_slots())) {
    const auto frame = engine.download<float>(network.frames().slice(static_cast<size_t>(slot), 1));
    frames.insert(frames.end(), frame.begin(), frame.end());
  }
  return frames;
}

void calibrate(Model& model, std::span<const float> scaled,
               const std::shared_ptr<const Backend>& backend, StopRequest stop) {
  const size_t rows = scaled.size() / model.signals.size();
  const size_t fit_rows = model.settings.fit_rows(rows);
  const bool paper = model.settings.preset == Preset::paper;
  model.calibration = {};
  if (paper) {
    const size_t cells = model.shape().frames(1).size();
    model.calibration = {.stride = model.settings.gap,
                         .count_above = kPaperBrokenSquare,
                         .mean = std::vector<float>(cells, 0),
                         .deviation = std::vector<float>(cells, 1)};
  } else {
    measure_residuals(model, scaled.first(fit_rows * model.signals.size()), backend, stop);
  }

  const size_t stride = paper ? model.settings.gap : ceil_div(rows - fit_rows, kThresholdWindows);
  const auto scores = held_out_scores(model, scaled, fit_rows, stride, backend, stop);
  for (size_t scale = 0; scale < kScales; ++scale) {
    model.calibration.thresholds[scale] =
        paper ? kPaperMargin * std::ranges::max(scores[scale])
              : kThresholdMargin * quantile(scores[scale], kThresholdQuantile);
  }
}

}  // namespace mscred
