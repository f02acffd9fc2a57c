#include "core/text.h"

#include <fmt/format.h>

#include <cctype>
#include <numeric>
#include <vector>

namespace mscred {
namespace {

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (same_letter(letter, b[j]) ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text, std::size_t limit) {
  const bool too_long = text_length(text) > limit;
  std::string shown;
  std::size_t length = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (starts_character(text[i]) && ++length == limit && too_long) return shown + "…";
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are control characters too, and some terminals obey them.
    if (byte == 0xC2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xA0) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  return '"' + printable(text) + '"';
}

std::size_t text_length(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string closest_name(std::string_view wanted, std::span<const std::string> candidates) {
  constexpr std::size_t kCompared = 256;
  wanted = wanted.substr(0, kCompared);
  const auto unlikeness = [wanted](const std::string& name) {
    const std::string_view start = std::string_view(name).substr(0, kCompared);
    // Added letters count for little, as a name usually gains a unit or a prefix.
    const std::size_t added =
        std::max(start.size(), wanted.size()) - std::min(start.size(), wanted.size());
    return 4 * edit_distance(wanted, start) - 3 * added;
  };
  const auto best = std::ranges::min_element(candidates, {}, unlikeness);
  return best == candidates.end() ? "" : *best;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string name_list(std::span<const std::string> names) {
  constexpr std::size_t kShown = 8;
  std::string list;
  for (const std::string& name : names.first(std::min(kShown, names.size()))) {
    list += (list.empty() ? "" : ", ") + quote(name);
  }
  return names.size() > kShown ? fmt::format("{} and {} more", list, names.size() - kShown) : list;
}

std::string renumber_lines(std::string_view message,
                           const std::function<std::string(std::size_t)>& rename) {
  constexpr std::string_view kWord = "line ";
  std::string result;
  for (std::size_t at = 0; (at = message.find(kWord)) != std::string_view::npos;) {
    std::size_t line = 0;
    const auto [end, error] =
        std::from_chars(message.data() + at + kWord.size(), message.end(), line);
    result.append(message.substr(0, at));
    // Columns have names such as "line 2 speed".
    const std::size_t mark = result.rfind('"');
    const bool is_quoted = mark != std::string::npos && (mark == 0 || result[mark - 1] == ' ');
    result +=
        error == std::errc() && !is_quoted ? rename(line) : std::string(message.data() + at, end);
    message = {end, message.end()};
  }
  return result.append(message);
}

}  // namespace mscred
