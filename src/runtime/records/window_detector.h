#pragma once

#include "records/window_hosts.h"
#include "records/window_mix.h"
#include "runtime/records/finding.h"
#include "runtime/records/judged_record.h"

namespace mscred::runtime {

/// Turns verdicts, and what the window detectors see, into findings.
class WindowDetector {
 public:
  /// The classifier must outlive its use. The hosts' baselines do not depend on it, and stay.
  void use(const ClassifierModel& classifier);
  std::vector<Finding> review(const RecordBatch& batch);

  std::string state();
  /// After `use`. The mixes go on only if the classifier is the same.
  void restore(const std::string& state);

 private:
  void review_connection(const JudgedRecord& record, const Contact& contact);
  ProbeWindow::Outcome review_probes(const JudgedRecord& record, const Contact& contact,
                                     ProbeWindow& probes);
  /// With `is_explained`, another finding covers it if it is suspect.
  void review_verdict(const JudgedRecord& record, HostBaselines::Host& host,
                      bool is_explained = false);
  void serialize(StateArchive& archive);
  void review_host(const JudgedRecord& record, const HostBaselines::Window& window);
  void review_mix(const RecordBatch& batch, size_t row);
  void add(Finding finding);

  const ClassifierModel* classifier_ = nullptr;
  HostBaselines hosts_;
  std::vector<CategoryMix> mixes_;  ///< by categorical feature
  std::int64_t mix_start_ = 0;
  size_t mixed_ = 0;
  std::vector<Finding> findings_;
  std::map<std::pair<std::string, std::string>, size_t> latest_;  ///< by kind and source
};

}  // namespace mscred::runtime
