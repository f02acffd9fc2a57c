#include "sources/mqtt/topic_pattern.h"

#include <fmt/ranges.h>

#include "core/refuse.h"
#include "core/text.h"

namespace mscred::sources {
namespace {

constexpr std::string_view kStreamLevel = "{stream}";
constexpr std::string_view kSignalLevel = "{signal}";

bool is_any_level(const std::string& level) {
  return level == kStreamLevel || level == kSignalLevel || level == "+";
}

}  // namespace

std::vector<std::string> topic_levels(const std::string& topic) {
  std::vector<std::string> levels(1);
  for (const char c : topic) {
    if (c == '/') {
      levels.emplace_back();
    } else {
      levels.back() += c;
    }
  }
  return levels;
}

TopicPattern::TopicPattern(const std::string& text) : levels_(topic_levels(text)) {
  if (levels_.front() == "$share")
    refuse("a shared subscription would give each server only some of a machine's readings.");
  for (const std::string& level : levels_) {
    if (is_any_level(level) || (level == "#" && &level == &levels_.back())) continue;
    if (level.find_first_of("+#{}") != std::string::npos) {
      refuse("a topic's level must be a plain name, {}, {}, + or a last #, not {}.", kStreamLevel,
             kSignalLevel, quote(level));
    }
  }
}

bool TopicPattern::has_stream() const {
  return is_listed(levels_, kStreamLevel);
}

std::string TopicPattern::filter() const {
  const auto subscribed = [](const std::string& level) {
    return is_any_level(level) ? "+" : level;
  };
  return fmt::to_string(fmt::join(mapped(levels_, subscribed), "/"));
}

std::optional<TopicPattern::Match> TopicPattern::match(const std::string& topic) const {
  const std::vector<std::string> levels = topic_levels(topic);
  const size_t fixed = levels_.size() - (levels_.back() == "#" ? 1 : 0);
  if (levels.size() < fixed || (fixed == levels_.size() && levels.size() > fixed))
    return std::nullopt;
  std::vector<std::string> stream;
  std::vector<std::string> signal;
  for (size_t i = 0; i < levels.size(); ++i) {
    if (i >= fixed || levels_[i] == kSignalLevel) {
      signal.push_back(levels[i]);
    } else if (levels_[i] == kStreamLevel) {
      stream.push_back(levels[i]);
    } else if (levels_[i] != "+" && levels_[i] != levels[i]) {
      return std::nullopt;
    }
  }
  return Match{fmt::to_string(fmt::join(stream, ".")), fmt::to_string(fmt::join(signal, "."))};
}

}  // namespace mscred::sources
