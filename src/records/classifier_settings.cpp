#include "records/classifier_settings.h"

#include "data/refuse.h"

namespace mscred {

void ClassifierSettings::validate() const {
  const auto within = [](const char* flag, auto value, double least, double most) {
    const auto number = static_cast<double>(value);
    const bool fits = number >= least && number <= most;
    if (!fits) refuse("{} must be from {} to {}, not {}.", flag, least, most, value);
  };
  within("the number of layers in `hidden`", hidden.size(), 1, 8);
  for (const size_t width : hidden) within("each width in `hidden`", width, 1, 4096);
  within("`bins`", bins, 0, 1000);
  within("`epochs`", epochs, 0, 100'000);
  within("`batch`", batch, 1, 65'536);
  within("`learning_rate`", learning_rate, 1e-9, 1);
  within("`weight_decay`", weight_decay, 0, 10);
  within("`holdout`", holdout, 0.01, 0.5);
  within("`suspect_share`", suspect_share, 0, 0.5);
  within("`block_confidence`", block_confidence, 0, 1);
  within("`epsilon`", epsilon, 0, 10);
}

}  // namespace mscred
