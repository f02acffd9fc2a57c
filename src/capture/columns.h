#pragma once

// Connections as records.

#include <variant>

#include "capture/connection.h"
#include "capture/feature_set.h"
#include "formats/document.h"

namespace mscred::capture {

struct Column {
  /// A number is NaN if it is unknown.
  using Value = std::variant<std::uint64_t, double, std::string_view, Address,
                             std::int64_t>;  // The last is a time.

  std::string_view name;
  Value (*of)(const Connection&);
};
using Columns = std::span<const Column>;

Columns columns_of(FeatureSet set);
/// The first that has all these names.
std::optional<FeatureSet> feature_set_with(std::span<const std::string> names);

/// Each ends its line.
std::string csv_header(Columns columns);
void append_csv_line(const Connection& connection, Columns columns, std::string& text);

Document table_of(std::span<const Connection> connections, Columns columns,
                  const std::string& name);

}  // namespace mscred::capture
