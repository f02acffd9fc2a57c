#include "runtime/sources/series_intake.h"

#include <thread>

#include "core/option_names.h"

namespace mscred::runtime {
namespace {

// Streams that are stored at the same time share a sync of the disk.
constexpr size_t kMostIntakeThreads = 16;

class SeriesIntake {
 public:
  SeriesIntake(Streams& streams, Database& database, const sources::SeriesBatch& batch)
      : streams_(streams),
        database_(database),
        batch_(batch),
        next_(batch.streams.begin()),
        tally_{.skipped = static_cast<std::int64_t>(batch.skipped), .fault = batch.fault} {}

  /// Many threads call it, and each takes the next stream until there is none.
  void work() {
    for (std::unique_lock lock(mutex_); next_ != batch_.streams.end(); lock.lock()) {
      const auto& [name, signals] = *next_++;
      lock.unlock();
      try {
        add(name, signals);
      } catch (const Busy&) {
        note_failure();
      } catch (const TooManyStreams& error) {
        skip(name, signals.size(), error.what());
        is_full_ = true;
      } catch (const InputError& error) {
        skip(name, signals.size(), with_flags(error.what()));
      } catch (const std::exception&) {
        note_failure();
      }
    }
  }

  IntakeTally finish() const {
    if (failure_) std::rethrow_exception(failure_);
    IntakeTally tally = tally_;
    tally.is_full = tally.is_full || is_full_;
    return tally;
  }

 private:
  void add(const std::string& name, const sources::Signals& signals) {
    // A flood of new names must be quick, and leave no empty streams behind.
    if (streams_.find<SensorStream>(name) == nullptr && (is_full_ || room() <= 0)) {
      is_full_ = true;
      return skip(name, signals.size(), "it is new, and max_series is reached.");
    }
    const Receipt receipt = streams_.add_rows(name, {.progress = limit_rows,
                                                     .series = &signals,
                                                     .may_add_series = [&] { return room()-- > 0; },
                                                     .present = batch_.present,
                                                     .more_follows = batch_.more_follows});
    const auto& [arrival, admission, results] = receipt;
    if (arrival.left_out > 0) skip(name, arrival.left_out, arrival.batch.notes.front());
    if (admission.future > 0) skip(name, admission.future, admission.notes.front());
    if (admission.conflicts > 0)
      skip(name, admission.conflicts, "some times came before with other values, which stand.");
    const std::scoped_lock lock(mutex_);
    tally_.is_full = tally_.is_full || arrival.left_out > 0;
    for (const Sample& sample : arrival.batch.samples) {
      tally_.readings += std::ssize(sample.readings);
      tally_.newest = std::max(tally_.newest, std::optional(sample.time));
    }
  }

  /// For new series. Most batches have none, and counting takes a while.
  std::atomic<std::int64_t>& room() {
    const std::scoped_lock lock(counting_);
    if (room_) return *room_;
    std::int64_t free = database_.read(Preferences::load).max_series;
    for (const auto& snapshot : streams_.snapshots()) free -= std::ssize(snapshot->waits);
    return room_.emplace(free);
  }

  void skip(const std::string& name, size_t count, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    tally_.skipped += static_cast<std::int64_t>(count);
    if (tally_.fault.empty()) tally_.fault = fmt::format("the stream {}: {}", quote(name), reason);
  }

  void note_failure() {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
  }

  Streams& streams_;
  Database& database_;
  const sources::SeriesBatch& batch_;
  std::atomic<bool> is_full_ = false;
  std::mutex counting_;
  std::optional<std::atomic<std::int64_t>> room_;
  std::mutex mutex_;
  decltype(batch_.streams)::const_iterator next_;
  IntakeTally tally_;
  std::exception_ptr failure_;
};

}  // namespace

IntakeTally store_series(Streams& streams, Database& database, const sources::SeriesBatch& batch) {
  SeriesIntake intake(streams, database, batch);
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min(batch.streams.size(), kMostIntakeThreads))
      helpers.emplace_back([&] { intake.work(); });
    intake.work();
  }
  return intake.finish();
}

}  // namespace mscred::runtime
