#pragma once

#include <string>
#include <vector>

#include "data/table.h"

namespace mscred {

/// Throws for a table with one reading in each row, and a column that says of which signal.
void refuse_long_layout(const Table& table);

/// Puts the table's times and lines oldest first, and returns true if that reversed them. Notes a
/// few times that are out of order, and throws for many.
bool order_rows(Table& table);

/// Notes on gaps and uneven steps.
std::vector<std::string> describe_steps(const Timeline& times);

}  // namespace mscred
