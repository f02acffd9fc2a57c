#include "runtime/learning/fault_spans.h"

#include <fmt/format.h>

#include "runtime/storage/mute_store.h"

namespace mscred::runtime {
namespace {

constexpr std::int64_t kMarginSteps = 10;
// A model that sees only change alarms at a fault's start and again at its end.
constexpr std::int64_t kLongestUnseenSteps = 1000;

}  // namespace

std::vector<TimeSpan> fault_spans(std::span<const Anomaly> anomalies, const RowSource& source,
                                  std::int64_t head) {
  const bool sees_only_change = source.model && !source.model->needs.judges_signals;
  std::vector<TimeSpan> spans;
  for (const Anomaly& one : anomalies) {
    std::int64_t end = one.is_open ? head : source.steps_after(one.end, kMarginSteps);
    for (const Anomaly& later : anomalies.subspan(spans.size() + 1)) {
      if (!sees_only_change || later.start > source.steps_after(one.end, kLongestUnseenSteps))
        break;
      if (later.leader() != one.leader() || later.is_false) continue;
      end = std::max(end, later.start);
      break;
    }
    spans.push_back({std::min(one.onset, source.steps_after(one.start, -kMarginSteps)) - 1,
                     std::max(one.end, std::min(end, head))});
  }
  return spans;
}

std::vector<TimeSpan> maintenance_spans(Sql& sql, std::int64_t stream, std::int64_t head) {
  std::vector<TimeSpan> spans;
  for (const Mute& mute : load_mutes(sql, stream)) {
    if (!mute.signal && mute.start <= head)
      spans.push_back({mute.start - 1, std::min(head, mute.end.value_or(head))});
  }
  return spans;
}

std::string exclusions_csv(Sql& sql, const RowSource& source, std::int64_t head) {
  const std::vector<Anomaly> anomalies = all_anomalies(sql, source);
  const std::vector<TimeSpan> faults = fault_spans(anomalies, source, head);
  std::vector<TimeSpan> spans = maintenance_spans(sql, source.stream, head);
  for (size_t i = 0; i < anomalies.size(); ++i) {
    if (!anomalies[i].is_false && !anomalies[i].is_accepted) spans.push_back(faults[i]);
  }
  std::ranges::sort(spans, {}, &TimeSpan::after);
  const std::int64_t earliest = source.kind == TimeKind::row_number ? 0 : kEarliest;
  std::string csv = "start,end\n";
  for (const auto& [after, until] : spans) {
    csv += fmt::format("{},{}\n", time_text(std::max(after + 1, earliest), source.kind),
                       time_text(until, source.kind));
  }
  return csv;
}

}  // namespace mscred::runtime
