#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/feed/sample_batch.h"

namespace mscred {

// A lost row or two are common, and cost no wait. Nor does a feed that is slower than the model.
inline constexpr double kStepsThatAreNoLeap = 3;
// Where the model has no step, the feed's last gap is all that tells its pace.
inline constexpr double kGapsThatAreNoLeap = 10;
// Times that are all far apart are a slow feed once there are this many.
inline constexpr std::size_t kSamplesThatConfirm = 3;
// A few rows after a long leap may all be wrong, as a batch's stray times are once it is sorted.
inline constexpr std::ptrdiff_t kDoubtedTimes = 10;
inline constexpr double kReachesOfALongLeap = 10;
// Local clocks are up to 14 hours ahead of UTC, and senders often call theirs UTC.
inline constexpr std::int64_t kMostAheadOfUtc = 15 * kTicksPerHour;

/// For a message: "the row of 10:00 (and 3 more)".
std::string rows_from(std::size_t count, std::int64_t time, TimeKind kind);

/// What became of a batch's samples.
struct Delivery {
  std::vector<Sample> taken;  ///< in order, with those of earlier batches whose time has come
  std::vector<Sample> late;
  std::vector<std::int64_t> waiting;  ///< the times of those that are kept back
  std::size_t repeated = 0;           ///< They were kept back already.
  std::size_t future = 0;             ///< These are dropped.
  /// The feed's last rows were wrongly dated. All results from this time on are void.
  std::optional<std::int64_t> went_back_to;
  std::vector<std::string> notes;

  /// Only if any are waiting.
  std::string waiting_note(TimeKind kind) const;
};

/// Keeps a wrong time from making the rows after it late. A sample that leaps ahead of the feed
/// waits until the next shows whether the feed has moved on. If it has not, the sample is set
/// aside, and used only if its step stays empty. While the times since a leap, or the first,
/// are few or lie in the future, samples may also leap back.
class LeapFilter {
 public:
  /// `learnt` is the model's, and must outlive it.
  explicit LeapFilter(const Alignment& learnt);

  /// No clock on earth shows a later time now.
  static std::int64_t latest_possible(TimeKind kind);

  /// Throws `InputError` for a batch that leaps into the future as a whole.
  void require_possible(const SampleBatch& batch) const;
  /// Those that it takes may yet be late.
  Delivery filter(TimeKind kind, std::vector<Sample> samples);
  /// At the end of the feed: takes the samples that wait to be confirmed.
  Delivery release();

  void reset();
  /// Goes on after a time that another filter passed, and whether that may be a wrong one.
  void resume(TimeKind kind, std::int64_t newest, bool alone);

  /// Whether it has kept back or let go of any since the last `serialize`.
  bool changed() const { return changed_; }
  void serialize(StateArchive& archive);

 private:
  enum class Leap : std::uint8_t { none, ahead, back };

  double half_step() const;
  /// The longest time between two samples that is no leap.
  double usual_reach() const;
  bool stands_alone() const;
  Leap leap_to(std::int64_t time, std::int64_t latest) const;
  bool is_impossible(std::int64_t time, std::int64_t latest) const;
  bool is_confirmed() const;

  void follow(TimeKind kind, const Sample& sample);
  void keep_back(Sample sample, std::int64_t latest, Delivery& delivery);
  /// Drops the kept samples that this one replaces, and returns whether one was the same.
  bool replace_kept(const Sample& sample);
  void set_aside(std::vector<Sample> samples, Delivery& delivery);
  void go_back(Delivery& delivery);
  void pass(Sample sample, Delivery& delivery);
  void pass_unconfirmed(Delivery& delivery);

  const Alignment& learnt_;
  double usually_empty_steps_;
  TimeKind kind_ = TimeKind::row_number;
  std::optional<std::int64_t> newest_;
  double last_gap_ = 0;
  std::optional<std::int64_t> before_leap_;
  std::optional<std::int64_t> after_leap_;  ///< or the feed's first time; none if that is not known
  std::vector<Sample> alone_;               ///< those passed since then, while they stand alone
  std::vector<Sample> unconfirmed_;         ///< They came one after another.
  std::vector<Sample> aside_;               ///< oldest first
  bool changed_ = false;
};

}  // namespace mscred
