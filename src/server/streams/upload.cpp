#include "server/streams/upload.h"

#include "core/sha256.h"
#include "data/refuse.h"
#include "data/sheets/series_keys.h"
#include "data/table/cell.h"
#include "data/table/delimited.h"
#include "data/time/time_text.h"
#include "server/http_error.h"

namespace mscred::server {
namespace {

constexpr size_t kMostJsonCells = 20'000'000;
constexpr std::string_view kHowToSend = "With curl, send a file as --data-binary @FILE.";

std::string json_cell(const Json& value) {
  if (value.is_primitive() && !value.is_string()) return value.dump();
  std::string text = value.is_string() ? value.get<std::string>() : json_text(value);
  replace_all(text, "\"", "\"\"");
  std::ranges::replace_if(text, [](char mark) { return mark == '\n' || mark == '\r'; }, ' ');
  return '"' + text + '"';
}

void append_line(std::string& csv, const std::vector<std::string>& cells) {
  csv += fmt::format("{}\n", fmt::join(cells, ","));
}

std::string csv_of_arrays(const Json& columns, const Json& rows) {
  std::string csv;
  const auto add = [&](const Json& row, size_t number) {
    if (!row.is_array() || row.size() != columns.size())
      refuse("row {} is no array with a value for each of the {}.", number,
             counted(columns.size(), "column"));
    std::vector<std::string> cells(row.size());
    std::ranges::transform(row.get_ref<const Json::array_t&>(), cells.begin(), json_cell);
    append_line(csv, cells);
  };
  add(columns, 0);
  for (size_t row = 0; row < rows.size(); ++row) add(rows[row], row + 1);
  return csv;
}

/// Calls visit(name, value) for a row's fields, and for those of an object such as "values" in it.
template <class Visit>
void for_each_json_field(const Json& row, const Visit& visit) {
  for (const auto& [name, value] : row.items()) {
    if (!value.is_object()) {
      visit(name, value);
      continue;
    }
    for (const auto& [inner_name, inner] : value.items()) visit(inner_name, inner);
  }
}

std::string csv_of_objects(const Json& rows) {
  std::map<std::string, size_t> places;
  std::vector<std::string> cells;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (!rows[row].is_object())
      refuse(R"(row {} is no JSON object. Arrays of values need "columns" beside "rows".)",
             row + 1);
    for_each_json_field(rows[row], [&](const std::string& name, const Json& /*value*/) {
      if (places.try_emplace(name, places.size()).second) cells.push_back(json_cell(name));
    });
  }
  if (cells.size() * rows.size() > kMostJsonCells)
    refuse("the batch is over the limit of {}.", counted(kMostJsonCells, "cell"));
  std::string csv;
  append_line(csv, cells);
  for (const Json& row : rows) {
    std::ranges::fill(cells, "null");
    for_each_json_field(row, [&](const std::string& name, const Json& value) {
      const std::string earlier = std::exchange(cells[places[name]], json_cell(value));
      if (earlier != "null" && earlier != cells[places[name]]) {
        refuse("a row has {} twice, in different objects. Give each value a name of its own.",
               quote(name));
      }
    });
    append_line(csv, cells);
  }
  return csv;
}

/// One document, or one on each line.
Json parse_json_or_lines(std::string_view text) {
  const std::string_view first = text.substr(0, text.find('\n'));
  if (text.find_first_not_of(" \t\r\n", first.size()) == std::string_view::npos ||
      !Json::accept(first))
    return parse_json(text);
  Json rows = Json::array();
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line.find_first_not_of(" \t\r") != std::string_view::npos) rows.push_back(parse_json(line));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return rows;
}

/// pandas' "split" form keeps the times apart.
void add_index_as_time(Json& document, Json& rows) {
  const Json index = document.value("index", Json());
  Json& columns = document["columns"];
  if (!index.is_array() || index.size() != rows.size() || !columns.is_array()) return;
  const bool has_time = std::ranges::any_of(
      columns.get_ref<Json::array_t&>(),
      [](const Json& name) { return name.is_string() && is_time_name(name.get<std::string>()); });
  if (has_time || (index[0].is_number() && index[0] < 1e9)) return;
  columns.push_back("time");
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].is_array()) rows[row].push_back(index[row]);
  }
}

std::string csv_of_json(std::string_view text) {
  Json document = parse_json_or_lines(text);
  Json* rows = &document;
  // "data" is pandas' word.
  for (const char* key : {"rows", "data"}) {
    if (document.contains(key) && document[key].is_array()) rows = &document[key];
  }
  if (rows->empty()) refuse("the batch has no rows.");
  if (rows != &document && document.contains("columns")) {
    add_index_as_time(document, *rows);
    return csv_of_arrays(document["columns"], *rows);
  }
  if (!rows->is_array()) *rows = Json::array({*rows});
  return csv_of_objects(*rows);
}

}  // namespace

void limit_rows(size_t rows) {
  if (rows <= kMostRowsFromBatch) return;
  refuse("with any gaps, the batch makes more than the limit of {}. Send fewer at a time.",
         counted(kMostRowsFromBatch, "row"));
}

Upload::Upload(Call& call)
    : key_(call.request.header("idempotency-key")), abandoned_(call.request.abandoned) {
  const Request& request = call.request;
  if (const std::string packing = request.header("content-encoding");
      !packing.empty() && packing != "identity") {
    throw HttpError(
        415, fmt::format("a body packed with {} is not read. Send it unpacked.", quote(packing)));
  }
  const std::string type = lower_case(request.header("content-type"));
  if (type.starts_with("multipart/"))
    throw HttpError(415, fmt::format("a form is not read. {}", kHowToSend));
  flags_.time_column = request.parameter("time_column");
  flags_.time_format = request.parameter("time_format");
  flags_.timezone = request.parameter("timezone");
  try {
    file_ = decode_text("the batch", std::move(call.request.body), request.parameter("encoding"));
  } catch (const InputError& error) {
    throw InputError(for_sender(error.what()));
  }
  const size_t start = file_.text.find_first_not_of(" \t\r\n");
  const bool has_bracket =
      start != std::string::npos && (file_.text[start] == '{' || file_.text[start] == '[');
  is_json_ = type.find("json") != std::string::npos ||
             (has_bracket && type.find("csv") == std::string::npos);
  if (is_json_) file_.text = csv_of_json(file_.text);
}

bool Upload::supply_header(const std::vector<std::string>& names) {
  Record first;
  if (is_json_ || !RecordReader(file_.text, ',').next(first) ||
      first.fields.size() != names.size() ||
      std::ranges::find_first_of(first.fields, names) != first.fields.end())
    return false;
  std::vector<std::string> cells(names.size());
  std::ranges::transform(names, cells.begin(),
                         [](const std::string& name) { return json_cell(name); });
  file_.text.insert(0, fmt::format("{}\n", fmt::join(cells, ",")));
  has_own_header_ = false;
  return true;
}

std::string Upload::digest() const {
  return sha256_of(file_.text);
}

// `curl -d @FILE` drops the line ends, and without the @ the body is the file's name.
std::string Upload::advice_on_sending() const {
  if (file_.text.empty() || file_.text.find_first_of("\r\n") != std::string::npos) return "";
  return fmt::format(" The body has no line ends. {}", kHowToSend);
}

std::string Upload::for_sender(std::string message) const {
  replace_all(message, "--time-column", "?time_column=");
  replace_all(message, "--time-format", "?time_format=");
  replace_all(message, "--timezone", "?timezone=");
  replace_all(message, "--encoding", "?encoding=");
  if (!is_json_ && has_own_header_) return message;
  return renumber_lines(message, [](size_t line) { return fmt::format("row {}", line - 1); });
}

}  // namespace mscred::server
