#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "core/ascii.h"
#include "formats/cells.h"

namespace mscred {

enum class CellKind : std::uint8_t {
  missing,  ///< empty, or a usual word for no value
  number,   ///< or true/false, on/off, yes/no
  word,     ///< other text with no digits
  garbled,  ///< digits that make no number, as in "<0.1"
};

/// What a number shows about the decimal mark of its file.
enum class Mark : std::uint8_t {
  none,
  point,          ///< 0.5 or 1,234,567
  comma,          ///< 0,5 or 1.234.567
  unclear_point,  ///< 1.234, whose value is 1000 times more if the decimal mark is a comma
  unclear_comma,
};

struct Cell {
  CellKind kind = CellKind::missing;
  Mark mark = Mark::none;
  double value = std::numeric_limits<double>::quiet_NaN();

  bool is_text() const { return kind == CellKind::word || kind == CellKind::garbled; }
};

/// Reads every form, but takes longer than `parse_cell` over the usual one.
Cell parse_any_cell(std::string_view text);

/// Inline for numbers such as -12.5, which are nearly all that a file holds. With up to 15 digits,
/// both sides of the division are exact, so it rounds correctly.
[[gnu::always_inline]] inline Cell parse_cell(std::string_view text) {
  static constexpr std::array kPowersOfTen{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                           1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  const bool negative = text.starts_with('-');
  const std::string_view body = negative ? text.substr(1) : text;
  if (body.empty() || body.size() > kPowersOfTen.size()) return parse_any_cell(text);
  std::int64_t digits = 0;
  std::size_t mark_at = 0;
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (is_digit(body[i])) {
      digits = 10 * digits + (body[i] - '0');
    } else if (i > 0 && mark_at == 0 && (body[i] == '.' || body[i] == ',')) {
      mark_at = i;
    } else {
      return parse_any_cell(text);
    }
  }
  const std::size_t decimals = mark_at == 0 ? 0 : body.size() - mark_at - 1;
  const double value = static_cast<double>(digits) / kPowersOfTen[decimals];
  Mark mark = Mark::none;
  if (decimals == 3 && mark_at <= 3 && body[0] != '0') {
    mark = body[mark_at] == '.' ? Mark::unclear_point : Mark::unclear_comma;
  } else if (mark_at > 0) {
    mark = body[mark_at] == '.' ? Mark::point : Mark::comma;
  }
  return {CellKind::number, mark, negative ? -value : value};
}

inline Cell parse_cell(const Field& field) {
  if (field.is_text()) return parse_cell(field.text());
  if (field.is_time()) return {.kind = CellKind::garbled};
  const double value = field.number();
  if (!std::isfinite(value)) return {};
  // A workbook's numbers have no mark, and so say nothing of how its text is written.
  const bool has_point = field.type() == Field::Type::decimal && value != std::trunc(value);
  return {CellKind::number, has_point ? Mark::point : Mark::none, value};
}

inline bool is_number(std::string_view text) {
  return parse_cell(text).kind == CellKind::number;
}

/// As a name or a message shows it.
std::string spelling(const Field& field);

/// The same, but it copies no text. `scratch` holds any other type's.
inline std::string_view spelling(const Field& field, std::string& scratch) {
  return field.is_text() ? field.text() : std::string_view(scratch = spelling(field));
}

}  // namespace mscred
