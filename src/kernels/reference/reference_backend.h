#pragma once

#include <memory>

#include "kernels/backend.h"

namespace mscred {

/// Plain loops in double precision, on one thread: what every other back end is tested against.
std::shared_ptr<const Backend> make_reference_backend();

}  // namespace mscred
