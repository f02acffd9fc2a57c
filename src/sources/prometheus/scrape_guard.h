#pragma once

#include <string>

namespace mscred::sources {

/// PromQL's `rate`, `increase` and `delta` fall towards 0 while their window lacks scrapes, as
/// after Prometheus was away, which would pass for a fault of the machine. This gives an expression
/// that has no value there, by the instance's `up`. Any other is returned as it is.
std::string with_scrape_guard(const std::string& expression);

}  // namespace mscred::sources
