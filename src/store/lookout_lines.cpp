#include "store/lookout_lines.h"

#include <cmath>
#include <numeric>

#include "store/model_json.h"

namespace mscred {
namespace {

double five_decimals(double value) {
  return std::round(value * 1e5) / 1e5;
}

/// With six decimals, and with no Z.
std::string lookout_time(const Timeline& times, size_t row) {
  std::string time = times.format(row);
  if (!has_dates(times.kind)) return time;
  if (time.ends_with('Z')) time.pop_back();
  if (time.find('.') == std::string::npos) time += '.';
  time.resize(time.find('.') + 7, '0');
  return time;
}

}  // namespace

std::string lookout_line(const Model& model, const Timeline& times, const RowScore& score) {
  if (score.status != Status::ok && score.status != Status::off) return "";
  Json line{{"timestamp", lookout_time(times, score.row)},
            {"prediction", score.alarm ? 1 : 0},
            {"prediction_reason", score.alarm ? "ANOMALY_DETECTED" : "NO_ANOMALY_DETECTED"}};
  if (score.status == Status::off) {
    line["prediction_reason"] = "MACHINE_OFF";
    return line.dump() + '\n';
  }
  line["anomaly_score"] =
      score.score > 0 ? five_decimals(1 / (1 + model.threshold() / score.score)) : 0;
  const double total = std::accumulate(score.contributions.begin(), score.contributions.end(), 0.0);
  Json& diagnostics = line["diagnostics"];
  for (size_t signal = 0; signal < model.signals.size(); ++signal) {
    diagnostics.push_back(
        {{"name", model.signals[signal]},
         {"value", total > 0 ? five_decimals(score.contributions[signal] / total) : 0}});
  }
  return line.dump() + '\n';
}

}  // namespace mscred
