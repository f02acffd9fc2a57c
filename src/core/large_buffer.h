#pragma once

#include <cstddef>
#include <span>

namespace mscred {

/// Asks for huge pages, if the memory is large enough to gain from them.
void advise_huge_pages(void* start, std::size_t bytes);

/// Gives the pages of values that are no longer needed back to the system. They may turn into 0.
void discard_pages(std::span<double> values);

/// For a buffer that will be filled: it then takes far fewer page faults.
template <class Container>
void reserve_large(Container& buffer, std::size_t count) {
  buffer.reserve(count);
  advise_huge_pages(buffer.data(), count * sizeof(*buffer.data()));
}

}  // namespace mscred
