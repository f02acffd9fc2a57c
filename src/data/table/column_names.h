#pragma once

#include <map>
#include <optional>
#include <set>

#include "data/table/layout.h"

namespace mscred {

/// Makes the second "flow" into "flow (2)", and so on. Returns the new names.
std::vector<std::string> number_repeats(std::vector<std::string>& names);

/// "column 3" or "Flow (2)": if one of these is absent, another may have taken its name.
bool is_named_by_place(std::string_view name);

/// Sets the names of a layout that has all else, and cuts its contents to them. `wanted` is as for
/// `find_layout`. Returns the second line that the names came from, or 0.
std::size_t name_columns(Layout& layout, const Document& file, std::span<const std::string> wanted);

/// Finds columns by name, and in another letter case where no name fits exactly.
class NameMatcher {
 public:
  NameMatcher(std::span<const std::string> names, std::string file);

  /// A column that has exactly one of the names `taken` stands for no other. Throws if several fit.
  std::optional<std::size_t> find(const std::string& name,
                                  const std::set<std::string_view>& taken = {}) const;

 private:
  std::multimap<std::string, std::pair<std::string, std::size_t>> by_letters_;
  std::string file_;
};

}  // namespace mscred
