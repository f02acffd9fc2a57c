#pragma once

// The streams of captured connections, and the sample that each learns from.

#include "capture/connection.h"
#include "runtime/storage/sql.h"

namespace mscred::runtime {

struct NetworkAge {
  static constexpr std::int64_t kFirstTrainingHours = 24;

  std::int64_t hours = 0;  ///< in which it has had connections
  std::int64_t training_hours = kFirstTrainingHours;

  /// None if the stream is no network.
  static std::optional<NetworkAge> load(Sql& sql, std::int64_t stream);
  void save(Sql& sql, std::int64_t stream) const;
};

std::vector<std::string> list_networks(Sql& sql);
/// With its sample and its records.
void delete_network(Sql& sql, std::int64_t stream);

/// Keeps about as many of each of the last four weeks' hours, so that a busy hour or a flood does
/// not crowd out what happens at night.
void sample_connections(Sql& sql, std::int64_t stream,
                        std::span<const capture::Connection> connections);
std::int64_t sampled_connections(Sql& sql, std::int64_t stream);
/// As CSV, without what a source did around an incident that nobody has marked as false.
std::string normal_connections(Sql& sql, std::int64_t stream);

}  // namespace mscred::runtime
