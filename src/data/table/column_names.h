#pragma once

#include "data/table/layout.h"

namespace mscred {

/// Sets the names of a layout that has all else, and cuts its contents to them.
void name_columns(Layout& layout, const std::string& file);

}  // namespace mscred
