#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sensors/scoring/scorer.h"
#include "store/model_json.h"

namespace mscred {

/// What `watch` and the server say about a row.
struct RowResult {
  std::int64_t time = 0;
  std::optional<float> score;
  bool alarm = false;
  Status status = Status::warming_up;
  std::vector<std::string> causes;  ///< the three most blamed, in an alarm

  bool operator==(const RowResult&) const = default;
  static RowResult of(std::int64_t time, const RowScore& score, const Model& model);
  Json json(TimeKind kind) const;
  /// time,score,alarm,status
  std::string csv(TimeKind kind) const;
};

/// The double that prints as the float does.
double shortest(float value);

}  // namespace mscred
