#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "detect/fusion.h"
#include "detect/window_scorer.h"

namespace mscred {

enum class Status : std::uint8_t { ok, warming_up, no_data };

std::string_view name_of(Status status);

/// What is known about one row. All but `row` and `status` are set only when the status is ok;
/// `Verdict` explains them.
struct RowScore {
  size_t row = 0;
  Status status = Status::warming_up;
  bool alarm = false;
  float score = 0;
  float fresh_score = 0;
  std::array<bool, kScales> fired{};  ///< MSCRED's scales
  std::span<const float> members;
  std::span<const float> contributions;
  std::span<const float> fresh_contributions;
  std::span<const double> observed;  ///< NaN where a value is missing
  std::span<const double> expected;
};

/// The one scoring path. A row's result depends only on the model and the rows up to it, however
/// they are divided among calls.
class Scorer {
 public:
  using Sink = std::function<void(const RowScore&)>;

  /// The model must outlive the scorer. A `stride` of 0 takes the model's.
  Scorer(const Model& model, const std::shared_ptr<const Backend>& backend, size_t stride = 0);

  /// `rows` is [count, signals] in the signals' own units, with NaN for missing values. `sink` is
  /// called once for each of them, in order. A row with no value at all is `no_data`, as are the
  /// rows before every signal has had one. After an outage the scorer warms up again.
  void push(std::span<const double> rows, const Sink& sink);

 private:
  /// `rows` hold no outage, and `scaled_` has the same rows.
  void score_stretch(std::span<const double> rows, const Sink& sink);
  RowScore score_row(std::span<const double> values);
  void adopt(const WindowScore& window);
  void restart();

  const Model& model_;
  size_t stride_;
  size_t warm_up_rows_;
  RowFiller filler_;
  std::optional<WindowScorer> windows_;
  Evidence evidence_;
  Fusion fusion_;
  AlarmGate gate_;
  std::vector<float> scaled_;
  Verdict verdict_;  ///< stands until the next, like the two below
  std::vector<double> observed_;
  std::array<bool, kScales> fired_{};
  std::vector<float> counts_;  ///< the paper's contributions
  size_t next_row_ = 0;
  size_t rows_since_restart_ = 0;
  size_t blank_rows_ = 0;
};

}  // namespace mscred
