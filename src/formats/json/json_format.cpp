#include "formats/json/json_format.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/ascii.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/document.h"
#include "formats/input_files.h"
#include "formats/time_names.h"

namespace mscred {
namespace {

using JsonValue = nlohmann::ordered_json;

constexpr size_t kMostJsonKeys = 10'000;
// Parsed, a document takes about ten times its size.
constexpr size_t kMostDocumentMiB = 512;
constexpr std::string_view kJsonBlanks = " \t\r\n";

/// The parser would spend memory for depth, and quadratic time for keys.
void check_json_shape(std::string_view text) {
  constexpr size_t kDeepest = 16;
  std::vector<size_t> keys;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char mark = text[at];
    if (mark == '"') in_string = !in_string;
    if (in_string) {
      at += mark == '\\' ? 1 : 0;
    } else if (mark == '[' || mark == '{') {
      keys.push_back(0);
      if (keys.size() > kDeepest)
        refuse("the JSON is nested deeper than the limit of {}.", kDeepest);
    } else if (!keys.empty() && (mark == ']' || mark == '}')) {
      keys.pop_back();
    } else if (!keys.empty() && mark == ':' && ++keys.back() > kMostJsonKeys) {
      refuse("a JSON object has more than the limit of {}.", counted(kMostJsonKeys, "key"));
    }
  }
}

JsonValue parse_document(std::string_view text, const std::string& place) {
  if (text.size() > kMostDocumentMiB << 20U) {
    refuse("{} is JSON of more than the limit of {} MiB. Write one row on each line.", place,
           kMostDocumentMiB);
  }
  return parse_json(text, place);
}

/// Null if there is none.
const JsonValue& member(const JsonValue& object, const char* key) {
  static const JsonValue none;
  return object.contains(key) ? object[key] : none;
}

/// As pandas writes a frame by default, by its index or as lists, or a series.
bool is_keyed_table(const JsonValue& document) {
  constexpr size_t kShortestTime = 10;
  const auto is_index = [](const std::string& key) { return key.find_first_of("0123456789") == 0; };
  const auto& members = document.get_ref<const JsonValue::object_t&>();
  return std::ranges::all_of(members, [&](const auto& entry) {
    const auto& [key, value] = entry;
    if (!value.is_object())
      return value.is_array() || (is_index(key) && key.size() >= kShortestTime);
    return !value.empty() && (is_index(key) || is_index(value.begin().key()));
  });
}

/// Gathers rows, numbered from 1, below a row of names.
class JsonTable {
 public:
  explicit JsonTable(const Document& file)
      : file_(file.name), cells_(std::make_shared<Cells>(file_, file.text.size(), Field("null"))) {
    cells_->add_row(0, {});
  }

  void add_document(const JsonValue& document) {
    if (const JsonValue* const result = prometheus_result(document)) return add_series(*result);
    const JsonValue* rows = &document;
    // "data" is pandas' word.
    for (const char* key : {"rows", "data"}) {
      if (member(document, key).is_array()) rows = &document[key];
    }
    if (rows->empty()) return;
    if (rows != &document && document.contains("columns")) return add_arrays(document, *rows);
    if (rows->is_object() && is_keyed_table(*rows)) {
      refuse(R"({} is no list of rows. With pandas, write it with orient="records" or "split".)",
             file_);
    }
    if (!rows->is_array()) return add_object(document, 1);
    for (size_t row = 0; row < rows->size(); ++row) add_object((*rows)[row], row + 1);
  }

  /// An object in a row, such as "values", gives its own fields.
  void add_object(const JsonValue& row, size_t number) {
    if (!row.is_object()) {
      refuse(R"({}: row {} is no JSON object. Arrays of values need "columns" beside "rows".)",
             file_, number);
    }
    std::vector<const JsonValue*> values(places_.size());
    const auto put = [&](const std::string& name, const JsonValue& value) {
      const auto [entry, fresh] = places_.try_emplace(name, places_.size());
      if (fresh) cells_->extend_first_row(cells_->keep(name));
      values.resize(places_.size());
      const JsonValue* const earlier = std::exchange(values[entry->second], &value);
      if (earlier == nullptr || earlier->is_null() || *earlier == value) return;
      refuse("{}: row {} has {} twice, in different objects. Give each value a name of its own.",
             file_, number, quote(name));
    };
    for (const auto& [name, value] : row.get_ref<const JsonValue::object_t&>()) {
      if (!value.is_object()) {
        put(name, value);
        continue;
      }
      for (const auto& inner : value.get_ref<const JsonValue::object_t&>()) {
        put(inner.first, inner.second);
        require_one_parent(inner.first, name);
      }
    }
    std::vector<Field> fields(values.size(), cells_->gap());
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != nullptr) fields[i] = field_of(*values[i]);
    }
    cells_->add_row(number, std::move(fields));
  }

  std::shared_ptr<const Cells> finish() const {
    if (cells_->rows().size() < 2 || cells_->width() == 0) refuse("{} has no rows.", file_);
    return cells_;
  }

 private:
  void require_one_parent(const std::string& name, const std::string& parent) {
    const std::string& first = parents_.try_emplace(name, parent).first->second;
    if (first == parent) return;
    refuse("{} has {} in both {} and {}. Give each value a name of its own.", file_, quote(name),
           quote(first), quote(parent));
  }

  Field field_of(const JsonValue& value) {
    if (value.is_string()) return cells_->keep(value.get_ref<const std::string&>());
    if (value.is_number_float()) return Field(value.get<double>(), Field::Type::decimal);
    const bool too_large = value.is_number_unsigned() && value.get<std::int64_t>() < 0;
    if (value.is_number() && !too_large) return Field(value.get<std::int64_t>());
    return value.is_null() ? cells_->gap() : cells_->keep(value.dump());
  }

  /// pandas' "split" form keeps the times apart.
  static bool index_holds_times(const JsonValue& index, const JsonValue& names, size_t rows) {
    if (!index.is_array() || index.size() != rows) return false;
    const bool has_time =
        std::ranges::any_of(names.get_ref<const JsonValue::array_t&>(), [](const JsonValue& name) {
          return name.is_string() && is_time_name(name.get<std::string>());
        });
    return !has_time && (!index[0].is_number() || index[0].get<double>() >= 1e9);
  }

  void add_arrays(const JsonValue& document, const JsonValue& rows) {
    const JsonValue& names = document["columns"];
    if (!names.is_array()) refuse(R"({}: "columns" is no array of names.)", file_);
    const JsonValue& index = member(document, "index");
    const bool indexed = index_holds_times(index, names, rows.size());
    for (const JsonValue& name : names) cells_->extend_first_row(field_of(name));
    if (indexed) cells_->extend_first_row(Field("time"));
    for (size_t row = 0; row < rows.size(); ++row) {
      if (!rows[row].is_array() || rows[row].size() != names.size()) {
        refuse("{}: row {} is no array with a value for each of the {}.", file_, row + 1,
               counted(names.size(), "column"));
      }
      std::vector<Field> fields;
      fields.reserve(cells_->width());
      for (const JsonValue& value : rows[row]) fields.push_back(field_of(value));
      if (indexed) fields.push_back(field_of(index[row]));
      cells_->add_row(row + 1, std::move(fields));
    }
  }

  /// The list of series in a query's whole answer, in its "data", or alone. Null for other JSON.
  const JsonValue* prometheus_result(const JsonValue& document) const {
    if (member(document, "status") == "error" && document.contains("errorType")) {
      refuse("{} is the answer to a query that failed: {}.", file_,
             printable(member(document, "error").dump()));
    }
    for (const JsonValue* data : {&member(document, "data"), &document}) {
      if (!data->contains("resultType") || !data->contains("result")) continue;
      const JsonValue& type = (*data)["resultType"];
      if (type == "matrix" || type == "vector") return &(*data)["result"];
      refuse("{} is a query's result of the type {}. Only a matrix or a vector has series.", file_,
             printable(type.dump()));
    }
    if (!document.is_array() || document.empty()) return nullptr;
    const JsonValue& first = document[0];
    const bool has_samples =
        member(first, "values").is_array() || member(first, "value").is_array();
    return has_samples && member(first, "metric").is_object() ? &document : nullptr;
  }

  /// As Prometheus writes it. It has every label, so that it does not depend on the other series.
  static std::string series_name(const JsonValue& metric) {
    const JsonValue& own = member(metric, "__name__");
    std::string name = own.is_string() ? own.get<std::string>() : "";
    std::vector<std::string> labels;
    for (const auto& label : metric.items()) {
      if (label.key() != "__name__") labels.push_back(label.key() + "=" + label.value().dump());
    }
    std::ranges::sort(labels);
    if (labels.empty() && !name.empty()) return name;
    return fmt::format("{}{{{}}}", name, fmt::join(labels, ","));
  }

  void add_sample(Field series, const JsonValue& sample) {
    constexpr double kMostSeconds = 9e9;
    if (!sample.is_array() || sample.size() != 2 || !sample[0].is_number() ||
        std::abs(sample[0].get<double>()) > kMostSeconds) {
      refuse("{}: series {} has {} in place of a time and a value.", file_, quote(series.text()),
             printable(sample.dump(), 60));
    }
    // Prometheus counts whole milliseconds.
    const std::int64_t time = std::llround(sample[0].get<double>() * 1e3) * 1'000'000;
    cells_->add_row(cells_->rows().size(),
                    {Field(time, Field::Type::utc_time), series, field_of(sample[1])});
  }

  /// They become a long layout.
  void add_series(const JsonValue& result) {
    for (const char* name : {"time", "series", "value"}) cells_->extend_first_row(Field(name));
    for (const JsonValue& series : result) {
      const Field name = cells_->keep(series_name(member(series, "metric")));
      // Each sample repeats it.
      constexpr size_t kMostNameBytes = 10'000;
      if (name.text().size() > kMostNameBytes)
        refuse("{}: a series' labels are over the limit of {}.", file_,
               counted(kMostNameBytes, "byte"));
      const JsonValue& samples = member(series, "values");
      if (samples.is_null()) add_sample(name, member(series, "value"));
      for (const JsonValue& sample : samples) add_sample(name, sample);
    }
  }

  std::string file_;
  std::shared_ptr<Cells> cells_;
  std::map<std::string, size_t> places_;
  std::map<std::string, std::string> parents_;
};

bool has_json_lines(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kJsonBlanks)));
  const std::string_view first = text.substr(0, text.find('\n'));
  return text.find_first_not_of(kJsonBlanks, first.size()) != kNowhere && JsonValue::accept(first);
}

}  // namespace

JsonValue parse_json(std::string_view text, std::string_view place) {
  check_json_shape(text);
  try {
    return JsonValue::parse(text);
  } catch (const JsonValue::exception& error) {
    refuse("{} is no JSON: {}.", place, json_fault(error));
  }
}

std::string json_fault(const std::exception& error) {
  const std::string_view message = error.what();
  return printable(message.substr(message.find(' ') + 1));
}

// A bracket alone may start a title or a unit, as in "[Header]".
bool JsonFormat::recognises(const RawFile& file) const {
  if (is_one_of(ending_of(file.path), endings())) return true;
  std::string_view text = file.bytes;
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  std::string start = std::string(take_while(
      text, [](char mark) { return std::string_view("[{ \t\r\n").find(mark) != kNowhere; }));
  std::erase_if(start, [](char mark) { return kJsonBlanks.find(mark) != kNowhere; });
  return (start == "{" || start == "[{") && text.starts_with('"');
}

Document JsonFormat::read(RawFile file, const FormatOptions& options) const {
  const Document source = decode_text(file.name, std::move(file.bytes), options.encoding);
  if (has_json_lines(source.text)) return rows_by_line(source, parse_document);
  JsonTable table(source);
  table.add_document(parse_document(source.text, file.name));
  return {.name = file.name,
          .cells = table.finish(),
          .is_plain = true,
          .counts_rows = true,
          .format = "JSON"};
}

Document rows_by_line(const Document& source, const RowOfLine& row_of) {
  JsonTable table(source);
  std::string_view text = source.text;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.find_first_not_of(kJsonBlanks) == kNowhere) continue;
    const JsonValue row = row_of(line, fmt::format("{}, line {},", source.name, number));
    if (!row.is_null()) table.add_object(row, number);
  }
  return {.name = source.name, .cells = table.finish(), .is_plain = true, .format = "JSON lines"};
}

}  // namespace mscred
