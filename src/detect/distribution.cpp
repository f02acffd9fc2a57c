#include "detect/distribution.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace mscred {

void Distribution::add_signal(std::vector<double> values) {
  const std::size_t signal = edges.size() / kEdges;
  edges.push_back(std::nextafter(std::ranges::min(values), std::numeric_limits<double>::lowest()));
  auto placed = values.begin();
  for (std::size_t tenth = 1; tenth < kEdges; ++tenth) {
    const auto edge = values.begin() + static_cast<std::ptrdiff_t>(values.size() * tenth / kEdges);
    std::nth_element(placed, edge, values.end());
    edges.push_back(*edge);
    placed = edge;
  }
  std::vector<double> counts(kBins);
  for (const double value : values) ++counts[bin_of(signal, value)];
  for (const double count : counts) shares.push_back(count / static_cast<double>(values.size()));
}

std::size_t Distribution::bin_of(std::size_t signal, double value) const {
  const auto own = std::span(edges).subspan(signal * kEdges, kEdges);
  return static_cast<std::size_t>(
      std::ranges::count_if(own, [value](double edge) { return edge < value; }));
}

}  // namespace mscred
