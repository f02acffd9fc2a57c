#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/readings.h"
#include "data/sheets/sheet.h"

namespace mscred {

/// The names of the columns to train on: those that hold numbers in any of the sheets.
std::vector<std::string> choose_signals(std::span<const Sheet> sheets, const ReadOptions& options);

/// Notes the missing values of `signals`, and records why each column not in `used` is left out.
void account_for_columns(Sheet& sheet, std::span<const Column* const> signals,
                         std::span<const Column* const> used, const ReadOptions& options,
                         std::vector<SkippedColumn>& skipped);

}  // namespace mscred
