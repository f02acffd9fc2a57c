#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "data/table.h"

namespace mscred {

/// Takes the column `name` out of the table, as a 0 or 1 for each row, in the file's order. Throws
/// for any other value, and if the column is one of the `signals`.
std::vector<std::uint8_t> take_labels(Table& table, const std::string& name,
                                      std::span<const std::string> signals);

}  // namespace mscred
