#include "objects/labels/problems.h"

#include <fmt/ranges.h>

#include <span>

namespace mscred::objects {

std::vector<std::string> Problems::notes() const {
  constexpr std::size_t kShownPlaces = 5;
  std::vector<std::string> notes;
  for (std::size_t kind = 0; kind < places.size(); ++kind) {
    const std::span all(places.at(kind));
    if (all.empty()) continue;
    notes.push_back(fmt::format("{} ({}): {}{}.", kProblemKinds.at(kind).text, all.size(),
                                fmt::join(all.first(std::min(all.size(), kShownPlaces)), "; "),
                                all.size() > kShownPlaces ? "; ..." : ""));
  }
  return notes;
}

}  // namespace mscred::objects
