#include "core/large_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace mscred {

void advise_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, start, bytes) == nullptr) return;
  madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void discard_pages(std::span<double> values) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* start = values.data();
  std::size_t bytes = values.size_bytes();
  if (std::align(page, page, start, bytes) != nullptr)
    madvise(start, bytes / page * page, MADV_DONTNEED);
}

}  // namespace mscred
