#pragma once

#include <cstddef>

namespace mscred {

/// The most float32 operations a second that these threads reach on values in registers, with the
/// processor's widest vectors. A multiply-add counts as two. It takes a fifth of a second.
double measure_fma_peak(std::size_t threads);

}  // namespace mscred
