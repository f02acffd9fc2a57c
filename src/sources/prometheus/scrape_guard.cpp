#include "sources/prometheus/scrape_guard.h"

#include <fmt/format.h>

#include "core/ascii.h"
#include "core/text.h"

namespace mscred::sources {
namespace {

// The usual number of scrapes in a window comes from so many windows.
constexpr int kUsualWindows = 12;

/// Of a length such as 1h30m; 0 if it is none.
double window_seconds(std::string_view text) {
  constexpr std::string_view kUnits = "smhd";
  constexpr std::array kSeconds{1.0, 60.0, 3600.0, 86400.0};
  double seconds = 0;
  while (!text.empty()) {
    const std::optional<unsigned> count = number_in<unsigned>(take_while(text, is_digit));
    const std::string_view unit = take_while(text, is_letter);
    if (!count || unit.size() != 1 || kUnits.find(unit) == kNowhere) return 0;
    seconds += *count * kSeconds.at(kUnits.find(unit));
  }
  return seconds;
}

}  // namespace

std::string with_scrape_guard(const std::string& expression) {
  double window = 0;
  bool extrapolates = false;
  for (std::string_view rest = expression; !rest.empty();) {
    const std::string_view word =
        take_while(rest, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
    if (rest.empty()) break;
    const char next = rest.front();
    rest.remove_prefix(1);
    // It may be no vector.
    if (word == "scalar") return expression;
    extrapolates = extrapolates || is_one_of(word, "|rate|increase|delta|");
    if (next == '[' && std::exchange(extrapolates, false))
      window = std::max(window, window_seconds(rest.substr(0, rest.find(']'))));
  }
  if (window == 0) return expression;
  return fmt::format(
      "({0}\n) unless on (instance) ("
      "sum_over_time(up[{1:.0f}s]) < 0.98 * "
      "quantile_over_time(0.75, sum_over_time(up[{1:.0f}s])[{2:.0f}s:{1:.0f}s]) - 1"
      " or (up == 1 unless up offset {1:.0f}s == 1))",
      expression, window, kUsualWindows * window);
}

}  // namespace mscred::sources
