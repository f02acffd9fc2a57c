#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "data/records/record_table.h"
#include "nn/perceptron.h"

namespace mscred {

/// Enters as (x - offset) / scale, within `Features::kClip`, and as 0 if it is missing.
struct NumericFeature {
  std::string name;
  bool logarithmic = false;  ///< x is first replaced by sign(x) ln(1 + |x|).
  double offset = 0;
  double scale = 1;
  /// The classifier also sees how far that has come through each bin, from 0 to 1, less the mean.
  std::vector<float> bin_edges;
  std::vector<float> bin_means;
};

/// Enters as a 1 among 0s, with a last input for all other categories.
struct CategoricalFeature {
  std::string name;
  std::vector<std::string> categories;  ///< sorted
  std::vector<double> usual_shares;     ///< of each input, among the normal training records

  std::size_t inputs() const { return categories.size() + 1; }
  std::size_t input_of(const std::string& word) const;
};

/// How a record becomes the networks' inputs: the numbers, and then the categories.
struct Features {
  static constexpr double kClip = 10;
  static constexpr std::size_t kMostCategories = 100;

  std::vector<NumericFeature> numeric;
  std::vector<CategoricalFeature> categorical;

  /// Takes all columns of `records`, and leaves only those that it uses. `is_normal` is by row.
  static Features fit(RecordTable& records, const std::vector<bool>& is_normal);

  /// Cuts each number at up to `bins` quantiles of the encoded `rows`, which have these weights.
  void fit_bins(std::span<const float> rows, std::span<const float> weights, std::size_t bins);
  /// For each input, itself and then its bins. None if there are no bins.
  std::vector<Ramp> ramps() const;

  std::size_t count() const { return numeric.size() + categorical.size(); }
  std::size_t inputs() const;
  const std::string& name(std::size_t feature) const;
  std::vector<std::string> names() const;
  /// In any letter case.
  bool has(const std::string& column) const;
  RecordColumns columns() const;
  /// The file, or a log of connections with the columns that these are.
  Document readable(Document file) const;
  /// With a `label`, that column is the one extra.
  RecordTable read(std::span<const Document> files, const std::string& label) const;

  /// [count, inputs], of records that were read with `columns`.
  std::vector<float> encode(const RecordTable& records, std::size_t first, std::size_t count) const;
  /// About categories that training did not have.
  std::vector<std::string> notes_on(const RecordTable& records) const;
  /// `epsilon` for each input that is a number, and else 0.
  std::vector<float> reach(double epsilon) const;
};

}  // namespace mscred
