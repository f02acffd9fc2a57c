#pragma once

#include <array>
#include <string>
#include <vector>

#include "models/adversary.h"

namespace mscred {

enum class Loss : std::uint8_t { focal, cross_entropy };
inline constexpr std::array<const char*, 2> kLossNames{"focal", "cross-entropy"};

/// A class's weight is 1, or the inverse of its share's square root, or of its share.
enum class ClassWeights : std::uint8_t { none, sqrt, balanced };
inline constexpr std::array<const char*, 3> kClassWeightNames{"none", "sqrt", "balanced"};

enum class Schedule : std::uint8_t { one_cycle, constant };
inline constexpr std::array<const char*, 2> kScheduleNames{"one-cycle", "constant"};

struct ClassifierSettings {
  std::string label;   ///< empty if all records are normal
  std::string normal;  ///< the class; empty for no autoencoder
  std::vector<size_t> hidden{128, 64};
  size_t bins = 32;  ///< for each number, at most
  Loss loss = Loss::cross_entropy;
  ClassWeights class_weights = ClassWeights::sqrt;
  size_t epochs = 0;  ///< 0 to choose by the number of records
  size_t batch = 256;
  double learning_rate = 3e-3;
  Schedule schedule = Schedule::one_cycle;
  double weight_decay = 0.1;
  double holdout = 0.1;
  double suspect_share = 0.02;  ///< of held-out normal records, above the threshold
  double block_confidence = 0.6;
  Attack adversarial = Attack::none;
  double epsilon = 0.1;
  std::uint64_t seed = 0;

  /// Throws `InputError`, which names the flag.
  void validate() const;
};

}  // namespace mscred
