#pragma once

#include "sources/series_batch.h"

namespace mscred::sources {

/// A request of Prometheus's remote write, version 1. A malformed series is skipped. Throws
/// `InputError` only for the body as a whole.
SeriesBatch read_remote_write(std::string_view body);

}  // namespace mscred::sources
