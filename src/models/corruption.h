#pragma once

#include <functional>
#include <vector>

#include "core/random.h"

namespace mscred {

/// Gives all of an objective's rows as the network is to see them in one epoch. It leaves the
/// held-out ones as they are.
using Corruption = std::function<std::vector<float>(Random&)>;

}  // namespace mscred
