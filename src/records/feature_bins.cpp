// A network is slow to learn a sharp bound on a number, such as a packet's exact size. Bins let it,
// as in Gorishniy et al., "On Embeddings for Numerical Features in Tabular Deep Learning" (2022).

#include <cmath>
#include <limits>

#include "records/features.h"

namespace mscred {
namespace {

constexpr size_t kMostBinsInAll = 2500;
// With fewer, the network would learn single records by heart.
constexpr size_t kFewestRecordsPerBin = 200;
constexpr size_t kFewestBins = 4;
// Scaled numbers that are closer differ by little more than rounding.
constexpr float kNarrowestBin = 1e-4F;

using WeightedValues = std::vector<std::pair<float, float>>;

std::vector<float> quantile_edges(const WeightedValues& sorted, size_t bins) {
  double total = 0;
  for (const auto& [value, weight] : sorted) total += weight;
  std::vector<float> edges{sorted.front().first};
  const auto add = [&](float value) {
    if (value - edges.back() >= kNarrowestBin) edges.push_back(value);
  };
  const double each = total / static_cast<double>(bins);
  double surplus = 0;
  for (const auto& [value, weight] : sorted) {
    surplus += weight;
    if (surplus < each) continue;
    surplus = std::fmod(surplus, each);
    add(value);
  }
  add(sorted.back().first);
  // One bin says no more than the number itself.
  return edges.size() > 2 ? edges : std::vector<float>();
}

std::vector<float> mean_progress(const WeightedValues& sorted, std::span<const float> edges) {
  std::vector<float> means;
  auto next = sorted.begin();
  for (size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    double sum = 0;
    for (; next != sorted.end() && next->first < edges[bin + 1]; ++next)
      sum += (next->first - edges[bin]) / (edges[bin + 1] - edges[bin]);
    sum += static_cast<double>(sorted.end() - next);
    means.push_back(static_cast<float>(sum / static_cast<double>(sorted.size())));
  }
  return means;
}

}  // namespace

void Features::fit_bins(std::span<const float> rows, std::span<const float> weights, size_t bins) {
  if (numeric.empty()) return;
  bins = std::min({bins, weights.size() / kFewestRecordsPerBin, kMostBinsInAll / numeric.size()});
  if (bins < kFewestBins) return;
  const size_t width = inputs();
  WeightedValues values(weights.size());
  for (size_t i = 0; i < numeric.size(); ++i) {
    for (size_t row = 0; row < values.size(); ++row)
      values[row] = {rows[row * width + i], weights[row]};
    std::ranges::sort(values);
    numeric[i].bin_edges = quantile_edges(values, bins);
    numeric[i].bin_means = mean_progress(values, numeric[i].bin_edges);
  }
}

std::vector<Ramp> Features::ramps() const {
  constexpr float kUnbounded = std::numeric_limits<float>::max();
  const size_t width = inputs();
  std::vector<Ramp> ramps;
  for (size_t i = 0; i < width; ++i) {
    ramps.push_back({.column = i, .low = -kUnbounded, .high = kUnbounded});
    for (size_t bin = 0; i < numeric.size() && bin < numeric[i].bin_means.size(); ++bin) {
      const float start = numeric[i].bin_edges[bin];
      const float size = numeric[i].bin_edges[bin + 1] - start;
      const float mean = numeric[i].bin_means[bin];
      ramps.push_back({i, start + mean * size, 1 / size, -mean, 1 - mean});
    }
  }
  return ramps.size() > width ? ramps : std::vector<Ramp>();
}

}  // namespace mscred
