#include "store/event_json.h"

namespace mscred {

Json event_json(const Series& series, const Event& event) {
  Json causes = Json::array();
  for (const Blame& blame : event.blame) {
    causes.push_back({{"signal", series.names[blame.signal]},
                      {"share", blame.share},
                      {"observed", blame.observed},
                      {"expected", blame.expected}});
  }
  Json pairs = Json::array();
  for (const BrokenPair& pair : event.pairs) {
    pairs.push_back(
        {{"signals", Json::array({series.names[pair.first], series.names[pair.second]})},
         {"residual", pair.residual}});
  }
  const Blame* first = event.first_mover();
  return {{"start", series.times.format(event.start)},
          {"end", series.times.format(event.end)},
          {"rows", event.end - event.start + 1},
          {"peak_time", series.times.format(event.peak)},
          {"peak_score", event.peak_score},
          {"severity", name_of(event.severity)},
          {"causes", causes},
          {"first_mover", first != nullptr ? Json(series.names[first->signal]) : Json()},
          {"summary", event.summary(series.names)},
          {"broken_pairs", pairs}};
}

}  // namespace mscred
