#include "runtime/storage/schema.h"

#include <array>

#include "data/refuse.h"

namespace mscred::runtime {
namespace {

constexpr std::int64_t kApplicationId = 0x4D534352;  // "MSCR"

// `time`, `start`, `end` and `peak` are a feed's ticks. Other instants are seconds since 1970.
// Enumerations are stored as their numbers, and arrays as little-endian bytes.
constexpr const char* kVersion1 = R"sql(
CREATE TABLE settings (name TEXT PRIMARY KEY, value INTEGER NOT NULL);

CREATE TABLE users (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  role TEXT NOT NULL, password_hash TEXT NOT NULL, created INTEGER NOT NULL);
CREATE TABLE sessions (
  digest TEXT PRIMARY KEY, user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  expires INTEGER NOT NULL);
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, role TEXT NOT NULL,
  digest TEXT NOT NULL UNIQUE, created INTEGER NOT NULL);

-- `state` has the readings up to `state_reading`, and `state_rows` rows up to `state_time`.
CREATE TABLE streams (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, time_kind INTEGER,
  state_reading INTEGER NOT NULL DEFAULT 0, state_rows INTEGER NOT NULL DEFAULT 0,
  state_time INTEGER, state BLOB);
-- Samples as they were accepted: to replay after the state, and to know a repeat.
CREATE TABLE readings (
  stream INTEGER NOT NULL, time INTEGER NOT NULL, number INTEGER NOT NULL,
  received INTEGER NOT NULL, partial INTEGER NOT NULL, has_twin INTEGER NOT NULL,
  cells BLOB NOT NULL, PRIMARY KEY (stream, time, number)) WITHOUT ROWID;
CREATE TABLE batch_keys (
  stream INTEGER NOT NULL, digest TEXT NOT NULL, body_digest TEXT NOT NULL,
  received INTEGER NOT NULL, PRIMARY KEY (stream, digest)) WITHOUT ROWID;
CREATE INDEX batch_keys_by_age ON batch_keys (stream, received);

-- What the cells of a row are: the signals' names, units and step.
CREATE TABLE layouts (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE);
CREATE TABLE rows (
  id INTEGER PRIMARY KEY, stream INTEGER NOT NULL, time INTEGER NOT NULL,
  received INTEGER NOT NULL, score REAL, alarm INTEGER NOT NULL, status INTEGER NOT NULL,
  causes TEXT, state INTEGER NOT NULL, layout INTEGER NOT NULL, cells BLOB NOT NULL);
CREATE INDEX rows_by_time ON rows (stream, time);
CREATE INDEX rows_in_alarm ON rows (alarm) WHERE alarm = 1;
-- Sums over `seconds` from `moment`, with scores divided by the threshold.
CREATE TABLE activity (
  stream INTEGER NOT NULL, seconds INTEGER NOT NULL, moment INTEGER NOT NULL,
  received INTEGER NOT NULL, rows INTEGER NOT NULL, scored INTEGER NOT NULL,
  alarms INTEGER NOT NULL, score_sum REAL NOT NULL, score_max REAL NOT NULL,
  PRIMARY KEY (stream, seconds, moment)) WITHOUT ROWID;

CREATE TABLE incidents (
  id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER NOT NULL REFERENCES streams,
  kind TEXT NOT NULL, severity INTEGER NOT NULL, time_kind INTEGER NOT NULL,
  start INTEGER NOT NULL, end INTEGER NOT NULL, peak INTEGER NOT NULL, peak_score REAL,
  diagnosis TEXT NOT NULL, moment INTEGER NOT NULL, opened INTEGER NOT NULL, closed INTEGER,
  acknowledged_by TEXT, false_alarm INTEGER NOT NULL DEFAULT 0);
CREATE INDEX incidents_of_stream ON incidents (stream, closed);
CREATE INDEX incidents_by_moment ON incidents (moment);
CREATE TABLE timeline (
  id INTEGER PRIMARY KEY, incident INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
  created INTEGER NOT NULL, what TEXT NOT NULL, who TEXT, text TEXT NOT NULL);
CREATE INDEX timeline_of_incident ON timeline (incident);

CREATE TABLE rules (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, stream TEXT NOT NULL,
  severity INTEGER NOT NULL, kind TEXT NOT NULL, url TEXT NOT NULL, enabled INTEGER NOT NULL);
-- The outbox.
CREATE TABLE alerts (
  id INTEGER PRIMARY KEY AUTOINCREMENT, rule INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
  incident INTEGER REFERENCES incidents ON DELETE CASCADE, event TEXT NOT NULL,
  subject TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending',
  attempts INTEGER NOT NULL DEFAULT 0, error TEXT, created INTEGER NOT NULL,
  next_attempt REAL, UNIQUE (incident, rule, event));
CREATE INDEX alerts_pending ON alerts (rule, id) WHERE state = 'pending';
)sql";

// A classifier's records, and the responses to them.
constexpr const char* kVersion2 = R"sql(
-- A record is a row with these, and the layout 0.
ALTER TABLE rows ADD verdict INTEGER;
ALTER TABLE rows ADD class TEXT;
ALTER TABLE rows ADD confidence REAL;
ALTER TABLE rows ADD source TEXT;
ALTER TABLE rows ADD destination TEXT;
INSERT INTO layouts VALUES (0, '{"signals":[]}');
ALTER TABLE activity ADD passes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD suspects INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD knowns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD blocks INTEGER NOT NULL DEFAULT 0;
CREATE TABLE talks (
  stream INTEGER NOT NULL, hour INTEGER NOT NULL, source TEXT NOT NULL, destination TEXT NOT NULL,
  received INTEGER NOT NULL, records INTEGER NOT NULL, flagged INTEGER NOT NULL,
  PRIMARY KEY (stream, hour, source, destination)) WITHOUT ROWID;

-- Both are null unless the incident is of records. `found` is when its last finding came.
ALTER TABLE incidents ADD source TEXT;
ALTER TABLE incidents ADD found INTEGER;
CREATE INDEX incidents_of_source ON incidents (source, stream, kind) WHERE closed IS NULL;

-- A rule with these is a response rule.
ALTER TABLE rules ADD fires_on TEXT;
ALTER TABLE rules ADD minutes INTEGER;
ALTER TABLE rules ADD dry_run INTEGER;
CREATE TABLE holds (
  id INTEGER PRIMARY KEY AUTOINCREMENT, rule INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
  address TEXT NOT NULL, state TEXT NOT NULL, stream TEXT NOT NULL, reason TEXT NOT NULL,
  created INTEGER NOT NULL, expires INTEGER NOT NULL, UNIQUE (address, rule));
CREATE INDEX holds_by_end ON holds (expires);
CREATE TABLE allowed (
  id INTEGER PRIMARY KEY AUTOINCREMENT, network TEXT NOT NULL UNIQUE, note TEXT NOT NULL,
  created INTEGER NOT NULL);
CREATE TABLE audit (
  id INTEGER PRIMARY KEY AUTOINCREMENT, created INTEGER NOT NULL, what TEXT NOT NULL, who TEXT,
  rule TEXT, address TEXT, text TEXT NOT NULL);
CREATE INDEX audit_by_age ON audit (created);
)sql";

// An incident alerts again as it gets worse, a rule shows that it is failing, and a row keeps what
// was expected of it.
constexpr const char* kVersion3 = R"sql(
-- An `Expectation` for each cell; empty or null if the row has none.
ALTER TABLE rows ADD expected BLOB;

-- As `Announced` writes it; null for a silence.
ALTER TABLE incidents ADD announced TEXT;
UPDATE incidents SET announced = json_object(
  'severity', severity, 'rows', 0, 'when', opened, 'moves', 0,
  'level', 0, 'knows_level', json('false'),
  'peak_score', coalesce(
    (SELECT max(json_extract(subject, '$.peak_score')) FROM alerts WHERE incident = incidents.id),
    peak_score, 0),
  'signals', json_array(ifnull(json_extract(diagnosis, '$.blame[0].signal'), '')))
WHERE closed IS NULL AND kind != 'silence';

-- Both are null unless the rule's last attempt failed.
ALTER TABLE rules ADD error TEXT;
ALTER TABLE rules ADD failing_since INTEGER;

-- The outbox without its unique key. `news` says how the incident has worsened.
CREATE TABLE new_alerts (
  id INTEGER PRIMARY KEY AUTOINCREMENT, rule INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
  incident INTEGER REFERENCES incidents ON DELETE CASCADE, event TEXT NOT NULL,
  subject TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending',
  attempts INTEGER NOT NULL DEFAULT 0, error TEXT, created INTEGER NOT NULL,
  next_attempt REAL, news TEXT);
INSERT INTO sqlite_sequence SELECT 'new_alerts', seq FROM sqlite_sequence WHERE name = 'alerts';
INSERT INTO new_alerts SELECT *, NULL FROM alerts;
DROP TABLE alerts;
ALTER TABLE new_alerts RENAME TO alerts;
CREATE INDEX alerts_pending ON alerts (rule, id) WHERE state = 'pending';
CREATE INDEX alerts_of_incident ON alerts (incident, rule);
)sql";

// A stream owns its readings, and trains its own models. Sources and rules may come from a file.
constexpr const char* kVersion4 = R"sql(
-- `Progress` explains these.
ALTER TABLE streams ADD in_use INTEGER NOT NULL DEFAULT 0;
ALTER TABLE streams ADD head INTEGER;
ALTER TABLE streams ADD scored_until INTEGER;
ALTER TABLE streams ADD rescore_from INTEGER;
ALTER TABLE streams ADD final_until INTEGER;
ALTER TABLE streams ADD rows INTEGER NOT NULL DEFAULT 0;
ALTER TABLE streams ADD received INTEGER;
ALTER TABLE streams ADD file_checksum TEXT NOT NULL DEFAULT '';
ALTER TABLE streams ADD training_age INTEGER;
ALTER TABLE streams ADD training_time INTEGER;
CREATE TABLE feeds (stream INTEGER PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE signals (
  stream INTEGER NOT NULL, place INTEGER NOT NULL, name TEXT NOT NULL, unit TEXT NOT NULL,
  first INTEGER, PRIMARY KEY (stream, place)) WITHOUT ROWID;
CREATE TABLE chunks (
  id INTEGER PRIMARY KEY, stream INTEGER NOT NULL, content INTEGER NOT NULL,
  first INTEGER NOT NULL, last INTEGER NOT NULL, samples INTEGER NOT NULL,
  readings INTEGER NOT NULL, received INTEGER NOT NULL, cells BLOB NOT NULL);
CREATE UNIQUE INDEX chunks_by_time ON chunks (stream, content, first, last, samples, readings);
CREATE TABLE checkpoints (
  stream INTEGER NOT NULL, time INTEGER NOT NULL, period INTEGER NOT NULL, state BLOB NOT NULL,
  UNIQUE (stream, time));

-- A row is now a result alone, and only a record has `received`.
ALTER TABLE rows RENAME TO old_rows;
CREATE TABLE rows (
  id INTEGER PRIMARY KEY, stream INTEGER NOT NULL, time INTEGER NOT NULL, score REAL,
  alarm INTEGER NOT NULL, status INTEGER NOT NULL, causes TEXT, received INTEGER, verdict INTEGER,
  class TEXT, confidence REAL, source TEXT, destination TEXT, concern INTEGER);
INSERT INTO rows SELECT id, stream, time, score, alarm, status, causes,
  iif(verdict IS NULL, NULL, received), verdict, class, confidence, source, destination,
  iif(verdict IS NULL, 100 * alarm, NULL) FROM old_rows;
CREATE INDEX rows_of_stream ON rows (stream, time);
CREATE INDEX alarming_rows ON rows (alarm) WHERE alarm = 1;
CREATE INDEX records_by_age ON rows (received) WHERE received IS NOT NULL;
-- The sum of each scored row's `concern`. Days are summed too.
ALTER TABLE activity ADD concern_sum REAL NOT NULL DEFAULT 0;
UPDATE activity SET concern_sum = min(alarms, scored);
INSERT INTO activity SELECT stream, 86400, moment - (moment % 86400 + 86400) % 86400, max(received),
  sum(rows), sum(scored), sum(alarms), sum(score_sum), max(score_max), sum(passes), sum(suspects),
  sum(knowns), sum(blocks), sum(concern_sum) FROM activity WHERE seconds = 3600 GROUP BY 1, 3;

-- Streams may share a file. A version whose file is gone cannot be used again.
CREATE TABLE model_files (checksum TEXT NOT NULL UNIQUE, bytes BLOB NOT NULL);
CREATE TABLE versions (
  stream INTEGER NOT NULL, version INTEGER NOT NULL, checksum TEXT, created INTEGER NOT NULL,
  promoted INTEGER NOT NULL, reason TEXT NOT NULL, facts TEXT NOT NULL,
  PRIMARY KEY (stream, version));
CREATE INDEX versions_by_file ON versions (checksum);
CREATE TABLE periods (
  id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER NOT NULL, since INTEGER NOT NULL,
  version INTEGER, warm_from INTEGER NOT NULL, carries_events INTEGER NOT NULL);
CREATE INDEX periods_of_stream ON periods (stream);
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER NOT NULL, cause TEXT NOT NULL,
  state TEXT NOT NULL DEFAULT 'queued', progress REAL NOT NULL DEFAULT 0,
  attempts INTEGER NOT NULL DEFAULT 0, version INTEGER, error TEXT, created INTEGER NOT NULL,
  finished INTEGER);
CREATE INDEX jobs_of_stream ON jobs (stream);
CREATE INDEX jobs_to_do ON jobs (id) WHERE finished IS NULL;
CREATE TABLE training_settings (
  id INTEGER PRIMARY KEY, stream TEXT NOT NULL, settings TEXT NOT NULL, from_file INTEGER NOT NULL);
-- Without a signal it is a maintenance window.
CREATE TABLE mutes (
  id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER NOT NULL, signal TEXT, start INTEGER NOT NULL,
  end INTEGER, note TEXT NOT NULL, who TEXT NOT NULL, created INTEGER NOT NULL);
CREATE INDEX mutes_of_stream ON mutes (stream);

-- The fault began by `onset`. `lesson` says how training takes it as normal.
ALTER TABLE incidents ADD onset INTEGER;
ALTER TABLE incidents ADD past INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD of_young_model INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD provisional INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD withdrawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD is_void INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD silenced TEXT;
ALTER TABLE incidents ADD accepted_by TEXT;
ALTER TABLE incidents ADD lesson TEXT;
CREATE INDEX incidents_by_start ON incidents (stream, start);
CREATE INDEX false_alarms ON incidents (stream) WHERE false_alarm = 1;
CREATE INDEX open_incidents ON incidents (id) WHERE closed IS NULL;

CREATE TABLE cursors (
  source TEXT NOT NULL, key TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (source, key));
-- The fields that a rule's sink reads beside the URL. One of the settings file has neither.
ALTER TABLE rules ADD options TEXT NOT NULL DEFAULT '{}';
ALTER TABLE rules ADD from_file INTEGER NOT NULL DEFAULT 0;
)sql";

// Streams of captured connections learn by themselves, and the window detectors outlast a restart.
constexpr const char* kVersion5 = R"sql(
-- It has had connections in so many hours, and trains again at `training_hours`.
CREATE TABLE networks (
  stream INTEGER PRIMARY KEY, hours INTEGER NOT NULL, training_hours INTEGER NOT NULL);
-- Each hour keeps the connections of the lowest ranks, which are random. `line` is CSV.
CREATE TABLE connection_samples (
  stream INTEGER NOT NULL, hour INTEGER NOT NULL, rank REAL NOT NULL, time INTEGER NOT NULL,
  source TEXT NOT NULL, line TEXT NOT NULL, PRIMARY KEY (stream, hour, rank)) WITHOUT ROWID;
CREATE TABLE window_states (stream INTEGER PRIMARY KEY, state BLOB NOT NULL);
)sql";

}  // namespace

std::span<const SchemaStep> schema_steps() {
  static constexpr std::array kSteps{
      SchemaStep{kVersion1}, SchemaStep{kVersion2}, SchemaStep{kVersion3},
      SchemaStep{kVersion4, move_values_to_chunks}, SchemaStep{kVersion5}};
  return kSteps;
}

void migrate(Sql& sql, std::span<const SchemaStep> steps, const std::string& name) {
  const auto number = [&](const char* query) { return sql.integer(query).value_or(0); };
  const std::int64_t version = number("SELECT user_version FROM pragma_user_version");
  const bool ours = number("SELECT application_id FROM pragma_application_id") == kApplicationId;
  if (version < 0 || (!ours && version + number("SELECT count(*) FROM sqlite_schema") > 0)) {
    refuse("{} is another program's database. Choose another --data.", name);
  }
  if (version > std::ssize(steps)) {
    refuse("{} has schema version {}, and this mscred knows versions up to {}. Upgrade mscred.",
           name, version, steps.size());
  }
  if (version == std::ssize(steps)) return;
  for (const auto& [script, then] : steps.subspan(static_cast<size_t>(version))) {
    sql.run_script(script);
    if (then != nullptr) then(sql);
  }
  sql.run_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId,
                             steps.size()));
}

}  // namespace mscred::runtime
