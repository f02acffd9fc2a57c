#pragma once

#include <memory>

#include "kernels/backend.h"

namespace mscred {

/// Takes two tiny models through every operation on both back ends, in some milliseconds. Throws
/// `Error` unless they agree within their rounding.
void require_agreement(const std::shared_ptr<const Backend>& tested,
                       const std::shared_ptr<const Backend>& trusted);

}  // namespace mscred
