#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "core/stop.h"

namespace mscred {

struct HttpCall {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;  ///< "Name: value"
  std::string_view body;
  std::chrono::seconds timeout{10};                      ///< for the whole call
  std::size_t most_reply_bytes = std::size_t{1} << 20U;  ///< The rest is dropped.
  StopRequest stop;
};

struct HttpReply {
  int status = 0;                              ///< 0 if there was no reply
  std::string failure;                         ///< why not; it never holds the URL
  std::map<std::string, std::string> headers;  ///< by their names in lower case
  std::string body;
};

/// Speaks http and https only, and follows no redirect. Any thread may call it.
HttpReply call(const HttpCall& request);

/// Empty unless `url` is a well-formed http or https one.
std::string host_of(const std::string& url);

}  // namespace mscred
