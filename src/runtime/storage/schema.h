#pragma once

#include <span>

#include "runtime/storage/sql.h"

namespace mscred::runtime {

struct SchemaStep {
  const char* script = "";
  void (*then)(Sql&) = nullptr;  ///< for what SQL cannot convert
};

/// They take the database from each version to the next, from an empty one on. A released step
/// never changes.
std::span<const SchemaStep> schema_steps();

/// Turns the values of version 3's rows and journal into version 4's readings.
void move_values_to_chunks(Sql& sql);

/// Runs the steps that the database lacks, within the caller's transaction.
void migrate(Sql& sql, std::span<const SchemaStep> steps, const std::string& name);

}  // namespace mscred::runtime
