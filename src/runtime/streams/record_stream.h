#pragma once

#include "runtime/records/window_detector.h"
#include "runtime/streams/stream.h"

namespace mscred::runtime {

inline constexpr std::array kVerdicts{Verdict::pass, Verdict::suspect, Verdict::known,
                                      Verdict::block};

/// One classifier's feed. A batch, with the incidents and responses that it brings about, is one
/// transaction. The windows are kept in memory alone.
class RecordStream final : public Stream {
 public:
  RecordStream(std::string name, StreamTools tools) : Stream(std::move(name), std::move(tools)) {}

  bool takes_records() const override { return true; }
  /// Returns the receipt, once all is on the disk.
  Json add_records(const std::function<RecordBatch(const ClassifierModel&)>& read,
                   const BatchKey& key, StopRequest abandoned);
  /// Since the start.
  size_t count(Verdict verdict) const { return verdicts_.at(static_cast<size_t>(verdict)); }

 private:
  const RowSource& source() const override { return source_; }
  bool follow(const ModelFolder::Entry& entry) override;
  void tend(const Preferences& preferences) override;
  std::optional<std::int64_t> newest() override;

  const RowSource source_{.stream = id_, .kind = TimeKind::utc};
  std::shared_ptr<const ClassifierModel> classifier_;
  std::unique_ptr<ClassifierRunner> runner_;
  WindowDetector window_detector_;
  std::array<std::atomic<size_t>, kVerdictNames.size()> verdicts_{};
};

}  // namespace mscred::runtime
