#pragma once

#include "capture/fragments.h"

namespace mscred::capture {

/// Reads the headers of frames. It checks no checksum, as network cards fill those in later.
class Decoder {
 public:
  /// None for what is not IP, is malformed, or is a fragment that completes nothing.
  std::optional<Packet> decode(const Frame& frame);
  void finish() { fragments_.abandon_all(); }

  std::size_t not_ip() const { return not_ip_; }
  /// With those whose headers were cut, and fragments that stayed alone.
  std::size_t malformed() const { return malformed_ + fragments_.abandoned(); }

 private:
  Fragments fragments_;
  std::size_t not_ip_ = 0;
  std::size_t malformed_ = 0;
};

}  // namespace mscred::capture
