#include "core/ascii.h"

namespace mscred {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool is_one_of(std::string_view word, std::string_view list) {
  if (word.size() > list.size() || word.find('|') != kNowhere) return false;
  const std::string lower = lower_case(word) + '|';
  for (size_t at = list.find(lower, 1); at != kNowhere; at = list.find(lower, at + 1)) {
    if (list[at - 1] == '|') return true;
  }
  return false;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string changed;
  size_t done = 0;
  for (size_t at = text.find(from); at != kNowhere; at = text.find(from, done)) {
    changed.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  if (done > 0) text = changed.append(text, done);
}

}  // namespace mscred
