#pragma once

#include "data/table/layout.h"

namespace mscred {

/// Makes the second "flow" into "flow (2)", and so on. Returns the new names.
std::vector<std::string> number_repeats(std::vector<std::string>& names);

/// Sets the names of a layout that has all else, and cuts its contents to them.
void name_columns(Layout& layout, const std::string& file);

}  // namespace mscred
