#pragma once

#include <thread>

#include "runtime/sources/series_intake.h"
#include "sources/source.h"

namespace mscred::runtime {

/// Runs a source for as long as it lives, stores what that reads, and knows how it stands.
class RunningSource final : public sources::SourceHost {
 public:
  RunningSource(sources::SourceSettings settings, Streams& streams, Database& database);
  ~RunningSource() override { stop(); }
  RunningSource(const RunningSource&) = delete;
  RunningSource& operator=(const RunningSource&) = delete;

  const sources::SourceSettings& settings() const { return settings_; }
  void start();
  void request_stop() { stopping_ = true; }
  /// Returns once it has ended.
  void stop();
  /// For an admin. It lasts over a restart.
  void set_paused(bool is_paused, const std::string& who);
  bool is_paused() const { return is_paused_; }

  /// As `store`, with what has come of it.
  IntakeTally take(sources::SeriesBatch batch);
  /// For a request that could not be read at all.
  void note_refusal(const std::string& reason);

  /// Why some of its machines may not be watched.
  struct Outage {
    std::int64_t since = 0;  ///< in ticks, by the clock
    std::string reason;      ///< to follow its name
  };

  /// Being down lasts until it has been up for a moment, as one may connect and fail again and
  /// again.
  std::optional<Outage> outage();
  bool is_up() const;
  /// As the API shows it.
  Json status() const;

  void store(sources::SeriesBatch batch) override { take(std::move(batch)); }
  void store_traffic(const std::string& stream, capture::Traffic traffic,
                     const capture::CaptureCounts& counts) override;
  Json cursor(const std::string& key) override;
  void save_cursor(const std::string& key, const Json& cursor) override;
  std::optional<sources::StreamPace> pace(const std::string& stream) override;
  void note_up() override;
  void note_down(const std::string& reason) override;

 private:
  void run();
  /// A limit has kept something from being watched.
  void note_loss(const std::string& reason);
  void note_readings(const IntakeTally& tally);
  void note_error(const std::string& reason);

  const sources::SourceSettings settings_;
  Streams& streams_;
  Database& database_;

  mutable std::mutex mutex_;
  std::optional<std::chrono::steady_clock::time_point> up_since_;
  std::optional<Outage> outage_;
  std::optional<Outage> refusal_;  ///< of a capture's connections, until some are stored again
  std::optional<Outage> fullness_;
  std::int64_t full_at_ = 0;
  std::optional<std::int64_t> empty_since_;  ///< until its first reading ever
  IntakeTally total_;                        ///< Its fault is the last error of any kind.
  std::int64_t failed_at_ = 0;
  std::int64_t skip_logged_at_ = 0;

  std::optional<capture::CaptureCounts> capture_;

  std::mutex control_;      ///< for these three, and the thread
  bool is_wanted_ = false;  ///< by the settings
  std::atomic<bool> is_paused_ = false;
  std::atomic<bool> stopping_ = false;
  std::jthread thread_;
};

}  // namespace mscred::runtime
