#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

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

Cell parse_cell(std::string_view text);

constexpr std::size_t kNowhere = std::string_view::npos;

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Changes ASCII letters only.
std::string lower_case(std::string_view text);

/// Whether `list`, in which each word has a | on both sides, holds `word` in any letter case.
bool is_one_of(std::string_view word, std::string_view list);

void replace_all(std::string& text, std::string_view from, std::string_view to);

}  // namespace mscred
