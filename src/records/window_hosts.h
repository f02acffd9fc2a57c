#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "records/window_probes.h"

namespace mscred {

/// Which of a source's last records were flagged. Some normal ones always are, so a flag among many
/// passes says little.
class Streak {
 public:
  /// Returns how many flagged records call for an incident now, and have not before. A source that
  /// has sent few needs most of them flagged, and at least `fewest`.
  std::size_t add(bool flagged, std::size_t fewest) {
    constexpr std::size_t kMany = 12;
    flags_ <<= 1;
    flags_[0] = flagged;
    records_ = std::min(records_ + 1, flags_.size());
    const std::size_t count = flags_.count();
    unreported_ = std::min(unreported_ + (flagged ? 1 : 0), count);
    const bool telling = count >= kMany || (count >= fewest && 2 * count > records_);
    return flagged && telling ? std::exchange(unreported_, 0) : 0;
  }

  void serialize(StateArchive& archive) {
    auto bits = flags_.to_ulong();
    archive.keep("streak", bits);
    flags_ = bits;
    archive.keep("streak", records_);
    archive.keep("streak", unreported_);
  }

 private:
  std::bitset<32> flags_;
  std::size_t records_ = 0;
  std::size_t unreported_ = 0;
};

/// Counts what each source does in ten minutes, and compares that with what it usually does. A new
/// source is compared with the others.
class HostBaselines {
 public:
  static constexpr std::int64_t kWindowTicks = 600 * kTicksPerUnit;
  static constexpr std::size_t kMostHosts = 100'000;

  struct Measure {
    std::size_t count = 0;
    std::optional<double> usual;  ///< none until some source has had a whole window
    double limit = 0;

    /// The count as a multiple of its limit.
    double excess() const { return usual ? static_cast<double>(count) / limit : 0; }
  };

  /// A source's window so far.
  struct Window {
    std::int64_t start = 0;
    Measure records;
    Measure destinations;
  };

  struct Host {
    std::string address;
    Window window;
    std::unordered_set<std::uint32_t> destinations;  ///< hashes
    std::size_t late_in_a_row = 0;
    bool is_new = true;  ///< The last record was its first.
    Streak attacks;      ///< These three are for the caller to fill.
    Streak suspects;
    ProbeWindow probes;
  };

  /// Either address may be empty. The result lasts until the next call. A record that does not
  /// count only moves the window on.
  Host& add(std::int64_t time, const std::string& source, const std::string& destination,
            bool counts = true);
  void serialize(StateArchive& archive);

 private:
  Host& host_at(const std::string& source, std::int64_t time);
  void next_window(Host& host, std::int64_t time);

  std::list<Host> hosts_;  ///< the last heard first
  std::unordered_map<std::string, std::list<Host>::iterator> places_;
  std::optional<double> typical_records_;
  std::optional<double> typical_destinations_;
};

}  // namespace mscred
