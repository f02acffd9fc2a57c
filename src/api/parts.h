#pragma once

// What the public classes hide.

#include "core/atomic_file.h"
#include "mscred/mscred.h"
#include "records/classifier_model.h"
#include "sensors/model.h"

namespace mscred {

struct Detector::Parts {
  Model model;
  std::string bytes;
  std::vector<std::string> notes;
};

struct Classifier::Parts {
  ClassifierModel model;
  std::string bytes;
  std::vector<std::string> notes;
};

/// `source` names the bytes in messages.
std::variant<Detector, Classifier> open_model(std::string bytes, const std::string& source);

}  // namespace mscred
