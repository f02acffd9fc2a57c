#include "data/table/cell.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "data/time/timeline.h"

namespace mscred {
namespace {

using std::size_t;

constexpr std::string_view kMissingWords =
    "|-|--|---|?|.|–|—|na|n/a|n.a.|<na>|null|none|nil|\\n|missing|no "
    "data|unavailable|unknown|offline|bad|bad input|"
    "i/o timeout|comm fail|calc failed|scan off|shutdown|not connect|pt created|"
    "#n/a|#div/0!|#value!|#num!|#ref!|#name?|#null!|#-1|1.#inf|-1.#inf|-1.#ind|1.#qnan|";

bool has_wide_digit(std::string_view text) {
  const size_t at = text.find("\xEF\xBC");
  return at != kNowhere && text.substr(at, 3) >= "０" && text.substr(at, 3) <= "９";
}

// "1.234", but not "0.234", "1.23" or "1234.567".
bool could_be_thousands(std::string_view text, char mark) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.size() >= 5 && text.size() <= 7 && text[text.size() - 4] == mark && text[0] != '0' &&
         std::ranges::all_of(text.substr(text.size() - 3), is_digit);
}

// A number with no thousands marks.
std::optional<Cell> parse_plain(std::string_view text, char decimal) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  double value = 0;
  const auto result = fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  if (result.ptr != text.end()) return std::nullopt;
  if (!std::isfinite(value)) return Cell{};
  const bool point = decimal == '.';
  Mark mark = point ? Mark::point : Mark::comma;
  if (could_be_thousands(text, decimal)) mark = point ? Mark::unclear_point : Mark::unclear_comma;
  if (std::ranges::find(text, decimal) == text.end()) mark = Mark::none;
  return Cell{CellKind::number, mark, value};
}

std::optional<Cell> parse_grouped(std::string text, char group, char decimal) {
  const size_t start = text.starts_with('-') ? 1 : 0;
  const size_t end = std::min(text.find(decimal), text.size());
  if (text.find(group) >= end || text[start] == '0' || (end - start) % 4 == 0) return std::nullopt;
  for (size_t i = start; i < end; ++i) {
    if ((end - i) % 4 == 0 ? text[i] != group : !is_digit(text[i])) return std::nullopt;
  }
  if (text.find(group, end) != kNowhere) return std::nullopt;
  const bool shows_mark = group != ' ' || end < text.size();
  std::erase(text, group);
  std::optional<Cell> cell = parse_plain(text, decimal);
  if (cell && shows_mark) cell->mark = decimal == '.' ? Mark::point : Mark::comma;
  return cell;
}

std::optional<Cell> parse_typeset(std::string text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  replace_all(text, "−", "-");
  // Business software writes -5 as (5) or 5-.
  if (text.starts_with('(') && text.ends_with(')')) text = '-' + text.substr(1, text.size() - 2);
  if (text.ends_with('-')) text = '-' + text.substr(0, text.size() - 1);
  for (const char* group : {"\u00A0", "\u202F", "\u2009", "'", "’"}) replace_all(text, group, " ");
  if (text.empty()) return std::nullopt;
  for (const char decimal : {'.', ','}) {
    if (const auto cell = parse_plain(text, decimal)) return cell;
  }
  for (const char* marks : {",.", ".,", " .", " ,"}) {
    if (const auto cell = parse_grouped(text, marks[0], marks[1])) return cell;
  }
  return std::nullopt;
}

}  // namespace

Cell parse_any_cell(std::string_view text) {
  if (text.empty()) return {};
  for (const char decimal : {'.', ','}) {
    if (const auto cell = parse_plain(text, decimal)) return *cell;
  }
  const bool has_digit = std::ranges::any_of(text, is_digit) || has_wide_digit(text);
  if (has_digit && text.find(':') != kNowhere) return {.kind = CellKind::garbled};
  if (is_one_of(text, kMissingWords)) return {};
  if (is_one_of(text, "|true|on|yes|")) return {.kind = CellKind::number, .value = 1};
  if (is_one_of(text, "|false|off|no|")) return {.kind = CellKind::number, .value = 0};
  const Cell as_text{.kind = has_digit ? CellKind::garbled : CellKind::word};
  return is_letter(text[0]) ? as_text : parse_typeset(std::string(text)).value_or(as_text);
}

std::string spelling(const Field& field) {
  using enum Field::Type;
  if (field.is_text()) return std::string(field.text());
  if (field.is_time())
    return time_text(field.whole(), field.type() == utc_time ? TimeKind::utc : TimeKind::local);
  if (field.type() == integer) return std::to_string(field.whole());
  const std::string digits = fmt::format("{}", field.number());
  return field.type() == decimal && digits.find_first_of(".e") == kNowhere ? digits + ".0" : digits;
}

}  // namespace mscred
