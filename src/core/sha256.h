#pragma once

#include <cstddef>
#include <cstdio>
#include <span>
#include <string>

namespace mscred {

/// 64 lower-case hexadecimal digits.
std::string sha256(std::span<const std::byte> bytes);

/// Of the rest of the file, which it reads a block at a time.
std::string sha256_of_file(std::FILE* file);

template <class Range>
std::string sha256_of(const Range& values) {
  return sha256(std::as_bytes(std::span(values)));
}

}  // namespace mscred
