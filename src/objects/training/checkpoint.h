#pragma once

#include <filesystem>

#include "nn/trainer.h"
#include "objects/model.h"

namespace mscred::objects {

/// Where a run stands: enough to go on exactly.
struct Checkpoint {
  Model last;  ///< with the averaged weights
  std::vector<float> best_weights;
  Losses epoch_losses;  ///< summed over the epoch under way
  TrainingState state;
  std::string fingerprint;  ///< of the settings and the data

  Model best() const;

  /// The file is a model too, with the last weights.
  void save(const std::filesystem::path& path) const;
  /// None if the file is only a model, as a finished run leaves it.
  static std::optional<Checkpoint> load(const std::filesystem::path& path);
};

}  // namespace mscred::objects
