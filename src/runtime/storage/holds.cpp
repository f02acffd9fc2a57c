#include "runtime/storage/holds.h"

#include <fmt/format.h>

#include "runtime/errors.h"
#include "runtime/storage/outbox.h"
#include "runtime/storage/row_store.h"

namespace mscred::runtime {
namespace {

// Each response compares an address with them all.
constexpr std::int64_t kMostAllowed = 2000;

constexpr const char* kBlocksNow = R"(
  FROM holds JOIN rules ON rules.id = rule WHERE state IN ('blocked', 'would_block') AND expires > ?1 )";
constexpr const char* kSelectAllowed =
    R"(SELECT id, network, note, created AS "created:instant" FROM allowed )";

/// Ends the holds that fit `condition`, which is SQL that may use ?1. It logs the blocks among
/// them, and gives up the calls that are still queued.
template <class Value>
void end_holds(Sql& sql, const std::string& condition, const Value& value,
               const AuditEntry& entry) {
  sql.run(
      R"(INSERT INTO audit SELECT NULL, ?2, ?3, ?4, name, address, ?5 FROM holds JOIN rules ON rules.id = rule
             WHERE state = 'blocked' AND )" +
          condition,
      value, seconds_now(), entry.what, entry.who, entry.text);
  sql.run(R"(UPDATE alerts SET state = 'failed', error = 'it is no longer due', next_attempt = NULL
             WHERE state = 'pending' AND event = 'response'
               AND (rule, subject ->> 'address') IN (SELECT rule, address FROM holds WHERE )" +
              condition + ")",
          value);
  sql.run("DELETE FROM holds WHERE " + condition, value);
}

void release_network(Sql& sql, const IpNetwork& network, const std::string& who) {
  const Json holds = sql.objects("SELECT DISTINCT address FROM holds");
  for (const Json& hold : holds) {
    const std::string address = hold.at("address");
    if (const auto held = IpNetwork::parse(address); held && network.contains(*held))
      end_holds(sql, "address = ?1", address, {"lifted", "It is on the allow list now.", who});
  }
}

bool sets_off(const Finding& finding, const std::string& trigger) {
  if (finding.source.empty()) return false;
  return trigger == "block" ? finding.kind == "attack" && finding.severity == Severity::high
                            : finding.kind == trigger;
}

class Responder {
 public:
  Responder(Sql& sql, std::string stream) : sql_(sql), stream_(std::move(stream)) {}

  void act(const Json& rule, const Finding& finding) {
    const std::int64_t id = rule.at("id");
    const std::int64_t now = seconds_now();
    const std::int64_t seconds = kMinute * rule.at("minutes").get<std::int64_t>();
    // An old log that is sent for study must not feed the firewall.
    if (finding.end / kTicksPerUnit < now - std::max(seconds, kHour)) return;
    if (sql_.integer("SELECT 1 FROM holds WHERE rule = ? AND address = ? AND expires > ?", id,
                     finding.source, now) ||
        !make_room())
      return;
    const std::string state = state_for(rule, finding.source);
    const std::int64_t expires = now + seconds;
    const std::string reason = finding.summary();
    sql_.run("REPLACE INTO holds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", id, finding.source, state,
             stream_, reason, now, expires);
    audit(sql_, {.what = state,
                 .text = fmt::format("{}: {}", stream_, reason),
                 .rule = rule.at("name").get<std::string>(),
                 .address = finding.source});
    if (state != "called") return;
    queue_message(sql_, id, "response",
                  {{"address", finding.source},
                   {"stream", stream_},
                   {"trigger", rule.at("fires_on")},
                   {"reason", reason},
                   {"expires", instant_text(expires)}});
  }

 private:
  /// Most findings are of addresses that are held already, and need none of this.
  void prepare() {
    expire_holds(sql_);
    holds_ = sql_.integer("SELECT count(*) FROM holds").value_or(0);
    // Unspecified, loopback, multicast and broadcast addresses are nobody's.
    std::vector<std::string> networks{"0.0.0.0/8", "127.0.0.0/8", "224.0.0.0/3", "::/127",
                                      "ff00::/8"};
    for (Cursor row = sql_.query("SELECT network FROM allowed"); row.next();)
      networks.push_back(row.text("network"));
    for (const std::string& text : networks) {
      if (const auto network = IpNetwork::parse(text)) allowed_.push_back(*network);
    }
  }

  bool make_room() {
    if (holds_ < 0) prepare();
    if (holds_++ < kMostHolds) return true;
    if (holds_ > kMostHolds + 1 ||
        sql_.integer("SELECT 1 FROM audit WHERE created > ? AND what = 'full'",
                     seconds_now() - kHour))
      return false;
    audit(sql_,
          {"full",
           fmt::format(
               "The rules hold the limit of {} addresses, and act on no more until some expire.",
               fmt::group_digits(kMostHolds))});
    return false;
  }

  std::string state_for(const Json& rule, const std::string& source) const {
    const auto address = IpNetwork::parse(source);
    if (!address ||
        std::ranges::any_of(allowed_, [&](const IpNetwork& one) { return one.contains(*address); }))
      return "spared";
    if (rule.at("kind") == "webhook") return rule.at("dry_run") == 1 ? "would_call" : "called";
    return rule.at("dry_run") == 1 ? "would_block" : "blocked";
  }

  Sql& sql_;
  std::string stream_;
  std::int64_t holds_ = -1;
  std::vector<IpNetwork> allowed_;
};

}  // namespace

void audit(Sql& sql, const AuditEntry& entry) {
  sql.run("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)", seconds_now(), entry.what, entry.who,
          entry.rule, entry.address, entry.text);
}

Json audit_page(Sql& sql, std::optional<std::int64_t> before, size_t limit) {
  Cursor rows = sql.query(R"(SELECT id, created AS "when:instant", what, who, rule, address, text
                             FROM audit WHERE id < ifnull(?, 1e19) ORDER BY id DESC)",
                          before);
  return page_of(rows, "entries", limit, &Cursor::object);
}

void respond(Sql& sql, const std::string& stream, std::span<const Finding> findings) {
  if (findings.empty()) return;
  const Json rules = sql.objects(R"(SELECT id, name, kind, fires_on, minutes, dry_run FROM rules
                                  WHERE fires_on IS NOT NULL AND enabled AND (?1 = stream OR ?1 GLOB stream))",
                                 stream);
  Responder responder(sql, stream);
  for (const Json& rule : rules) {
    for (const Finding& finding : findings) {
      if (sets_off(finding, rule.at("fires_on"))) responder.act(rule, finding);
    }
  }
}

bool has_expired_holds(Sql& sql) {
  return sql.integer("SELECT 1 FROM holds WHERE expires <= ?", seconds_now()).has_value();
}

void expire_holds(Sql& sql) {
  end_holds(sql, "expires <= ?1", seconds_now(), {"expired", "Its time is over."});
}

void lift_holds_of_rule(Sql& sql, std::int64_t rule, const char* reason, const std::string& who) {
  end_holds(sql, "rule = ?1", rule, {"lifted", reason, who});
}

Json blocks_json(Sql& sql) {
  const std::string from = kBlocksNow;
  const Json blocks = sql.objects(R"(SELECT holds.id, address, name AS rule, holds.stream, reason,
      created AS "created:instant", expires AS "expires:instant", state != 'blocked' AS "dry_run:flag")" +
                                      from + "ORDER BY holds.id DESC LIMIT 1000",
                                  seconds_now());
  return {{"blocks", blocks},
          {"total", sql.integer("SELECT count(*)" + from, seconds_now()).value_or(0)}};
}

std::string block_list_text(Sql& sql) {
  std::string lines;
  Cursor row = sql.query(
      "SELECT DISTINCT address" + std::string(kBlocksNow) + "AND state = 'blocked' ORDER BY 1",
      seconds_now());
  while (row.next()) lines += row.text("address") + '\n';
  return lines;
}

void lift_block(Sql& sql, std::int64_t id, const std::string& who) {
  const Json block = sql.object("SELECT address" + std::string(kBlocksNow) + "AND holds.id = ?2",
                                seconds_now(), id);
  if (block.is_null()) not_found(fmt::format("block {}", id));
  end_holds(sql, "address = ?1 AND state IN ('blocked', 'would_block')",
            block.at("address").get<std::string>(), {"lifted", "It was lifted by hand.", who});
}

Json list_allowed(Sql& sql) {
  return sql.objects(std::string(kSelectAllowed) + "ORDER BY id");
}

Json allow_network(Sql& sql, const IpNetwork& network, const std::string& note,
                   const std::string& who) {
  const std::string text = network.text();
  if (sql.integer("SELECT count(*) FROM allowed") >= kMostAllowed)
    throw Conflict(fmt::format("the limit is {} entries. Allow whole ranges.", kMostAllowed));
  if (sql.run("INSERT OR IGNORE INTO allowed VALUES (NULL, ?, ?, ?)", text, note, seconds_now()) ==
      0)
    throw Conflict(text + " is on the allow list already.");
  audit(sql, {.what = "allowed", .text = note, .who = who, .address = text});
  release_network(sql, network, who);
  return sql.object(std::string(kSelectAllowed) + "WHERE network = ?", text);
}

void disallow_network(Sql& sql, std::int64_t id, const std::string& who) {
  const Json entry = sql.object(std::string(kSelectAllowed) + "WHERE id = ?", id);
  if (entry.is_null()) not_found(fmt::format("allowed network {}", id));
  const std::string network = entry.at("network");
  audit(sql, {.what = "disallowed", .text = entry.at("note"), .who = who, .address = network});
  sql.run("DELETE FROM allowed WHERE id = ?", id);
  sql.run("DELETE FROM holds WHERE state = 'spared'");
}

}  // namespace mscred::runtime
