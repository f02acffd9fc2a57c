#pragma once

#include "runtime/records/minute_totals.h"
#include "runtime/records/window_detector.h"
#include "runtime/streams/stream.h"

namespace mscred::runtime {

inline constexpr std::array kVerdicts{Verdict::pass, Verdict::suspect, Verdict::known,
                                      Verdict::block};

/// A classifier in use.
struct ClassifierInUse {
  std::shared_ptr<const ClassifierModel> model;  ///< null if the stream is not in use
  std::optional<std::int64_t> version;           ///< of one that the stream has learnt
  bool is_learning = false;  ///< The model is then a stub that passes everything.
};

/// One classifier's feed. A batch, with the incidents and responses that it brings about, is one
/// transaction. A stream that has had captured traffic is a network, and learns a classifier of its
/// own unless the folder has one.
class RecordStream final : public Stream {
 public:
  RecordStream(std::string name, StreamTools tools);

  bool takes_records() const override { return true; }
  /// Returns the receipt, once all is on the disk.
  Json add_records(const std::function<RecordBatch(const ClassifierModel&)>& read,
                   const BatchKey& key, StopRequest abandoned);
  /// Since the start.
  size_t count(Verdict verdict) const { return verdicts_.at(static_cast<size_t>(verdict)); }
  ClassifierInUse in_use() const { return *in_use_.load(); }
  /// Waits for a change that is under way.
  std::optional<std::int64_t> settled_version() {
    const auto held = lock_.insist();
    return in_use().version;
  }
  std::int64_t id() const { return id_; }
  void save() override;

  // In record_stream_network.cpp:

  bool is_network() const { return is_network_; }
  /// `entry` is the folder's for its name. Returns the readings of the minutes that this ends, or
  /// none if the key came before.
  std::optional<sources::Signals> add_traffic(const capture::Traffic& traffic,
                                              const ModelFolder::Entry& entry, const BatchKey& key);
  /// Stores a version that a job has trained, and puts it in use.
  void finish_training(std::int64_t job, const std::string& bytes);
  /// Throws `NotFound`.
  void promote(std::int64_t version);
  void remove();

 private:
  using Clock = std::chrono::steady_clock;

  const RowSource& source() const override { return source_; }
  bool follow(const ModelFolder::Entry& entry) override;
  void tend(const Preferences& preferences) override;
  std::optional<std::int64_t> newest() override;

  void use(ClassifierInUse next);
  ClassifierInUse own_classifier() const;
  void schedule_training();
  void judge(RecordBatch& batch, StopRequest abandoned);
  /// Gives up the lock. `also` joins the transaction. Returns false if the key came before.
  bool store(const RecordBatch& batch, StreamLock::Held held, const BatchKey& key,
             const std::function<void(Sql&)>& also = {});
  void save_windows();

  const RowSource source_{.stream = id_, .kind = TimeKind::utc};
  std::atomic<bool> is_network_;
  std::atomic<std::shared_ptr<const ClassifierInUse>> in_use_{std::make_shared<ClassifierInUse>()};
  std::unique_ptr<ClassifierRunner> runner_;
  WindowDetector window_detector_;
  bool has_restored_windows_ = false;
  bool has_unsaved_windows_ = false;
  Clock::time_point next_save_;
  MinuteTotals totals_;
  std::array<std::atomic<size_t>, kVerdictNames.size()> verdicts_{};
};

}  // namespace mscred::runtime
