#pragma once

#include <functional>

#include "nn/trainer.h"
#include "objects/inference/evaluation.h"
#include "objects/labels/dataset.h"

namespace mscred::objects {

struct TrainingJob {
  std::filesystem::path data;
  Settings settings;
  bool variant_is_given = false;
  std::filesystem::path start;  ///< weights to begin with; empty for none

  size_t threads = 0;
  /// Checkpoints go to MODEL.last and MODEL.best. Empty for none.
  std::filesystem::path model;
  bool resume = false;

  std::filesystem::path last_path() const { return model.native() + ".last"; }
  std::filesystem::path best_path() const { return model.native() + ".best"; }
};

struct TrainingHooks {
  OpenDevice open_device;
  std::function<void(std::string)> note;
  /// The model has the history so far.
  std::function<void(const TrainingProgress&, const Model&)> progress;
  StopRequest stop;
};

struct Trained {
  Model best;
  Model last;
  std::optional<Evaluation> evaluation;  ///< of the best, if there are validation images
  std::string report;                    ///< a page of HTML
};

/// Asked to stop, it saves a checkpoint and throws `Interrupted`.
Trained train(const TrainingJob& job, const TrainingHooks& hooks);

}  // namespace mscred::objects
