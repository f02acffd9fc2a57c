#pragma once

#include "runtime/incidents/worsening.h"
#include "runtime/records/finding.h"
#include "runtime/storage/database.h"
#include "runtime/storage/incident_store.h"
#include "sensors/scoring/monitor.h"

namespace mscred::runtime {

/// An event, with the model that found it.
struct StreamEvent {
  LiveEvent live;
  RowSource source;
  bool is_cut_short = false;  ///< by a change of model

  std::vector<std::string> suspects() const;
  /// Whether the two are about the same signals, in the same way.
  bool is_like(const StreamEvent& other) const;
};

/// The events that a rescoring finds anew: those that begin after a time, or were open then.
struct RescoredEvents {
  std::int64_t after = 0;
  std::vector<std::int64_t> open_starts;
};

/// One stream's incidents, within one transaction. It queues the alerts for each change.
class IncidentBook {
 public:
  IncidentBook(Sql& sql, const RowSource& source) : sql_(sql), source_(source) {}

  /// Opens, updates or closes each event's incident. One whose last alarm is before `past_before`
  /// was found in a backlog.
  void record(std::span<const StreamEvent> events, std::int64_t past_before,
              const std::shared_ptr<const Backend>& backend);
  /// Likewise, for all the events of a rescoring. Each keeps the incident that it had, though its
  /// times may have moved. An incident that is left without an event is withdrawn.
  void reconcile(std::span<const StreamEvent> events, const RescoredEvents& replaced,
                 std::int64_t past_before, const std::shared_ptr<const Backend>& backend);
  /// Adds each to the open incident of its kind and source, or opens one.
  void record(std::span<const Finding> findings);

  void close_quiet();
  void open_silence(std::int64_t last_time, const std::string& summary);
  void close_silence(std::int64_t time);
  /// For a model that does not watch its sensors itself.
  void open_dead_sensors(std::int64_t last_time, std::span<const std::string> names);
  void close_dead_sensors();
  /// Of a source.
  void open_outage(std::int64_t since, const std::string& summary);
  void close_outage(const std::string& reason);
  void close_all(const std::string& reason);

  /// The incidents that opened, grew worse or closed, as they are now.
  std::vector<Json> news() const;

 private:
  void record(const StreamEvent& found, const Anomaly* known, std::int64_t past_before,
              const std::shared_ptr<const Backend>& backend);
  void record(const Finding& finding);
  void withdraw(const Anomaly& one);
  void open_gap(const char* kind, Severity severity, std::int64_t last_time, Json diagnosis);
  void close(std::int64_t id, const std::string& reason);
  void close_kind(const char* kind, const std::string& reason);
  /// Announces that it has opened, or else how it has worsened, if it has.
  void announce_standing(std::int64_t id, const Standing& standing);
  void announce(const Json& incident, const char* what, const std::string& text);

  Sql& sql_;
  const RowSource& source_;
  std::vector<std::int64_t> changed_;
};

/// Alerts again of the incidents that nobody has acknowledged for so long.
void remind(Database& database, std::int64_t seconds);

}  // namespace mscred::runtime
