#pragma once

#include <span>

#include "data/sheets/sheet.h"

namespace mscred {

/// Files that cover the same period are parts of one machine, so their names must tell their
/// columns apart. A lone "value" takes its file's name, and a column in one of several folders
/// becomes "folder\column". For a model, a column gets whichever such name the model has.
void name_by_file(std::span<Sheet> sheets, const ReadOptions& options);

}  // namespace mscred
