#pragma once

#include "core/stop.h"
#include "mscred/kinds.h"
#include "nn/trained_network.h"
#include "records/classifier_model.h"

namespace mscred {

inline constexpr std::array<const char*, 4> kVerdictNames{"pass", "suspect", "known", "block"};

inline const char* name_of(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}

/// How the two networks vote. An attack that is novel but uncertain is left to an operator.
constexpr Verdict verdict_for(bool attack, bool novel, bool confident) {
  if (!novel) return attack ? Verdict::known : Verdict::pass;
  return attack && confident ? Verdict::block : Verdict::suspect;
}

struct Judgement {
  static constexpr size_t kCauses = 3;

  size_t class_index = 0;
  float confidence = 0;          ///< the probability of that class
  std::optional<float> novelty;  ///< above 1 is high; none without an autoencoder
  Verdict verdict = Verdict::pass;
  std::vector<size_t> causes;  ///< the features with most of the error, in order
};

/// Runs a classifier. One thread at a time may use it.
class ClassifierRunner {
 public:
  /// The classifier must outlive it.
  ClassifierRunner(const ClassifierModel& classifier, std::shared_ptr<const Backend> backend);

  /// The records were read with the features' `columns`.
  /// `probabilities`, if given, gets [records, classes].
  std::vector<Judgement> judge(const RecordTable& records, StopRequest stop = {},
                               std::vector<float>* probabilities = nullptr);
  /// [count, inputs]
  std::vector<Judgement> judge_inputs(std::span<const float> rows,
                                      std::vector<float>* probabilities = nullptr);

 private:
  void add_novelty(std::span<const float> row, std::span<const float> rebuilt,
                   Judgement& judgement) const;

  const ClassifierModel& classifier_;
  Engine engine_;
  nn::TrainedNetwork network_;
  std::optional<nn::TrainedNetwork> autoencoder_;
  std::optional<size_t> normal_;
  std::vector<size_t> feature_of_input_;
};

}  // namespace mscred
