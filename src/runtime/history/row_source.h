#pragma once

#include <memory>

#include "data/readings.h"
#include "runtime/storage/reading_store.h"
#include "sensors/model.h"

namespace mscred::runtime {

/// The place of a signal in a stream's list, in another letter case if none fits exactly.
std::optional<size_t> find_signal(std::span<const StoredSignal> signals, const std::string& name);
/// Likewise for the column of an `off_when`, which may say "motor\rpm" for a lone motor's "rpm".
std::optional<size_t> find_switch(std::span<const StoredSignal> signals, const std::string& name);
/// Adds those that the model reads and the stream lacks.
void add_model_signals(const Model& model, std::vector<StoredSignal>& signals);

/// Which of a stream's signals are a model's inputs: its own signals, and then the column of each
/// `off_when`.
class ModelInputs {
 public:
  /// The stream must have them all.
  ModelInputs(const Model& model, std::span<const StoredSignal> signals);

  const std::vector<size_t>& places() const { return places_; }
  /// With the model's inputs and units.
  std::vector<Sample> translate(std::span<const Sample> stored) const;

 private:
  struct Use {
    size_t input = 0;
    double factor = 1;
  };

  std::vector<size_t> places_;
  std::vector<std::vector<Use>> uses_;  ///< by place
};

/// A new version warms up on so many, which its slowest averages need.
inline constexpr std::int64_t kWarmUpSteps = 6000;

/// A stream, with the model that judges some of its rows.
struct RowSource {
  std::int64_t stream = 0;
  TimeKind kind = TimeKind::row_number;
  std::shared_ptr<const Model> model;  ///< null while it is learning
  std::shared_ptr<const ModelInputs> inputs;
  std::optional<std::int64_t> version;
  bool is_young = false;
  bool is_from_file = false;

  /// Otherwise each reading's time is a row.
  bool has_steps() const { return model && steps_compare(model->alignment.kind, kind); }
  /// In ticks, as far as they are known.
  std::int64_t step() const { return has_steps() ? model->alignment.step : kTicksPerUnit; }
  std::int64_t steps_after(std::int64_t time, std::int64_t steps) const;
};

}  // namespace mscred::runtime
