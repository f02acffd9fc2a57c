#pragma once

#include <charconv>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/lists.h"

namespace mscred {

using std::size_t;

/// None unless the whole text is one such number.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Users' text made safe for a terminal: control characters are spelled out, and it is cut to
/// `limit` characters.
std::string printable(std::string_view text, std::size_t limit = 200);

/// `printable`, in double quotes, for a message.
std::string quote(std::string_view text);

/// Characters, not bytes.
std::size_t text_length(std::string_view text);

/// The candidate that is the fewest edits from `wanted`, ignoring case; empty if there are none.
std::string closest_name(std::string_view wanted, std::span<const std::string> candidates);

/// `message` with `rename` of N in place of each "line N", for text that was cut from other text.
std::string renumber_lines(std::string_view message,
                           const std::function<std::string(std::size_t)>& rename);

/// "1 row", "12,000 rows".
std::string counted(std::size_t count, std::string_view noun);

/// The first few names, quoted: "a", "b", "c" and 7 more.
std::string name_list(std::span<const std::string> names);

}  // namespace mscred
