#pragma once

#include "nn/trainer.h"
#include "records/classifier_model.h"

namespace mscred {

/// `network` is "classifier" or "autoencoder".
using ClassifierProgress = std::function<void(std::string_view network, const TrainingProgress&)>;

/// Roughly, in floating-point operations.
double training_work(const RecordTable& records, const ClassifierSettings& settings);

/// The label is the last of the records' texts. They are used up, but for their notes, to which
/// this adds. Throws `InputError` for records that cannot be learnt from.
ClassifierModel fit_classifier(RecordTable& records, const ClassifierSettings& settings,
                               const std::shared_ptr<const Backend>& backend,
                               const ClassifierProgress& progress, StopRequest stop = {});

}  // namespace mscred
