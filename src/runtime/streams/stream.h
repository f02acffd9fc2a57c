#pragma once

#include <atomic>
#include <mutex>

#include "runtime/errors.h"
#include "runtime/incidents/incidents.h"
#include "runtime/storage/database.h"
#include "runtime/storage/preferences.h"
#include "runtime/storage/stream_store.h"
#include "runtime/streams/live_broadcaster.h"
#include "runtime/streams/model_folder.h"

namespace mscred::runtime {

/// A stream takes one batch at a time.
class StreamLock {
 public:
  using Held = std::unique_lock<std::timed_mutex>;

  /// Throws `Busy` rather than let one busy stream keep every thread waiting.
  Held wait() {
    constexpr int kMostLongWaiters = 2;
    Held held(mutex_, std::chrono::milliseconds(500));
    if (held) return held;
    if (++long_waiters_ <= kMostLongWaiters) held.lock();
    --long_waiters_;
    if (!held) throw Busy("the stream is busy with another batch. Send this one again.");
    return held;
  }

  Held if_free() { return {mutex_, std::try_to_lock}; }
  Held insist() { return Held(mutex_); }

 private:
  std::timed_mutex mutex_;
  std::atomic<int> long_waiters_ = 0;
};

struct StreamTools {
  Database& database;
  std::shared_ptr<const Backend> backend;
  const LiveBroadcaster& live;
};

/// What streams of sensor rows and of records share: one batch at a time, transactions, repeated
/// batches, silence, and models that come and go.
class Stream {
 public:
  virtual ~Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  const std::string& name() const { return name_; }
  virtual bool takes_records() const { return false; }

  /// What it holds in memory alone, before the server ends.
  virtual void save() = 0;
  /// Follows the entry, and looks for silence. A stream that is busy is left for the next call.
  void poll(const ModelFolder::Entry& entry, const Preferences& preferences);

 protected:
  Stream(std::string name, StreamTools tools);

  bool came_before(const BatchKey& key) const;
  /// Does the work and stores the key in one transaction, and then publishes the incidents that
  /// changed. Returns false, with nothing done, if the key came before. It needs no lock.
  bool transact(const std::function<void(Sql&, IncidentBook&)>& work, const BatchKey& key = {});
  void restart_silence_timer() { heard_ = std::chrono::steady_clock::now(); }
  double quiet_seconds() const;

  virtual const RowSource& source() const = 0;
  /// Every transaction goes through it.
  virtual void write(const std::function<void(Sql&)>& work) { tools_.database.write(work); }
  /// Takes up the entry's model, or lets go of one that is gone. Returns whether the stream is in
  /// use. If this throws, the next poll tries again.
  virtual bool follow(const ModelFolder::Entry& entry) = 0;
  /// Does what time alone brings about.
  virtual void tend(const Preferences& preferences) = 0;
  /// A gap up to this long is no silence, whatever the preferences say.
  virtual double longest_usual_gap_seconds() const { return 0; }
  /// The time of the newest reading or record, if there has been one.
  virtual std::optional<std::int64_t> newest() = 0;

  const std::string name_;
  const StreamTools tools_;
  const std::int64_t id_;
  StreamLock lock_;

 private:
  void check_silence(std::int64_t allowed_seconds);

  std::chrono::steady_clock::time_point heard_ = std::chrono::steady_clock::now();
};

/// Throws `Busy`.
[[noreturn]] void refuse_while_loading(const std::string& name);

}  // namespace mscred::runtime
