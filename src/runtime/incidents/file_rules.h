#pragma once

#include "runtime/storage/database.h"
#include "runtime/storage/rules.h"

namespace mscred::runtime {

/// The alert rules of the settings file. The database has each as a rule like any other, but with
/// only the host of its destination, so that the environment's secrets stay off the disk.
class FileRules {
 public:
  struct Rule {
    RuleFields fields;  ///< with a name that no other has
    Json destination;
  };

  /// A rule keeps its id and its waiting alerts for as long as it keeps its name. `also` runs in
  /// the same transaction.
  void replace(Database& database, std::span<const Rule> rules,
               const std::function<void(Sql&)>& also);
  /// Null if the rule is not one of them.
  Json destination(std::int64_t rule) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::int64_t, Json> destinations_;
};

}  // namespace mscred::runtime
