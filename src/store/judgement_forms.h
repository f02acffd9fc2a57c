#pragma once

// A classifier's results, as the command line and the server write them.

#include "classify/confusion.h"
#include "store/records.h"

namespace mscred {

std::vector<std::string> cause_names(const Judgement& judgement, const Classifier& classifier);
Json judgement_json(const Judgement& judgement, const Classifier& classifier);
/// class,confidence,novelty,verdict, with a header, and if asked cause_1 to cause_3.
std::string judgements_csv(std::span<const Judgement> judgements, const Classifier& classifier,
                           bool with_causes);
Json confusion_json(const Confusion& confusion, const Classifier& classifier);

}  // namespace mscred
