#include "sinks/alert_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace mscred::sinks {
namespace {

/// With enough digits to tell it from the other.
std::string value_beside(double value, const Json& other) {
  int digits = 4;
  if (other.is_number() && other != value && value != 0) {
    const double ratio = std::abs(value / (value - other.get<double>()));
    digits = static_cast<int>(std::clamp(std::log10(ratio) + 3, 4.0, 15.0));
  }
  return fmt::format("{:.{}g}", value, std::abs(value) < 1e4 ? digits : std::max(digits, 9));
}

}  // namespace

std::string blame_lines(const Alert& alert) {
  if (!alert.subject.contains("blame")) return "";
  std::vector<std::string> lines;
  for (const Json& part : alert.subject.at("blame")) {
    const Json observed = part.value("observed", Json());
    const Json expected = part.value("expected", Json());
    std::string& line = lines.emplace_back(part.at("signal").get<std::string>());
    if (observed.is_number()) line += ": observed " + value_beside(observed, expected);
    if (observed.is_number() && expected.is_number())
      line += ", expected " + value_beside(expected, observed);
    if (part.value("share", Json()).is_number())
      line += fmt::format(" ({:.0f}% of the blame)", 100 * part.at("share").get<double>());
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

Json alert_json(const Alert& alert) {
  Json body{{"event", alert.event}, {"id", alert.id}, {"rule", alert.rule}};
  body.update(alert.event == "response"
                  ? alert.subject
                  : Json{{"text", alert.text}, {"incident", alert.subject}, {"link", alert.link}});
  return body;
}

}  // namespace mscred::sinks
