#include "net/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

namespace mscred {
namespace {

std::string unescaped(std::string_view text) {
  if (text.empty()) return "";
  int length = 0;
  const std::unique_ptr<char, void (*)(void*)> bytes(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &length), curl_free);
  if (!bytes) throw std::bad_alloc();
  return {bytes.get(), static_cast<std::size_t>(length)};
}

/// Removes the text up to the first `mark`, and the mark.
std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view part = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

}  // namespace

void Request::set_target(std::string_view target) {
  for (std::string_view rest = take_until(target, '?'); !rest.empty();) {
    if (const std::string_view segment = take_until(rest, '/'); !segment.empty())
      path.push_back(unescaped(segment));
  }
  while (!target.empty()) {
    std::string pair(take_until(target, '&'));
    std::ranges::replace(pair, '+', ' ');
    std::string_view value = pair;
    const std::string_view name = take_until(value, '=');
    query.emplace(unescaped(name), unescaped(value));
  }
}

std::string Request::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string Request::parameter(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

}  // namespace mscred
