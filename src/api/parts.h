#pragma once

// What the public classes hide.

#include "classify/classifier_model.h"
#include "core/atomic_file.h"
#include "detect/model.h"
#include "mscred/mscred.h"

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

}  // namespace mscred
