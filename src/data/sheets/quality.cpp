#include "data/sheets/quality.h"

#include <algorithm>

#include "core/refuse.h"
#include "core/text.h"
#include "data/align/condition.h"
#include "data/time/time_text.h"

namespace mscred {
namespace {

// In place of the good code of a column that has had no numbers.
constexpr std::int64_t kOnlyWords = -1;
// Fewer may well all be bad.
constexpr size_t kRowsThatShowGoodCode = 20;

/// A column that is named like one of quality codes.
struct QualityColumn {
  size_t place = 0;  ///< among the table's columns
  QualityName name;
  std::vector<size_t> judged;  ///< the places of the columns that it speaks of
  bool of_one_signal = false;  ///< Otherwise it speaks of the whole row.
  bool of_one_value = false;   ///< In each row, it speaks of a single reading.
};

bool has_given_job(const std::string& column, const ReadOptions& options) {
  const std::string name = lower_case(column);
  const auto is_it = [&](const std::string& given) {
    // A signal's name may have its component or its series in front.
    const std::string text = lower_case(given);
    return text == name || text.ends_with('\\' + name) || text.ends_with('/' + name);
  };
  const auto tests_it = [&](const std::string& text) { return is_it(Condition(text).column()); };
  const auto lists_it = [&](const std::vector<std::string>& names) {
    return is_listed(names, column);
  };
  return std::ranges::any_of(options.wanted, is_it) || std::ranges::any_of(options.only, is_it) ||
         std::ranges::any_of(options.conditions(), tests_it) || is_it(options.label_column) ||
         lists_it(options.ignore) || lists_it(options.long_columns) ||
         (options.learnt && lists_it(options.learnt->long_columns));
}

/// The columns that quality codes may speak of.
class JudgedColumns {
 public:
  JudgedColumns(const Batch& table, const ReadOptions& options) {
    for (size_t place = 0; place < table.columns.size(); ++place) {
      const Column& column = table.columns[place];
      const std::string& name = column.name();
      has_series_ = has_series_ || (names_series(name) && !column.holds_numbers());
      if (name.empty() || name == options.label_column || is_time_name(name)) continue;
      if (const auto own = quality_name(name); own && own->is_bare()) continue;
      for (const std::string& subject : subjects_of(name)) by_subject_.emplace(subject, place);
      if (names_value(name)) values_.push_back(place);
      if (!names_id(name) && (column.holds_numbers() || names_value(name))) all_.push_back(place);
    }
  }

  /// As "Flow Quality" speaks of "Flow".
  bool pair_by_name(QualityColumn& column) const {
    const auto found = by_subject_.find(column.name.subject);
    if (column.name.subject.empty() || found == by_subject_.end()) return false;
    column.judged = {found->second};
    return true;
  }

  /// For a name that is repeated beside each signal. `step` is -1 or 1.
  bool pair_by_place(QualityColumn& column, int step) const {
    const size_t neighbour = step < 0 ? column.place - 1 : column.place + 1;
    if (!std::ranges::binary_search(all_, neighbour)) return false;
    column.judged = {neighbour};
    return true;
  }

  void pair_with_row(QualityColumn& column) const {
    column.of_one_value = values_.size() == 1 || (has_series_ && all_.size() == 1);
    column.judged = has_series_ && values_.size() == 1 ? values_ : all_;
  }

  bool any_before(size_t place) const { return !all_.empty() && all_[0] < place; }

 private:
  std::map<std::string, size_t> by_subject_;
  std::vector<size_t> values_;  ///< named like "value"
  std::vector<size_t> all_;
  bool has_series_ = false;
};

std::vector<QualityColumn> named_like_quality(const Batch& table, const ReadOptions& options) {
  std::vector<QualityColumn> columns;
  std::map<std::string, std::vector<size_t>> bare_places;
  for (size_t place = 0; place < table.columns.size(); ++place) {
    const std::string& name = table.columns[place].name();
    const std::optional<QualityName> parts = quality_name(name);
    if (!parts) continue;
    if (parts->is_bare()) bare_places[parts->spelling].push_back(place);
    if (!has_given_job(name, options)) columns.push_back({place, *parts});
  }
  if (columns.empty()) return {};
  const JudgedColumns judged(table, options);
  for (QualityColumn& column : columns) {
    column.of_one_signal = judged.pair_by_name(column);
    if (!column.of_one_signal && column.name.is_bare()) {
      const std::vector<size_t>& alike = bare_places[column.name.spelling];
      if (alike.size() == 1) {
        judged.pair_with_row(column);
      } else {
        column.of_one_signal = judged.pair_by_place(column, judged.any_before(alike[0]) ? -1 : 1);
      }
    }
    column.of_one_value = column.of_one_value || column.of_one_signal;
  }
  std::erase_if(columns, [](const QualityColumn& column) { return column.judged.empty(); });
  return columns;
}

/// Finds which number marks a good reading. 0 does in some systems, and a bad one in others.
class GoodCodeFinder {
 public:
  GoodCodeFinder(std::span<const QualityColumn> columns, std::span<const QualityCodes> codes,
                 bool few_rows_of_feed)
      : few_rows_of_feed_(few_rows_of_feed) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!codes[i].could_be_quality()) continue;
      const std::optional<std::int64_t> evident = codes[i].evident_good_code();
      if (!columns[i].of_one_signal) {
        row_is_settled_ = row_is_settled_ || evident.has_value();
        continue;
      }
      Family& family = families_[columns[i].name.spelling];
      if (evident) family.evident = evident;
      for (const auto& [code, rows] : codes[i].numbers()) family.rows[code] += rows;
    }
  }

  /// For a column whose own cells do not show it.
  std::optional<std::int64_t> find(const QualityColumn& column, const QualityCodes& codes) const {
    const auto family =
        column.of_one_signal ? families_.find(column.name.spelling) : families_.end();
    const bool has_family = family != families_.end();
    std::optional<std::int64_t> good = has_family ? family->second.evident : std::nullopt;
    if (!good && column.name.word == QualityWord::quality) {
      good = likeliest(column, has_family ? family->second.rows : codes.numbers());
    }
    return good && codes.fits(*good) ? good : std::nullopt;
  }

 private:
  /// The columns beside each signal of a table come from one system.
  struct Family {
    std::optional<std::int64_t> evident;
    std::map<std::int64_t, size_t> rows;
  };

  std::optional<std::int64_t> likeliest(const QualityColumn& column,
                                        const std::map<std::int64_t, size_t>& rows) const {
    if (rows.empty()) return std::nullopt;
    if (few_rows_of_feed_) {
      const bool has_other_say = row_is_settled_ && !column.of_one_signal;
      if (rows.size() == 1 && rows.contains(0) && !has_other_say) return kOpcGood;
      return std::nullopt;
    }
    // Beside several signals, 0 and 1 may be the quality of a product.
    if (!column.of_one_value) return std::nullopt;
    if (rows.contains(100)) return 100;
    size_t all = 0;
    for (const auto& [code, count] : rows) all += count;
    for (const std::int64_t code : {0, 1}) {
      if (rows.contains(code) && 4 * rows.at(code) >= 3 * all) return code;
    }
    return std::nullopt;
  }

  std::map<std::string, Family> families_;
  bool row_is_settled_ = false;
  bool few_rows_of_feed_;
};

std::optional<std::int64_t> learnt_good_code(const std::string& name, const ReadOptions& options) {
  if (!options.learnt) return std::nullopt;
  for (const auto& [column, code] : options.learnt->good_codes) {
    if (lower_case(column) == lower_case(name)) return code;
  }
  return std::nullopt;
}

void mark_bad_rows(const Batch& table, const QualityColumn& column, const Keys& keys,
                   const std::vector<bool>& is_bad_key, Quality& quality, Tally& bad) {
  if (std::ranges::find(is_bad_key, true) == is_bad_key.end()) return;
  for (const size_t place : column.judged) {
    std::vector<bool>& rows = quality.bad_rows[table.columns[place].name()];
    rows.resize(table.lines.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      if (!is_bad_key[keys.of_row[row]] || rows[row]) continue;
      rows[row] = true;
      bad.add(keys.names[keys.of_row[row]], table.lines[row]);
    }
  }
}

void note_quality(Batch& table, const Quality& quality, std::span<const std::string> marking,
                  const Tally& bad) {
  if (bad.count > 0) {
    add_note(table.notes, "took {} as missing for the quality in {}, such as {}.",
             counted(bad.count, "reading"), name_list(marking), bad.first());
  } else if (!quality.columns.empty() && !table.from_feed) {
    add_note(table.notes, "read quality codes from {}, and none is bad.",
             name_list(quality.columns));
  }
}

}  // namespace

Quality take_quality(Batch& table, const ReadOptions& options) {
  const std::vector<QualityColumn> columns = named_like_quality(table, options);
  const auto names =
      mapped(columns, [&](const auto& one) { return table.columns[one.place].name(); });
  const std::vector<Keys> keys = read_keys(table, names);
  std::vector<QualityCodes> codes;
  codes.reserve(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) codes.emplace_back(keys[i], columns[i].name.word);
  const GoodCodeFinder finder(columns, codes,
                              table.from_feed && table.lines.size() < kRowsThatShowGoodCode);
  Quality quality;
  std::vector<std::string> marking;
  Tally bad;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::optional<std::int64_t> learnt = learnt_good_code(names[i], options);
    if (!learnt && !codes[i].could_be_quality()) continue;
    std::optional<std::int64_t> good = codes[i].evident_good_code();
    if (!good && learnt != kOnlyWords) good = learnt;
    if (!good) good = finder.find(columns[i], codes[i]);
    if (!good && !learnt && !codes[i].numbers().empty()) continue;
    quality.columns.push_back(names[i]);
    quality.good_codes[names[i]] = good.value_or(kOnlyWords);
    std::vector<bool> is_bad_key(keys[i].names.size());
    for (size_t key = 0; key < is_bad_key.size(); ++key)
      is_bad_key[key] = codes[i].is_bad(keys[i].names[key], good);
    const size_t before = bad.count;
    mark_bad_rows(table, columns[i], keys[i], is_bad_key, quality, bad);
    if (bad.count > before) marking.push_back(names[i]);
  }
  std::erase_if(table.columns,
                [&](const Column& column) { return is_listed(quality.columns, column.name()); });
  note_quality(table, quality, marking, bad);
  return quality;
}

void drop_bad_readings(Batch& table, const Quality& quality) {
  std::vector<std::string> names;
  std::vector<std::pair<Column*, const std::vector<bool>*>> columns;
  for (Column& column : table.columns) {
    const auto bad = quality.bad_rows.find(column.name());
    if (bad == quality.bad_rows.end()) continue;
    names.push_back(column.name());
    columns.emplace_back(&column, &bad->second);
    // It is read again, since what stands for a bad reading need not be a number.
    column = Column(names.back(), table.lines.size());
  }
  if (names.empty()) return;
  for_each_row(table, names, [&](size_t row, std::span<const Field> fields) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto [column, bad] = columns[i];
      (*bad)[row] ? column->add_gap() : column->add(fields[i], table.lines[row]);
    }
  });
}

}  // namespace mscred
