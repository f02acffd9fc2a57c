#pragma once

#include <span>
#include <vector>

#include "core/moments.h"
#include "data/series.h"

namespace mscred {

using RowList = std::vector<std::size_t>;

RowList rows_with_values(const Series& series, std::size_t signal,
                         std::span<const std::size_t> rows);
/// Of those rows that have a value.
Moments moments_of(const Series& series, std::size_t signal, std::span<const std::size_t> rows);

/// One signal from those that go most closely with it, as a check that owes nothing to any model.
/// An explainer without a value stands at its mean.
class Regression {
 public:
  enum class Form : std::uint8_t {
    linear,  ///< It holds beyond the values that it has seen.
    curved,  ///< It bends with the closest explainer, and passes over outliers.
  };

  /// The signal has a value on each of the rows, and there is one. Those `left_out` explain
  /// nothing.
  Regression(const Series& series, std::size_t signal, const RowList& rows, Form form,
             std::span<const std::size_t> left_out = {});

  double expected(std::size_t row) const;
  double error(std::size_t row) const { return series_.at(row, signal_) - expected(row); }
  Moments errors(std::span<const std::size_t> rows) const;
  /// Whether it explains most of the signal on these rows.
  bool explains(std::span<const std::size_t> rows) const;

 private:
  double standard(std::size_t row, std::size_t signal) const;
  void append_features(std::size_t row, std::vector<double>& features) const;
  void fit(const RowList& rows);

  const Series& series_;
  std::size_t signal_;
  std::vector<Moments> moments_;
  std::vector<std::size_t> explainers_;
  std::vector<double> knots_;
  std::vector<double> weights_;
};

}  // namespace mscred
