#pragma once

#include "runtime/storage/sql.h"

namespace mscred::runtime {

inline constexpr std::int64_t kMostRules = 200;

/// An alert rule sends word of incidents. A response rule acts on an address.
enum class RuleType : std::uint8_t { alert, response };

/// What is left out stays as it is, or as is usual in a new rule.
struct RuleFields {
  std::optional<std::string> name;
  std::optional<std::string> stream;
  std::optional<std::string> kind;  ///< a sink's, or "blocklist"
  std::optional<std::string> url;
  std::optional<bool> enabled;
  std::optional<size_t> severity;
  std::optional<std::string> trigger;
  std::optional<std::int64_t> minutes;
  std::optional<bool> dry_run;
  std::optional<Json> options;  ///< all that its sink reads beside the URL
  std::optional<bool> is_from_file;
};

/// Returns its id. Throws `Conflict` if there are too many.
std::int64_t add_rule(Sql& sql, const RuleFields& fields, RuleType type);
void change_rule(Sql& sql, std::int64_t id, const RuleFields& fields);
void delete_rule(Sql& sql, std::int64_t id);

/// As the API shows them: of the URL only the host, and of the options their names, as both may be
/// secret.
Json list_rules(Sql& sql, RuleType type, std::optional<std::int64_t> id = {});
/// Throws `NotFound` if there is none.
Json rule_json(Sql& sql, RuleType type, std::int64_t id);
/// Its URL and its options, as a sink takes them.
Json rule_destination(Sql& sql, std::int64_t id);
/// By their names.
std::map<std::string, std::int64_t> file_rule_ids(Sql& sql);

/// Each one's id, name, kind and URL, and whether it is failing.
Json enabled_rules(Sql& sql);
std::int64_t failing_rules(Sql& sql);
bool rule_covers(Sql& sql, std::int64_t id, const std::string& stream);

}  // namespace mscred::runtime
