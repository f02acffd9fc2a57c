#include "sensors/retraining/hidden_faults.h"

#include <map>

#include "core/lists.h"
#include "sensors/retraining/signal_move.h"

namespace mscred {
namespace {

// The regression knows the first part of the history, which must have so many weeks.
constexpr double kKnownShare = 2.0 / 3;
constexpr std::ptrdiff_t kFewestKnownWeeks = 4;

// A row is far off beyond so many usual errors and this share of the signal's deviation. It stays
// so down to half of that. An episode has so many such rows.
constexpr double kFarErrors = 8;
constexpr double kFarDeviations = 0.4;
constexpr size_t kFewestFarRows = 3;
// More are part of how the machine runs, as are those that keep to a time of day.
constexpr double kMostEpisodesAWeek = 3;
constexpr double kMostEpisodeShare = 0.1;
constexpr double kScheduledShare = 0.5;

// In deviations of the known weeks' mean errors: where a creep is certain, and where it began.
constexpr double kCreptDeviations = 3;
constexpr double kCreepingDeviations = 1;
// By then it is no slow fault, but a state that is too slight for an alarm.
constexpr std::int64_t kLongestCreepWeeks = 26;

bool keeps_to_a_schedule(const Series& series, std::span<const RowRange> episodes) {
  constexpr size_t kFewestRepeats = 3;
  if (!has_dates(series.times.kind)) return false;
  return std::ranges::any_of(episodes, [&](const RowRange& one) {
    const auto same_hour =
        static_cast<size_t>(std::ranges::count_if(episodes, [&](const RowRange& other) {
          const double apart =
              ticks_between(series.times.tick(one.first), series.times.tick(other.first));
          return std::abs(std::remainder(apart, kTicksPerDay)) <= kTicksPerHour;
        }));
    return same_hour >= kFewestRepeats &&
           static_cast<double>(same_hour) >= kScheduledShare * static_cast<double>(episodes.size());
  });
}

/// Their rows' errors become NaN.
std::vector<RowRange> take_episodes(const Series& series, const RowList& rows,
                                    std::vector<double>& errors, double far, double weeks) {
  std::vector<RowRange> episodes;
  std::vector<double> rest = errors;
  size_t covered = 0;
  for (size_t first = 0, end = 0; first < rows.size(); first = std::max(end, first + 1)) {
    size_t far_rows = 0;
    for (end = first; end < rows.size() && std::abs(errors[end]) > far / 2; ++end)
      far_rows += std::abs(errors[end]) > far ? 1U : 0U;
    if (far_rows < kFewestFarRows) continue;
    episodes.push_back({rows[first], rows[end - 1]});
    std::ranges::fill(std::span(rest).subspan(first, end - first), std::nan(""));
    covered += end - first;
  }
  if (static_cast<double>(episodes.size()) > kMostEpisodesAWeek * weeks ||
      static_cast<double>(covered) > kMostEpisodeShare * static_cast<double>(rows.size()) ||
      keeps_to_a_schedule(series, episodes))
    return {};
  errors = std::move(rest);
  return episodes;
}

/// How many weeks back it began; none if there is none. `weeks` has each one's mean error, by how
/// far back it is.
std::optional<std::int64_t> weeks_of_creep(const std::map<std::int64_t, Moments>& weeks,
                                           std::int64_t first_known, double least) {
  Moments known;
  const auto first = weeks.lower_bound(first_known);
  for (auto week = first; week != weeks.end(); ++week) known.add(week->second.mean());
  if (std::distance(first, weeks.end()) < kFewestKnownWeeks) return std::nullopt;
  const auto distance = [&](const auto& week) { return week.second.mean() - known.mean(); };
  // A loss that goes with the load shows little in a quiet week.
  const double last = std::max(distance(*weeks.begin()), distance(*std::next(weeks.begin())),
                               [](double a, double b) { return std::abs(a) < std::abs(b); });
  if (std::abs(last) <= std::max(least, kCreptDeviations * known.deviation())) return std::nullopt;
  auto week = std::next(weeks.begin());
  while (week != weeks.end() &&
         std::copysign(1.0, last) * distance(*week) > kCreepingDeviations * known.deviation())
    ++week;
  if (week == weeks.end() || week->first > kLongestCreepWeeks) return std::nullopt;
  return week->first + 1;
}

}  // namespace

HiddenFaults find_hidden_faults(const Series& series, size_t signal, const RowList& all_rows,
                                double week, double least_creep) {
  const RowList rows = rows_with_values(series, signal, all_rows);
  const auto split = rows.begin() + std::lround(kKnownShare * static_cast<double>(rows.size()));
  const RowList known(rows.begin(), split);
  if (known.size() < 2 || split == rows.end()) return {};
  const std::int64_t last = series.times.tick(rows.back());
  const auto weeks_back = [&](size_t row) {
    return ticks_between(series.times.tick(row), last) / week;
  };
  const Regression regression(series, signal, known, Regression::Form::curved);
  std::vector<double> errors = mapped(rows, [&](size_t row) { return regression.error(row); });
  HiddenFaults faults;
  const bool has_relations = regression.explains(known);
  if (has_relations) {
    const double usual =
        quantile(mapped(errors, [](double error) { return std::abs(error); }), 0.68);
    const double far = std::max(kFarErrors * usual,
                                kFarDeviations * moments_of(series, signal, known).deviation());
    faults.episodes = take_episodes(series, rows, errors, far, weeks_back(rows.front()));
  }
  std::map<std::int64_t, Moments> weeks;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!std::isnan(errors[i]))
      weeks[static_cast<std::int64_t>(weeks_back(rows[i]))].add(errors[i]);
  }
  const auto back = weeks_of_creep(weeks, std::llround(weeks_back(known.back())), least_creep);
  if (back && !move_of(series, signal, known, {split, rows.end()}).is_seasonal())
    faults.creeps_since = last - std::llround(static_cast<double>(*back) * week);
  return faults;
}

}  // namespace mscred
