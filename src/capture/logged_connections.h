#pragma once

#include "capture/connection.h"
#include "formats/document.h"

namespace mscred::capture {

/// Of Zeek's or Suricata's log. Throws `InputError` with the line for a record that is none.
std::vector<Connection> logged_connections(const Document& log);

/// Such a log with the columns of `mscred capture`, if a model has learnt from those. Any other
/// table stays as it is.
Document with_columns_for(std::span<const std::string> features, Document table);

}  // namespace mscred::capture
