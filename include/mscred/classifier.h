#pragma once

#include <memory>

#include "mscred/data.h"
#include "mscred/kinds.h"

namespace mscred {

/// What a classifier makes of some records, in their order.
struct Predictions {
  std::vector<std::size_t> classes;  ///< indices into the classifier's
  std::vector<float> probabilities;  ///< [records, classes]
  std::vector<float> novelties;      ///< above 1 is high; NaN without a normal class
  std::vector<Verdict> verdicts;
  std::vector<std::vector<std::string>> causes;  ///< the features with most of the error
  std::vector<std::string> notes;                ///< what the user should know

  // With the option "label", which names the column of true classes.
  std::string evaluation;  ///< what `classify evaluate --json` prints
  std::string report;      ///< a page of HTML
};

/// A trained classifier of records. It is shared and fails as a `Detector` does.
class Classifier {
 public:
  /// `options` are the flags of `classify train`. Without a "label", all records are normal.
  static Classifier fit(const Data& records, const Options& options, StopFlag stop = nullptr);

  /// `options` are the flags of `classify predict`, and "label".
  Predictions predict(const Data& records, const Options& options = {},
                      StopFlag stop = nullptr) const;

  const std::vector<std::string>& classes() const;
  /// These four are as for a `Detector`.
  const std::vector<std::string>& notes() const;
  std::string info() const;
  const std::string& bytes() const;
  void save(const std::filesystem::path& path) const;

  struct Parts;
  explicit Classifier(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

 private:
  std::shared_ptr<const Parts> parts_;
};

}  // namespace mscred
