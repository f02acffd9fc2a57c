#pragma once

#include <string>

#include "detect/evaluation.h"
#include "store/records.h"

namespace mscred::cli {

/// The figures, followed by all of `detection`, which is what detect would print.
Json evaluation_json(const Evaluation& evaluation, const Timeline& times, Json detection);

/// A headline, the figures, the detectors if there are several, and the first incidents.
std::string evaluation_text(const Evaluation& evaluation, const Timeline& times);

}  // namespace mscred::cli
