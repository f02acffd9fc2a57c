#pragma once

#include "records/confusion.h"
#include "report/html.h"

namespace mscred {

/// What a classifier made of some records.
struct Classification {
  struct Attacked {
    Attack attack = Attack::none;
    double epsilon = 0;
    Confusion confusion;
  };

  const ClassifierModel& classifier;
  std::span<const Judgement> judgements;
  std::optional<Confusion> confusion;  ///< if there are labels
  std::vector<Attacked> attacks;

  std::string headline() const;
  std::vector<TitledTable> tables() const;
  /// One HTML page that needs no script, other file or network.
  std::string page(const std::string& source, const std::string& model_name) const;
};

}  // namespace mscred
