#pragma once

#include <map>
#include <set>

#include "core/state_archive.h"
#include "data/time/timeline.h"

namespace mscred {

/// Counts the targets, each a port of a host, that one source tries in vain. Ordinary programs
/// mostly get answers, so this shows a scan however ordinary its pace.
class ProbeWindow {
 public:
  static constexpr std::int64_t kHours = 4;

  struct Outcome {
    bool is_probe = false;  ///< one of the first tries of a target that has not answered
    double excess = 0;      ///< above 1 during a scan
  };

  Outcome add(std::int64_t time, std::uint32_t target, bool is_unanswered);

  std::int64_t first_probe() const { return first_probe_; }
  std::size_t unanswered() const { return tries_.size(); }
  std::size_t answered() const { return answered_.size(); }
  double usual() const { return usual_; }
  void serialize(StateArchive& archive);

 private:
  double limit() const;
  void begin_window(std::int64_t time);

  std::optional<std::int64_t> start_;
  std::int64_t first_probe_ = 0;
  std::map<std::uint32_t, std::uint32_t> tries_;
  std::set<std::uint32_t> answered_;
  double usual_ = 0;
  /// Of a scan that goes on from the window before.
  std::optional<std::int64_t> last_probe_;
};

/// The same in every build, as it is stored.
std::uint32_t stable_hash(std::string_view text);

template <class Set>
void keep_set(StateArchive& archive, std::string_view name, Set& set) {
  std::vector<typename Set::value_type> items(set.begin(), set.end());
  archive.keep_list(name, items);
  if (archive.restoring()) set = Set(items.begin(), items.end());
}

}  // namespace mscred
