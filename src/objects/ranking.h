#pragma once

#include <functional>
#include <map>
#include <vector>

namespace mscred::objects {

/// The highest first. Equal ones keep their order, with any standard library.
template <class Item>
void rank_by(std::vector<Item>& items, double std::type_identity_t<Item>::* figure) {
  std::multimap<double, Item, std::greater<>> ranked;
  for (const Item& item : items) ranked.emplace(item.*figure, item);
  items.clear();
  for (const auto& entry : ranked) items.push_back(entry.second);
}

}  // namespace mscred::objects
