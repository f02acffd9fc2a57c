#pragma once

// The tables of incidents and their timelines. `IncidentBook` decides when they open and close.

#include "runtime/history/row_source.h"
#include "runtime/records/finding.h"
#include "runtime/storage/row_store.h"
#include "sensors/scoring/monitor.h"

namespace mscred::runtime {

struct IncidentFacts {
  Severity severity = Severity::low;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t peak = 0;
  std::optional<double> peak_score;
  Json diagnosis;
  std::optional<std::string> source;  ///< none unless the incident is of records
  std::optional<std::int64_t> onset;  ///< by when its fault began
  bool is_lasting = false;
};

/// Returns the id. It needs its facts before it is read.
std::int64_t add_incident(Sql& sql, const RowSource& source, const std::string& kind,
                          std::int64_t start);
void update_incident(Sql& sql, std::int64_t id, const IncidentFacts& facts);
/// The open one that is of this kind.
void end_gap(Sql& sql, std::int64_t stream, const char* kind, std::int64_t time);
void mark_closed(Sql& sql, std::int64_t id);
void mark_open(Sql& sql, std::int64_t id);
void mark_past(Sql& sql, std::int64_t id, bool is_past);
void mark_withdrawn(Sql& sql, std::int64_t id, bool is_withdrawn);
/// `cause` is why it sends no alerts, or empty.
void mark_silenced(Sql& sql, std::int64_t id, const std::string& cause);

struct Anomaly {
  std::int64_t id = 0;
  std::int64_t onset = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  Severity severity = Severity::low;
  double peak_score = 0;
  Json diagnosis;
  bool is_open = false;
  bool is_past = false;
  bool is_provisional = false;
  bool is_withdrawn = false;
  bool is_acknowledged = false;
  bool is_false = false;
  bool is_accepted = false;
  std::string silenced;
  Json lesson;  ///< null until a model has learnt it as normal

  /// The most blamed signal; empty if there is none.
  std::string leader() const;
  /// Those with a fair share of the blame.
  std::vector<std::string> suspects() const;
  bool is_of_kind(EventKind kind) const {
    return diagnosis.value("event_kind", "") == name_of(kind);
  }
};

std::optional<Anomaly> open_anomaly(Sql& sql, std::int64_t stream, std::int64_t start);
/// Those that are open, or began after a time or at one of some others.
std::vector<Anomaly> anomalies_since(Sql& sql, std::int64_t stream, std::int64_t after,
                                     std::span<const std::int64_t> starts);
std::vector<Anomaly> false_alarms(Sql& sql, std::int64_t stream);
/// But for the withdrawn, in the order of their starts.
std::vector<Anomaly> all_anomalies(Sql& sql, const RowSource& source);
std::vector<std::int64_t> learnt_accepted_starts(Sql& sql, std::int64_t stream);
/// Whether one has been accepted that no model has learnt.
bool awaits_learning(Sql& sql, std::int64_t stream);
void store_lesson(Sql& sql, std::int64_t id, const Json& lesson);
/// Whether one begins or peaks in the span.
bool has_anomaly_in(Sql& sql, std::int64_t stream, TimeSpan span);
/// For those whose rows are deleted. They stay on record, but new rows are not taken for theirs.
void void_anomalies_after(Sql& sql, std::int64_t stream, std::int64_t time);

/// What `Announced` wrote, or null.
Json announced_of(Sql& sql, std::int64_t id);
void store_announced(Sql& sql, std::int64_t id, const Json& announced);

/// The incident's row, or null.
Json open_incident_for(Sql& sql, std::int64_t stream, const Finding& finding);
std::optional<std::int64_t> next_open_incident(Sql& sql, std::int64_t stream, const char* kind);
/// Those under whose names a source is down.
std::vector<std::string> streams_of_open_outages(Sql& sql);
/// An open one of records that has had no finding for long.
std::optional<std::int64_t> next_quiet_incident(Sql& sql, std::int64_t stream);

/// Throws `NotFound` if there is none.
Json incident_json(Sql& sql, std::int64_t id);

struct IncidentQuery {
  std::optional<std::string> stream;
  std::optional<size_t> closed;  ///< 0 or 1
  std::optional<size_t> least_severity;
  std::optional<std::string> kind;
  std::optional<bool> acknowledged;
  std::optional<std::int64_t> before;
};

/// The newest first, with the id that the next page is before.
Json incident_page(Sql& sql, const IncidentQuery& query, size_t limit);
/// The stream's incident with this id, or else its open anomalies.
Json incidents_to_show(Sql& sql, std::int64_t stream, std::optional<std::int64_t> id);
/// How many anomalies the stream has had, and how many were false.
Json count_anomalies(Sql& sql, const std::string& stream);

struct OpenIncidents {
  std::int64_t count = 0;
  bool silent = false;
  bool has_dead_sensors = false;
};

OpenIncidents count_open_incidents(Sql& sql, std::int64_t stream);

/// The event as it was diagnosed, for a report of the rows around it.
struct ReportOrder {
  std::string stream;
  LiveEvent live;  ///< Its event has only a severity and a peak score.
  Json diagnosis;
};

/// None unless the incident is an anomaly.
std::optional<ReportOrder> report_order(Sql& sql, std::int64_t id);

void add_to_timeline(Sql& sql, std::int64_t incident, const char* what, const std::string& text,
                     const std::optional<std::string>& who = {});
Json timeline_json(Sql& sql, std::int64_t incident);
/// Both add to the timeline, if they change anything.
void acknowledge(Sql& sql, std::int64_t id, bool acknowledged, const std::string& who);
void mark_false_alarm(Sql& sql, std::int64_t id, bool is_false, const std::string& who);
/// Likewise. Returns the stream's id.
std::int64_t mark_accepted(Sql& sql, std::int64_t id, const std::string& who);
/// For one that has grown since it was marked false or accepted, and is not learnt yet.
void drop_marks(Sql& sql, std::int64_t id);
/// Later trainings leave it out again.
void unmark_accepted(Sql& sql, std::int64_t id, const std::string& who);

}  // namespace mscred::runtime
