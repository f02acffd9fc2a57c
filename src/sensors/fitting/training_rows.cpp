#include "sensors/fitting/training_rows.h"

#include <algorithm>

#include "sensors/scoring/row_filler.h"

namespace mscred {
namespace {

// Beyond the warm-up. So many at the end also leave the networks some held-out scores.
constexpr size_t kFewestScoredRows = 10;
constexpr size_t kFewestJudgedRows = 4;

TrainingRows gather_stretches(const Series& series, const Model& model,
                              std::span<const Plausible> plausible, size_t most_gone) {
  TrainingRows kept{.times = {series.times.kind}};
  kept.scaled.reserve(series.values.size());
  std::uint32_t depth = 0;
  const auto end_stretch = [&] {
    const bool too_short =
        depth <
        model.warm_up_rows() + (model.needs.judges_signals ? kFewestJudgedRows : kFewestScoredRows);
    kept.depth.resize(kept.rows() - (too_short ? depth : 0));
    kept.repeats.resize(kept.rows());
    kept.times.ticks.resize(kept.rows());
    if (!kept.repeats.empty()) kept.repeats.back() = 0;
    kept.scaled.resize(kept.rows() * series.signals());
    depth = 0;
  };
  SignalAvailability availability(model.alignment, series.signals());
  RowFiller filler(model);
  std::vector<double> believed(series.signals());
  std::vector<double> read(series.signals());
  for (size_t row = 0; row < series.rows(); ++row) {
    for (size_t signal = 0; signal < believed.size(); ++signal) {
      const double value = series.at(row, signal);
      believed[signal] = plausible[signal].excludes(value) ? std::nan("") : value;
      // A run of wild values is a sensor that is gone, but an incident leaves the sensor working.
      read[signal] = plausible[signal].has_wild_values ? believed[signal] : value;
    }
    const bool scorable = availability.add(read, series.state(row));
    const auto scaled = filler.fill(believed, availability);
    if (!scorable || availability.gone() > most_gone) {
      end_stretch();
      continue;
    }
    if (is_blank(read)) {
      if (depth > 0) ++kept.repeats.back();
      continue;
    }
    kept.scaled.insert(kept.scaled.end(), scaled.begin(), scaled.end());
    kept.depth.push_back(depth++);
    kept.repeats.push_back(0);
    kept.times.ticks.push_back(series.times.tick(row));
  }
  end_stretch();
  return kept;
}

}  // namespace

TrainingRows TrainingRows::of(const Series& series, const Model& model,
                              std::span<const Plausible> plausible) {
  TrainingRows whole = gather_stretches(series, model, plausible, 0);
  if (whole.rows() == series.rows()) return whole;
  TrainingRows all = gather_stretches(series, model, plausible, series.signals());
  const bool enough = 2 * whole.rows() >= all.rows() &&
                      whole.warm_rows(model) + model.warm_up_rows() >= model.rows_needed();
  return enough ? std::move(whole) : std::move(all);
}

size_t TrainingRows::warm_rows(const Model& model, size_t first_row) const {
  const size_t warm_up = model.statistics_warm_up_rows();
  return static_cast<size_t>(std::ranges::count_if(std::span(depth).subspan(first_row),
                                                   [&](size_t rows) { return rows >= warm_up; }));
}

}  // namespace mscred
