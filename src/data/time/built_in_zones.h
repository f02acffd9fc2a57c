#pragma once

namespace mscred {

/// From now on, cctz takes a zone that the system lacks from the program's own copy. The system's
/// come first, as they get updates.
void use_built_in_zones();

}  // namespace mscred
