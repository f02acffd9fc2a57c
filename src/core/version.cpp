#include "core/version.h"

namespace mscred {

std::string_view program_version() {
  return MSCRED_VERSION;
}

}  // namespace mscred
