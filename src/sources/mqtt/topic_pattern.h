#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mscred::sources {

/// A topic such as plant/{stream}/{signal}. A level may also be +, and the last one #.
class TopicPattern {
 public:
  /// Several levels of one kind are joined by dots. Those under # belong to the signal.
  struct Match {
    std::string stream;
    std::string signal;
  };

  /// Throws `InputError`.
  explicit TopicPattern(const std::string& text);

  bool has_stream() const;
  /// What to subscribe to.
  std::string filter() const;
  std::optional<Match> match(const std::string& topic) const;

 private:
  std::vector<std::string> levels_;
};

std::vector<std::string> topic_levels(const std::string& topic);

}  // namespace mscred::sources
