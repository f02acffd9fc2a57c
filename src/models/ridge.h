#pragma once

#include <span>
#include <vector>

namespace mscred {

/// The weights that best give each row's last number from those before it. `rows` is
/// [count, inputs + 1], standardised.
std::vector<double> fit_ridge(std::span<const double> rows, std::size_t inputs);

}  // namespace mscred
