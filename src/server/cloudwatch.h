#pragma once

#include "server/server_context.h"

namespace mscred::server {

/// CloudWatch's embedded metrics: a line for the server, and one for each stream.
class CloudWatchLines {
 public:
  explicit CloudWatchLines(std::string space) : namespace_(std::move(space)) {}

  /// Counts are of what happened since the last call.
  std::string next(const ServerContext& context);

 private:
  struct Metric {
    const char* name;
    const char* unit;
    double value;
  };

  std::string line(const std::string& stream, std::span<const Metric> metrics) const;
  double rise(const std::string& key, double total);

  std::string namespace_;
  std::map<std::string, double> totals_;
};

}  // namespace mscred::server
