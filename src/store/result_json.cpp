#include "store/result_json.h"

#include <fmt/format.h>

#include "sensors/scoring/monitor.h"

namespace mscred {

RowResult RowResult::of(std::int64_t time, const RowScore& score, const Model& model) {
  constexpr size_t kCauses = 3;
  RowResult result{.time = time, .alarm = score.alarm, .status = score.status};
  if (score.status == Status::ok) result.score = score.score;
  if (!score.alarm) return result;
  for (const Blame& blame : leading_blame(score, kCauses))
    result.causes.push_back(model.signals[blame.signal]);
  return result;
}

Json RowResult::json(TimeKind kind) const {
  return {{"time", time_text(time, kind)},
          {"score", score ? Json(shortest(*score)) : Json()},
          {"alarm", alarm},
          {"status", name_of(status)},
          {"causes", causes}};
}

std::string RowResult::csv(TimeKind kind) const {
  return fmt::format("{},{},{:d},{}", time_text(time, kind), score ? fmt::to_string(*score) : "",
                     alarm, name_of(status));
}

double shortest(float value) {
  return std::strtod(fmt::to_string(value).c_str(), nullptr);
}

}  // namespace mscred
