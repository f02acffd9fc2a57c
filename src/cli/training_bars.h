#pragma once

#include <fmt/format.h>

#include <map>

#include "cli/progress_bar.h"
#include "nn/trainer.h"

namespace mscred::cli {

/// A bar for each network, since each goes at its own pace.
class TrainingBars {
 public:
  explicit TrainingBars(const Console& console) : console_(console) {}

  void show(std::string_view network, const TrainingProgress& progress) {
    // A small table has a thousand epochs.
    constexpr size_t kMostLines = 100;
    ProgressBar& bar = bars_.try_emplace(std::string(network), console_).first->second;
    const std::string state = fmt::format("{}  epoch {}/{}  loss {:.4g}", network, progress.epoch,
                                          progress.epochs, progress.loss);
    bar.show(progress.steps_done, progress.steps, state);
    if (!progress.epoch_finished ||
        (progress.epochs > kMostLines && progress.epoch % (progress.epochs / 10) != 0))
      return;
    const bool more = progress.steps_done < progress.steps && !bar.time_left().empty();
    bar.keep(fmt::format("{}  held out {:.4g}{}", state, progress.held_out_loss,
                         more ? "  " + bar.time_left() : ""));
  }

 private:
  const Console& console_;
  std::map<std::string, ProgressBar> bars_;
};

}  // namespace mscred::cli
