#include "detect/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "mscred/error.h"

namespace mscred {
namespace {

// A fixed number of batches keeps training time the same however long the history is.
constexpr size_t kBatchesPerEpoch = 80;
// With fewer, the spread of the residuals cannot be told at all.
constexpr size_t kFewestFitWindows = 10;
constexpr size_t kFewestHeldOutWindows = 2;

template <class T>
void require_within(std::string_view flag, T value, std::type_identity_t<T> low,
                    std::type_identity_t<T> high) {
  if (value >= low && value <= high) return;
  throw InputError(fmt::format("{} must be between {} and {}.", flag, low, high));
}

using Names = std::array<std::string_view, 2>;
constexpr Names kPresets{"standard", "paper"};
constexpr Names kScalings{"min-max", "centred"};

template <class Choice>
Choice choice_named(std::string_view flag, const Names& names, std::string_view name) {
  const auto* const found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  throw InputError(
      fmt::format("{} must be {}, not {}.", flag, fmt::join(names, " or "), quote(name)));
}

}  // namespace

std::string_view name_of(Preset preset) {
  return kPresets.at(static_cast<size_t>(preset));
}

std::string_view name_of(Scaling scaling) {
  return kScalings.at(static_cast<size_t>(scaling));
}

Preset preset_named(std::string_view name) {
  return choice_named<Preset>("--preset", kPresets, name);
}

Scaling scaling_named(std::string_view name) {
  return choice_named<Scaling>("--scaling", kScalings, name);
}

Settings Settings::of(Preset preset) {
  if (preset == Preset::standard) return {};
  return {.preset = preset,
          .width = 32,
          .windows = {10, 30, 60},
          .gap = 10,
          .epochs = 30,
          .patience = 5,
          .batch = 128,
          .learning_rate = 2e-4};
}

void Settings::validate() const {
  require_within("--width", width, 1, 256);
  for (const size_t window : windows) require_within("each of --windows", window, 1, 100'000);
  if (!std::ranges::is_sorted(windows)) throw InputError("--windows must go from short to long.");
  require_within("--gap", gap, 1, 1000);
  require_within("--steps", steps, 1, 32);
  require_within("--epochs", epochs, 1, 100'000);
  require_within("--patience", patience, 0, 100'000);
  require_within("--batch", batch, 1, 65'536);
  if (learning_rate <= 0 || !std::isfinite(learning_rate)) {
    throw InputError("--learning-rate must be above 0.");
  }
  require_within("--weight-decay", weight_decay, 0, 1);
  require_within("--holdout", holdout, 0.01, 0.9);
}

TrainingPlan Settings::plan() const {
  const bool standard = preset == Preset::standard;
  return {.epochs = epochs,
          .patience = patience,
          .learning_rate = learning_rate,
          .one_cycle = standard,
          .weight_decay = weight_decay,
          .max_gradient_norm = standard ? 1.0 : 0.0,
          .seed = seed};
}

Sampling Settings::sampling(size_t rows) const {
  const bool standard = preset == Preset::standard;
  return {.fit_rows = fit_rows(rows),
          .batch = batch,
          .run_length = standard ? size_t{8} : size_t{16},
          .random_batches = standard ? kBatchesPerEpoch : 0};
}

size_t Settings::fit_rows(size_t rows) const {
  return rows - static_cast<size_t>(static_cast<double>(rows) * holdout);
}

size_t Settings::rows_needed() const {
  const size_t to_fit = shape(1).span() + (kFewestFitWindows - 1) * gap;
  size_t rows = to_fit;
  while (fit_rows(rows) < to_fit || rows - fit_rows(rows) < kFewestHeldOutWindows * gap) ++rows;
  return rows;
}

}  // namespace mscred
