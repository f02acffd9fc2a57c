#pragma once

#include "data/table/layout.h"

namespace mscred {

/// As `find_layout`, but records need hold no number, and none is taken for a line of units.
Layout find_record_layout(const TextFile& file);

/// The place of a column. Throws `InputError`, which names the closest and says `need`.
std::size_t place_of(const Layout& layout, const std::string& name, const std::string& file,
                     std::string_view need);

}  // namespace mscred
