#include "report/health_data.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/view.h"
#include "report/base64.h"

namespace mscred {
namespace {

// Points of all signals together, which take 16 bytes each, and the limits for one signal.
constexpr size_t kHealthPoints = 100'000;
constexpr size_t kFewestHealthPoints = 100;
constexpr size_t kMostHealthPoints = 400;

/// Over the rows that have both a reading and an expected value; NaN if none has.
struct Means {
  double rows = 0;
  double reading = 0;
  double expected = 0;
  double reach = 0;
  double distance = 0;  ///< between the two, on either side
};

Means means_of(const ReportSubject& subject, size_t signal, size_t first, size_t end) {
  Means means;
  for (size_t row = first; row < end; ++row) {
    const double reading = subject.series.at(row, signal);
    const auto [expected, reach] = subject.expected_at(row, signal);
    if (std::isnan(reading - expected)) continue;
    ++means.rows;
    means.reading += reading;
    means.expected += expected;
    means.reach += reach;
    means.distance += std::abs(reading - expected);
  }
  for (double* sum : {&means.reading, &means.expected, &means.reach, &means.distance})
    *sum = means.rows > 0 ? *sum / means.rows : std::nan("");
  return means;
}

}  // namespace

nlohmann::json health_data(const ReportSubject& subject) {
  if (!subject.has_bands()) return nullptr;
  const size_t rows = subject.series.rows();
  const size_t signals = subject.series.signals();
  const size_t rows_per_point =
      ceil_div(rows, std::clamp(kHealthPoints / signals, kFewestHealthPoints, kMostHealthPoints));
  auto list = nlohmann::json::array();
  for (size_t signal = 0; signal < signals; ++signal) {
    if (subject.model.is_condition(signal)) continue;
    std::vector<float> points;
    for (size_t row = 0; row < rows; row += rows_per_point) {
      const Means means = means_of(subject, signal, row, std::min(rows, row + rows_per_point));
      for (const double value : {means.reading - means.expected, means.expected, means.reach})
        points.push_back(static_cast<float>(value));
    }
    list.push_back({{"signal", signal}, {"points", base64(points)}});
  }
  return {{"rowsPerPoint", rows_per_point}, {"list", std::move(list)}};
}

nlohmann::json event_course(const ReportSubject& subject, const Event& event) {
  constexpr size_t kParts = 4;
  if (!subject.has_bands() || event.kind != EventKind::lasting || event.blame.empty())
    return nullptr;
  const size_t rows = event.end - event.start + 1;
  auto parts = nlohmann::json::array();
  for (size_t part = 0; part < kParts; ++part) {
    const Means means = means_of(subject, event.blame[0].signal, event.start + part * rows / kParts,
                                 event.start + (part + 1) * rows / kParts);
    if (means.rows == 0) continue;
    parts.push_back({{"rows", means.rows},
                     {"offset", means.reading - means.expected},
                     {"distance", means.distance},
                     {"reach", means.reach}});
  }
  return parts.empty() ? nlohmann::json() : parts;
}

}  // namespace mscred
