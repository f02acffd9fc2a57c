#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "detect/window_scorer.h"

namespace mscred {

enum class Status : std::uint8_t { ok, warming_up, no_data };

std::string_view name_of(Status status);

/// What is known about one row. All but `row` and `status` are set only when the status is ok.
struct RowScore {
  size_t row = 0;
  Status status = Status::warming_up;
  bool alarm = false;
  std::array<float, kScales> scales{};  ///< each scale's score
  std::array<bool, kScales> fired{};
  std::span<const float> contributions;  ///< each signal's part of the score

  float score() const { return scales.front(); }
};

/// The one scoring path. A row's result depends only on the model and the rows up to it, however
/// they are divided among calls.
class Scorer {
 public:
  using Sink = std::function<void(const RowScore&)>;

  /// The model must outlive the scorer. A `stride` of 0 takes the model's.
  Scorer(const Model& model, std::shared_ptr<const Backend> backend, size_t stride = 0);

  /// `rows` is [count, signals] in the signals' own units, with NaN for missing values. `sink` is
  /// called once for each of them, in order. A row with no value at all is `no_data`, as are the
  /// rows before every signal has had one. After an outage the scorer warms up again.
  void push(std::span<const double> rows, const Sink& sink);

 private:
  RowScore result_for(std::span<const double> values);
  void adopt(const WindowScore& window);

  const Model& model_;
  WindowScorer windows_;
  RowFiller filler_;
  std::vector<float> scaled_;
  std::vector<float> contributions_;
  RowScore standing_;   ///< the latest window's result, and the next row to report
  size_t dropped_ = 0;  ///< rows that never reached the network
  size_t blank_rows_ = 0;
  size_t warm_from_ = 0;  ///< the first row whose window is clear of the last outage
};

}  // namespace mscred
