#include "records/features.h"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "capture/logged_connections.h"
#include "core/moments.h"
#include "core/text.h"
#include "data/refuse.h"
#include "data/table/cell.h"

namespace mscred {
namespace {

double signed_log(double value) {
  return std::copysign(std::log1p(std::abs(value)), value);
}

struct Spread {
  double mean = 0;
  double deviation = 0;
  double range = 0;
};

Spread spread_of(std::span<const double> values) {
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const auto [least, most] = std::ranges::minmax(values);
  return {mean, most > least ? std::sqrt(squares / count) : 0, most - least};
}

/// Sizes that span orders of magnitude, as those of bytes, counts and durations do.
bool has_heavy_tail(std::vector<double> values) {
  std::erase(values, 0);
  if (values.empty()) return false;
  for (double& value : values) value = std::abs(value);

  constexpr double kTooLargeToSquare = 1e100;
  return std::ranges::max(values) > std::clamp(10 * quantile(values, 0.5), 10.0, kTooLargeToSquare);
}

NumericFeature fit_numbers(const std::string& name, std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  NumericFeature feature{name, has_heavy_tail(values)};
  if (feature.logarithmic) std::ranges::transform(values, values.begin(), signed_log);
  const Spread spread = spread_of(values);
  feature.offset = spread.mean;
  // A column that is nearly always the same must not dwarf the others when it is not.
  if (spread.range > 0) feature.scale = std::max(spread.deviation, spread.range / Features::kClip);
  return feature;
}

/// In a table that is sorted by class, it would give the class away.
bool numbers_the_records(const NumberColumn& column) {
  if (!is_one_of(column.name, "|id|index|row|") && !lower_case(column.name).ends_with("_id"))
    return false;
  std::set<double> distinct;
  return std::ranges::all_of(column.values, [&](double value) {
    return !std::isnan(value) && distinct.insert(value).second;
  });
}

/// CSV, JSON and pandas each have their way to write the same category.
std::string plain_spelling(const std::string& word) {
  if (is_one_of(word, "|null|nan|")) return "";
  if (is_one_of(word, "|true|false|")) return lower_case(word);
  return word.ends_with(".0") && word.find_first_not_of("-0123456789") == word.size() - 2
             ? word.substr(0, word.size() - 2)
             : word;
}

CategoricalFeature fit_categories(const TextColumn& column, const std::vector<bool>& is_normal) {
  std::vector<size_t> counts(column.words.size());
  for (const std::uint32_t code : column.codes) ++counts[code];
  std::vector<size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t code) {
    return std::pair(~counts[code], std::string_view(column.words[code]));
  });
  order.resize(std::min(order.size(), Features::kMostCategories));
  CategoricalFeature feature{column.name};
  for (const size_t code : order) feature.categories.push_back(column.words[code]);
  std::ranges::sort(feature.categories);
  feature.usual_shares.resize(feature.inputs());
  const auto normal = static_cast<double>(std::count(is_normal.begin(), is_normal.end(), true));
  const auto inputs =
      mapped(column.words, [&](const std::string& word) { return feature.input_of(word); });
  for (size_t row = 0; row < is_normal.size(); ++row) {
    if (is_normal[row]) feature.usual_shares[inputs[column.codes[row]]] += 1 / normal;
  }
  return feature;
}

}  // namespace

size_t CategoricalFeature::input_of(const std::string& word) const {
  auto found = std::ranges::lower_bound(categories, word);
  if (found == categories.end() || *found != word)
    found = std::ranges::find(categories, plain_spelling(word), plain_spelling);
  return static_cast<size_t>(found - categories.begin());
}

Features Features::fit(RecordTable& records, const std::vector<bool>& is_normal) {
  Features features;
  const auto leave_out = [&](const std::string& name, bool is_unique) {
    if (is_unique) add_note(records.notes, "left out {}, as its values hardly recur.", quote(name));
    return is_unique;
  };
  std::erase_if(records.numbers, [&](const NumberColumn& column) {
    return leave_out(column.name, numbers_the_records(column));
  });
  std::erase_if(records.texts, [&](const TextColumn& column) {
    return leave_out(column.name, column.words.size() > std::max<size_t>(20, records.rows() / 2));
  });
  for (const NumberColumn& column : records.numbers)
    features.numeric.push_back(fit_numbers(column.name, column.values));
  for (const TextColumn& column : records.texts) {
    features.categorical.push_back(fit_categories(column, is_normal));
    if (column.words.size() <= kMostCategories) continue;
    add_note(records.notes, "{} has {} categories. All but the {} commonest count as one.",
             quote(column.name), fmt::group_digits(column.words.size()), kMostCategories);
  }
  if (features.count() == 0)
    refuse("{} has no column to learn from, beside the label.", records.source);
  return features;
}

size_t Features::inputs() const {
  size_t inputs = numeric.size();
  for (const CategoricalFeature& feature : categorical) inputs += feature.inputs();
  return inputs;
}

const std::string& Features::name(size_t feature) const {
  return feature < numeric.size() ? numeric[feature].name
                                  : categorical.at(feature - numeric.size()).name;
}

std::vector<std::string> Features::names() const {
  return mapped(std::views::iota(size_t{0}, count()),
                [&](size_t feature) { return name(feature); });
}

bool Features::has(const std::string& column) const {
  const std::string letters = lower_case(column);
  const auto is_it = [&](const auto& feature) { return lower_case(feature.name) == letters; };
  return std::ranges::any_of(numeric, is_it) || std::ranges::any_of(categorical, is_it);
}

RecordColumns Features::columns() const {
  RecordColumns columns;
  for (size_t feature = 0; feature < count(); ++feature)
    (feature < numeric.size() ? columns.numbers : columns.texts).push_back(name(feature));
  return columns;
}

Document Features::readable(Document file) const {
  return capture::with_columns_for(names(), std::move(file));
}

RecordTable Features::read(std::span<const Document> files, const std::string& label) const {
  RecordColumns wanted = columns();
  if (!label.empty()) wanted.extras.push_back({label});
  // Only a table with cells can be a log, and those are cheap to copy.
  const bool has_cells =
      std::ranges::all_of(files, [](const Document& file) { return file.cells != nullptr; });
  RecordTable records =
      has_cells ? read_records(mapped(files, [&](const Document& file) { return readable(file); }),
                               wanted)
                : read_records(files, wanted);
  if (!label.empty() && records.extras[0].name.empty())
    refuse("{} has no column {}. Name the one of classes with `label`.", records.source,
           quote(label));
  std::ranges::move(notes_on(records), std::back_inserter(records.notes));
  return records;
}

std::vector<float> Features::encode(const RecordTable& records, size_t first, size_t count) const {
  const size_t width = inputs();
  std::vector<float> rows(count * width);
  std::vector<std::map<std::uint32_t, size_t>> inputs_by_code(categorical.size());
  for (size_t row = 0; row < count; ++row) {
    float* input = rows.data() + row * width;
    for (size_t i = 0; i < numeric.size(); ++i) {
      const NumericFeature& feature = numeric[i];
      const double value = records.numbers[i].values[first + row];
      const double scaled =
          ((feature.logarithmic ? signed_log(value) : value) - feature.offset) / feature.scale;
      *input++ = std::isnan(scaled) ? 0 : static_cast<float>(std::clamp(scaled, -kClip, kClip));
    }
    for (size_t i = 0; i < categorical.size(); ++i) {
      const TextColumn& column = records.texts[i];
      const auto [known, is_new] = inputs_by_code[i].try_emplace(column.codes[first + row]);
      if (is_new) known->second = categorical[i].input_of(column.at(first + row));
      input[known->second] = 1;
      input += categorical[i].inputs();
    }
  }
  return rows;
}

std::vector<std::string> Features::notes_on(const RecordTable& records) const {
  std::vector<std::string> notes;
  for (size_t i = 0; i < categorical.size(); ++i) {
    const CategoricalFeature& feature = categorical[i];
    std::vector<std::string> unseen = records.texts[i].words;
    std::erase_if(unseen, [&](const std::string& word) {
      return feature.input_of(word) < feature.categories.size();
    });
    if (!unseen.empty())
      add_note(notes, "{} has categories that the model does not know: {}.", quote(feature.name),
               name_list(unseen));
  }
  return notes;
}

std::vector<float> Features::reach(double epsilon) const {
  std::vector<float> reach(numeric.size(), static_cast<float>(epsilon));
  reach.resize(inputs());
  return reach;
}

}  // namespace mscred
