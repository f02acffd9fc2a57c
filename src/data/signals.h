#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/reader.h"
#include "data/table.h"

namespace mscred {

/// The names of the columns to train on: those that hold numbers in any of the tables.
std::vector<std::string> choose_signals(std::span<const Table> tables, const ReadOptions& options);

/// Hands over the values of each named signal, and notes missing values and the other columns.
std::vector<std::vector<double>> take_signals(Table& table, std::span<const std::string> names,
                                              const ReadOptions& options);

}  // namespace mscred
