#include "report/event_detail.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/view.h"
#include "report/base64.h"

namespace mscred {
namespace {

using nlohmann::json;

constexpr size_t kMappedSignals = 40;
constexpr size_t kTraceBuckets = 200;
constexpr size_t kFewestMarginRows = 90;

struct Rows {
  size_t first = 0;
  size_t count = 0;
};

/// The event with some normal running on each side. An alarm lags its cause by up to a span.
Rows rows_around(const ReportSubject& subject, const Event& event) {
  const size_t margin =
      std::max({kFewestMarginRows, 2 * (subject.model.statistics_warm_up_rows() + 1),
                (event.end - event.start) / 2});
  const size_t first = event.start - std::min(event.start, margin);
  return {first, std::min(subject.series.rows(), event.end + margin + 1) - first};
}

/// Keeps the lowest and highest value of each bucket of rows, so that no spike is lost.
json trace(const ReportSubject& subject, size_t signal, Rows rows) {
  const auto value = [&](size_t offset) { return subject.series.at(rows.first + offset, signal); };
  const size_t bucket = ceil_div(rows.count, kTraceBuckets);
  std::vector<size_t> offsets;
  for (size_t begin = 0; begin < rows.count; begin += bucket) {
    size_t low = begin;
    size_t high = begin;
    for (size_t i = begin; i < std::min(begin + bucket, rows.count); ++i) {
      if (std::isnan(value(low)) || value(i) < value(low)) low = i;
      if (std::isnan(value(high)) || value(i) > value(high)) high = i;
    }
    offsets.push_back(std::min(low, high));
    if (low != high) offsets.push_back(std::max(low, high));
  }
  std::vector<double> values(offsets.size());
  std::ranges::transform(offsets, values.begin(), value);
  std::vector<Expectation> expected(subject.has_bands() ? offsets.size() : 0);
  for (size_t i = 0; i < expected.size(); ++i)
    expected[i] = subject.expected_at(rows.first + offsets[i], signal);
  return {{"signal", signal},
          {"expected", base64(expected)},
          {"normal", {subject.model.normal_low[signal], subject.model.normal_high[signal]}},
          {"offsets", offsets},
          {"values", values}};
}

/// Those that the event names, then those with the largest residuals; as places in the group.
std::vector<size_t> mapped_signals(const Event& event, const Explanation& at_peak) {
  const size_t signals = at_peak.signals.size();
  std::vector<double> weight(signals);
  for (size_t cell = 0; cell < signals * signals; ++cell) {
    const double size = at_peak.residual[cell * at_peak.windows()];
    if (!std::isfinite(size)) continue;
    weight[cell / signals] += size * size;
    weight[cell % signals] += size * size;
  }
  for (size_t place = 0; place < signals; ++place) {
    const size_t signal = at_peak.signals[place];
    const auto has_it = [&](const BrokenPair& pair) {
      return pair.first == signal || pair.second == signal;
    };
    if (std::ranges::count(event.blame, signal, &Blame::signal) > 0 ||
        std::ranges::any_of(event.pairs, has_it)) {
      weight[place] = std::numeric_limits<double>::infinity();
    }
  }

  std::vector<size_t> chosen(signals);
  std::iota(chosen.begin(), chosen.end(), 0);
  std::ranges::sort(chosen, {}, [&](size_t signal) { return std::pair(-weight[signal], signal); });
  chosen.resize(std::min(signals, kMappedSignals));
  std::ranges::sort(chosen);
  return chosen;
}

/// Heat maps are most of a report's size, and 16 bits a cell are more than a colour can show.
json quantised(const std::vector<float>& cells) {
  float peak = 0;
  for (const float cell : cells) peak = std::max(peak, std::isfinite(cell) ? std::abs(cell) : 0);
  const double unit = static_cast<double>(peak) / std::numeric_limits<std::int16_t>::max();
  std::vector<std::int16_t> levels(cells.size());
  std::ranges::transform(cells, levels.begin(), [unit](float cell) {
    return static_cast<std::int16_t>(unit > 0 && std::isfinite(cell) ? std::lround(cell / unit)
                                                                     : 0);
  });
  return {{"unit", unit}, {"levels", base64(levels)}};
}

/// One map for each window.
json heat_maps(std::span<const float> matrices, size_t signals, std::span<const size_t> mapped) {
  json maps = json::array();
  const size_t scales = matrices.size() / signals / signals;
  for (size_t scale = 0; scale < scales; ++scale) {
    std::vector<float> cells;
    for (const size_t row : mapped) {
      for (const size_t column : mapped) {
        cells.push_back(matrices[(row * signals + column) * scales + scale]);
      }
    }
    maps.push_back(quantised(cells));
  }
  return maps;
}

}  // namespace

json event_traces(const ReportSubject& subject, const Event& event) {
  const Rows rows = rows_around(subject, event);
  json traces = json::array();
  for (const Blame& blame : event.blame) traces.push_back(trace(subject, blame.signal, rows));
  return {{"firstRow", rows.first},
          {"lastRow", rows.first + rows.count - 1},
          {"traces", std::move(traces)}};
}

json event_heat_maps(const Event& event, const Explanation& at_peak) {
  const size_t signals = at_peak.signals.size();
  const std::vector<size_t> mapped = mapped_signals(event, at_peak);
  std::vector<size_t> in_model(mapped.size());
  std::ranges::transform(mapped, in_model.begin(),
                         [&](size_t place) { return at_peak.signals[place]; });
  return {{"mapped", in_model},
          {"observed", heat_maps(at_peak.observed, signals, mapped)},
          {"rebuilt", heat_maps(at_peak.rebuilt, signals, mapped)},
          {"residual", heat_maps(at_peak.residual, signals, mapped)}};
}

}  // namespace mscred
