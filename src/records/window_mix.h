#pragma once

#include <optional>

#include "core/state_archive.h"
#include "records/features.h"

namespace mscred {

/// A chi-squared test of each window's categories against their usual shares. Those start as
/// training's, and follow the traffic slowly.
class CategoryMix {
 public:
  static constexpr std::size_t kWindow = 500;

  struct Shift {
    double statistic = 0;
    std::size_t degrees = 0;
    double excess = 0;               ///< the statistic as a multiple of its limit
    std::vector<std::size_t> risen;  ///< the inputs that came too often, the worst first
    std::size_t seen = 0;            ///< records with those
    double expected = 0;
  };

  explicit CategoryMix(std::vector<double> usual_shares);

  /// Returns a shift at the end of a window that has one.
  std::optional<Shift> add(std::size_t input);

  void serialize(StateArchive& archive) {
    archive.keep("mix.shares", shares_);
    archive.keep("mix.counts", counts_);
    archive.keep("mix.records", records_);
    archive.keep("mix.dispersion", dispersion_);
  }

 private:
  Shift test() const;
  void find_risen(Shift& shift) const;

  std::vector<double> shares_;
  std::vector<std::size_t> counts_;
  std::size_t records_ = 0;
  double dispersion_ = 1;  ///< Records come in bursts, so windows differ more than by chance.
};

}  // namespace mscred
