#pragma once

#include <chrono>
#include <cstddef>

namespace mscred {

/// Two for each of the streams that the default settings allow.
inline constexpr std::size_t kMostConnections = 4000;
inline constexpr std::size_t kMostHeaderBytes = std::size_t{16} << 10U;
inline constexpr std::size_t kSmallBodyBytes = std::size_t{64} << 10U;
inline constexpr std::size_t kLargeBodyBytes = std::size_t{16} << 20U;
/// Of all the large bodies that are arriving or being worked on.
inline constexpr std::size_t kMostBodyBytesAtOnce = 32 * kLargeBodyBytes;
/// A WebSocket client that falls further behind is dropped.
inline constexpr std::size_t kMostBacklogBytes = std::size_t{16} << 20U;
/// Between requests. A load balancer must close first, or it answers 502 for a request that meets
/// our closing. AWS's keep a connection for 60 s, and Google's for 600 s.
inline constexpr std::chrono::seconds kIdleTime{620};
/// For a request's head, from its first byte.
inline constexpr std::chrono::seconds kHeadTime{30};
/// For a body, in either direction.
inline constexpr std::chrono::seconds kTransferTime{120};
/// For requests under way at a stop. SageMaker kills after 30 s.
inline constexpr std::chrono::seconds kDrainTime{20};

}  // namespace mscred
