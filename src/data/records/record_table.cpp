#include "data/records/record_table.h"

#include <arpa/inet.h>

#include <map>
#include <optional>

#include "core/needs_option.h"
#include "core/text.h"
#include "data/records/record_layout.h"
#include "data/refuse.h"
#include "data/table/batch.h"
#include "data/table/column_names.h"
#include "data/table/data_rows.h"

namespace mscred {
namespace {

std::string in_own_terms(const Document& file, const std::string& message) {
  return file.counts_rows ? with_rows(message, {&file.name, 1}) : message;
}

class WordCoder {
 public:
  void add(std::string_view word, TextColumn& column) {
    auto found = codes_.find(word);
    if (found == codes_.end()) {
      found = codes_.emplace(word, static_cast<std::uint32_t>(column.words.size())).first;
      column.words.emplace_back(word);
    }
    column.codes.push_back(found->second);
  }

 private:
  std::map<std::string, std::uint32_t, std::less<>> codes_;
};

std::optional<size_t> place_of_extra(const Layout& layout, std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (const auto same = std::ranges::find(layout.names, name); same != layout.names.end())
      return same - layout.names.begin();
    const auto found = std::ranges::find(layout.names, lower_case(name), lower_case);
    if (found != layout.names.end()) return found - layout.names.begin();
  }
  return std::nullopt;
}

class RecordGatherer {
 public:
  RecordGatherer(const RecordColumns& columns, bool from_feed)
      : columns_(columns),
        from_feed_(from_feed),
        coders_(columns.texts.size() + columns.extras.size()),
        needed_(columns.numbers) {
    needed_.insert(needed_.end(), columns.texts.begin(), columns.texts.end());
    for (const std::string& name : columns.numbers) records.numbers.push_back({name});
    records.extras.resize(columns.extras.size());
    for (const std::string& name : columns.texts) records.texts.push_back({name});
  }

  void add(const Document& file) {
    const Layout layout = find_record_layout(file, needed_);
    if (records.header.empty()) records.header = layout.names;
    Batch table{.file = file.name,
                .delimiter = layout.delimiter,
                .from_feed = from_feed_,
                .notes = layout.notes};
    const std::vector<size_t> places = places_of(layout, needed_, file.name, "the model needs");
    note_other_case(layout, places, table);
    for (const std::string& name : columns_.numbers) table.columns.emplace_back(name, 0);
    const auto texts = find_texts(layout, std::span(places).subspan(table.columns.size()));
    DataRows source(file, layout);
    RowBatch batch;
    std::string scratch;
    for (source.fill(batch); !batch.lines.empty(); source.fill(batch)) {
      records.lines.insert(records.lines.end(), batch.lines.begin(), batch.lines.end());
      for (size_t row = 0; row < batch.lines.size(); ++row) {
        const auto fields = batch.row(row);
        for (size_t i = 0; i < table.columns.size(); ++i)
          table.columns[i].add(fields[places[i]], batch.lines[row]);
        for (size_t i = 0; i < texts.size(); ++i) {
          const auto& [column, place] = texts[i];
          coders_[i].add(place ? spelling(fields[*place], scratch) : "", *column);
        }
      }
    }
    if (const Tally& remarks = source.remarks(); remarks.count > 0) {
      add_note(table.notes, "skipped {} with no record, such as {}.",
               counted(remarks.count, "line"), remarks.first());
    }
    take_numbers(table);
    for (const std::string& note : table.notes)
      records.notes.push_back(in_own_terms(file, file.name + ": " + note));
  }

  RecordTable records;

 private:
  void note_other_case(const Layout& layout, std::span<const size_t> places, Batch& table) const {
    Tally recased;
    for (size_t i = 0; i < places.size(); ++i) {
      const std::string& name = layout.names[places[i]];
      if (name != needed_[i]) recased.add(quote(name) + " for " + quote(needed_[i]), 0);
    }
    if (recased.count == 0) return;
    add_note(table.notes, "matched {} in another letter case, such as {}.",
             counted(recased.count, "name"), recased.text);
  }

  std::vector<std::pair<TextColumn*, std::optional<size_t>>> find_texts(
      const Layout& layout, std::span<const size_t> places) {
    std::vector<std::pair<TextColumn*, std::optional<size_t>>> texts;
    texts.reserve(coders_.size());
    for (size_t i = 0; i < places.size(); ++i) texts.emplace_back(&records.texts[i], places[i]);
    for (size_t i = 0; i < records.extras.size(); ++i) {
      const std::optional<size_t> place = place_of_extra(layout, columns_.extras[i]);
      if (place) records.extras[i].name = layout.names[*place];
      texts.emplace_back(&records.extras[i], place);
    }
    return texts;
  }

  void take_numbers(Batch& table) {
    std::vector<std::string> gapped;
    for (size_t i = 0; i < table.columns.size(); ++i) {
      Column& column = table.columns[i];
      if (const Tally& text = column.text(); text.count > 0) {
        throw NeedsOption(
            fmt::format("{}, line {}: column {} holds numbers, but has {}.", table.file, text.line,
                        quote(column.name()), quote(printable(text.text, 60))),
            "Correct it, or train with the column under `categorical`.", "Correct it.");
      }
      if (column.cells(CellKind::missing).count > 0) gapped.push_back(column.name());
      std::vector<double> values = take_values(table, column);
      std::vector<double>& all = records.numbers[i].values;
      if (!all.empty()) values.insert(values.begin(), all.begin(), all.end());
      all = std::move(values);
    }
    if (!gapped.empty())
      add_note(table.notes, "missing values in {} count as the column's mean in training.",
               name_list(gapped));
  }

  const RecordColumns& columns_;
  bool from_feed_;
  std::vector<WordCoder> coders_;
  std::vector<std::string> needed_;  ///< the numbers, and then the texts
};

constexpr std::string_view kSourcePortNames =
    "|source_port|source port|src_port|src port|sport|id.orig_p|";

bool is_ip_address(const std::string& text) {
  in6_addr address{};
  return inet_pton(text.find(':') == kNowhere ? AF_INET : AF_INET6, text.c_str(), &address) == 1;
}

/// What a column's first cells are.
struct Census {
  size_t numerals = 0;
  size_t switches = 0;  ///< such as yes and no
  size_t words = 0;
  size_t times = 0;
  size_t addresses = 0;  ///< They count as words too.

  void add(const std::string& text) {
    const Cell cell = parse_cell(text);
    if (is_ip_address(text)) {
      ++addresses;
      ++words;
    } else if (cell.is_text()) {
      ++(cell.kind == CellKind::garbled && could_be_time(text) ? times : words);
    } else if (cell.kind == CellKind::number) {
      ++(is_letter(text[0]) ? switches : numerals);
    }
  }
  /// A stray word among numbers is a fault, which the reader then names.
  bool is_numeric() const {
    return words + times == 0 ? switches == 0 : numerals > 4 * (words + times + switches);
  }
};

std::vector<Census> take_census(const Document& file, const Layout& layout) {
  constexpr size_t kCells = 2'000'000;
  std::vector<Census> census(layout.names.size());
  DataRows source(file, layout);
  RowBatch batch;
  for (size_t cells = 0; cells < kCells; cells += batch.fields.size()) {
    source.fill(batch);
    for (size_t i = 0; i < batch.lines.size() * batch.width; ++i)
      census[i % batch.width].add(spelling(batch.fields[i]));
    if (batch.lines.empty()) break;
  }
  return census;
}

}  // namespace

RecordTable read_records(std::span<const Document> files, const RecordColumns& columns,
                         bool from_feed) {
  RecordGatherer gatherer(columns, from_feed);
  std::vector<std::string> empty_files;
  for (const Document& file : files) {
    try {
      gatherer.add(file);
    } catch (const NoRows&) {
      empty_files.push_back(file.name);
      if (empty_files.size() == files.size()) throw;
    } catch (const NeedsOption& error) {
      throw NeedsOption(in_own_terms(file, error.fault), error.advice, error.plain_advice);
    } catch (const InputError& error) {
      throw InputError(in_own_terms(file, error.what()));
    }
  }
  if (!empty_files.empty()) {
    add_note(gatherer.records.notes, "skipped {} with no records: {}.",
             counted(empty_files.size(), "file"), name_list(empty_files));
  }
  gatherer.records.source = files[0].name + (files.size() > 1 ? " and the other files" : "");
  if (gatherer.records.rows() == 0) throw NoRows(gatherer.records.source);
  return std::move(gatherer.records);
}

RecordColumns choose_columns(const Document& file, const ColumnChoice& choice,
                             std::vector<std::string>& notes) {
  const std::span wanted(&choice.label, choice.label.empty() ? 0 : 1);
  const Layout layout = find_record_layout(file, wanted);
  const std::vector<size_t> label = places_of(layout, wanted, file.name, "`label` names");
  const std::vector<size_t> ignored = places_of(layout, choice.ignore, file.name, "`ignore` names");
  const std::vector<size_t> categorical =
      places_of(layout, choice.categorical, file.name, "`categorical` names");
  const std::vector<Census> census = take_census(file, layout);
  RecordColumns columns;
  std::vector<std::string> times;
  std::vector<std::string> ends;
  for (size_t place = 0; place < layout.names.size(); ++place) {
    const std::string& name = layout.names[place];
    if (name.empty() || is_listed(label, place) || is_listed(ignored, place)) continue;
    const Census& cells = census[place];
    if (is_listed(categorical, place)) {
      columns.texts.push_back(name);
    } else if (cells.times > cells.words + cells.numerals || is_one_of(name, "|timestamp|ts|") ||
               (name == "time" && layout.header.fields.empty())) {
      times.push_back(name);
    } else if (2 * cells.addresses > cells.words + cells.numerals ||
               is_one_of(name, kSourcePortNames)) {
      ends.push_back(name);
    } else {
      (cells.is_numeric() ? columns.numbers : columns.texts).push_back(name);
    }
  }
  if (!times.empty()) add_note(notes, "left out {}, as a time would not recur.", name_list(times));
  if (!ends.empty())
    add_note(notes, "left out {}, which say who spoke, and not how. `categorical` keeps one.",
             name_list(ends));
  for (const size_t place : label) columns.texts.push_back(layout.names[place]);
  return columns;
}

RecordTable read_labelled_records(std::span<const Document> files, const ColumnChoice& choice) {
  std::vector<std::string> notes;
  RecordColumns columns;
  for (size_t first = 0;; ++first) {
    try {
      columns = choose_columns(files[first], choice, notes);
      break;
    } catch (const NoRows&) {
      if (first + 1 == files.size()) throw;
    }
  }
  RecordTable records = read_records(files, columns);
  std::ranges::move(notes, std::back_inserter(records.notes));
  return records;
}

}  // namespace mscred
