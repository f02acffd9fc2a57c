#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/feed/sample_batch.h"

namespace mscred {

/// Packs a set of samples without loss: a reading of five digits takes about two bytes.
/// docs/model-file.md describes the format.
std::string pack_samples(std::span<const Sample> samples);
/// Throws `InputError` for damaged bytes.
std::vector<Sample> unpack_samples(std::string_view bytes);

/// With zlib. The second throws `InputError` for damaged bytes.
std::string deflated(std::string_view bytes);
std::string inflated(std::string_view bytes);

}  // namespace mscred
