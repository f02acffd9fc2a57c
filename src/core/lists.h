#pragma once

#include <algorithm>
#include <functional>
#include <ranges>
#include <vector>

namespace mscred {

template <class List, class Item>
bool is_listed(const List& list, const Item& item) {
  return std::ranges::find(list, item) != std::ranges::end(list);
}

/// The list's size if it lacks the item.
template <class List, class Item>
std::size_t place_in(const List& list, const Item& item) {
  return static_cast<std::size_t>(std::ranges::find(list, item) - std::ranges::begin(list));
}

/// What `convert`, a function or a member, gives for each item.
template <class List, class Convert>
auto mapped(const List& list, const Convert& convert) {
  std::vector<std::decay_t<decltype(std::invoke(convert, *std::ranges::begin(list)))>> results;
  results.reserve(std::ranges::size(list));
  for (const auto& item : list) results.push_back(std::invoke(convert, item));
  return results;
}

}  // namespace mscred
