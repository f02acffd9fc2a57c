#include "records/classifier_runner.h"

#include <cmath>
#include <numeric>

namespace mscred {
namespace {

constexpr size_t kJudgedRowsPerPiece = 512;

}  // namespace

ClassifierRunner::ClassifierRunner(const ClassifierModel& classifier,
                                   std::shared_ptr<const Backend> backend)
    : classifier_(classifier),
      engine_(std::move(backend)),
      network_(engine_, classifier.network().graph(), classifier.weights, kJudgedRowsPerPiece),
      normal_(classifier.class_named(classifier.settings.normal)),
      feature_of_input_(classifier.features.numeric.size()) {
  if (!classifier.autoencoder.empty())
    autoencoder_.emplace(engine_, classifier.autoencoder_shape().network().graph(),
                         classifier.autoencoder, kJudgedRowsPerPiece);
  std::iota(feature_of_input_.begin(), feature_of_input_.end(), 0);
  size_t feature = feature_of_input_.size();
  for (const CategoricalFeature& categories : classifier.features.categorical)
    feature_of_input_.insert(feature_of_input_.end(), categories.inputs(), feature++);
}

std::vector<Judgement> ClassifierRunner::judge(const RecordTable& records, StopRequest stop,
                                               std::vector<float>* probabilities) {
  std::vector<Judgement> all;
  all.reserve(records.rows());
  for (size_t first = 0; first < records.rows(); first += kJudgedRowsPerPiece) {
    stop.throw_if_requested();
    const size_t count = std::min(kJudgedRowsPerPiece, records.rows() - first);
    std::ranges::move(
        judge_inputs(classifier_.features.encode(records, first, count), probabilities),
        std::back_inserter(all));
  }
  return all;
}

std::vector<Judgement> ClassifierRunner::judge_inputs(std::span<const float> rows,
                                                      std::vector<float>* probabilities) {
  const size_t inputs = feature_of_input_.size();
  const size_t classes = classifier_.classes.size();
  const std::vector<float> all_logits = network_.apply(rows);
  const std::vector<float> rebuilt =
      autoencoder_ ? autoencoder_->apply(rows) : std::vector<float>();
  std::vector<Judgement> judgements(rows.size() / inputs);
  std::vector<float> shares(classes);
  for (size_t row = 0; row < judgements.size(); ++row) {
    const auto logits = std::span(all_logits).subspan(row * classes, classes);
    const auto chosen = static_cast<size_t>(std::ranges::max_element(logits) - logits.begin());
    classifier_.calibration.apply(logits, shares);
    judgements[row] = {chosen, shares[chosen]};
    if (probabilities != nullptr) std::ranges::copy(shares, std::back_inserter(*probabilities));
    if (autoencoder_)
      add_novelty(rows.subspan(row * inputs, inputs),
                  std::span(rebuilt).subspan(row * inputs, inputs), judgements[row]);
  }
  return judgements;
}

void ClassifierRunner::add_novelty(std::span<const float> row, std::span<const float> rebuilt,
                                   Judgement& judgement) const {
  std::vector<double> errors(classifier_.features.count());
  for (size_t i = 0; i < row.size(); ++i)
    errors[feature_of_input_[i]] += (row[i] - rebuilt[i]) * (row[i] - rebuilt[i]);
  const double error =
      std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(row.size());
  const auto novelty = static_cast<float>(error / classifier_.threshold);
  judgement.novelty = novelty;
  judgement.verdict = verdict_for(judgement.class_index != normal_, novelty > 1,
                                  judgement.confidence >= classifier_.settings.block_confidence);
  judgement.causes.resize(std::min(Judgement::kCauses, errors.size()));
  for (size_t& cause : judgement.causes) {
    cause = static_cast<size_t>(std::ranges::max_element(errors) - errors.begin());
    errors[cause] = -1;
  }
}

}  // namespace mscred
