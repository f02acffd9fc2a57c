#pragma once

#include "capture/pcap_handle.h"

namespace mscred::capture {

/// A network interface that is listened to. Only the start of each frame leaves the kernel.
class LiveInterface {
 public:
  /// Throws `InputError` if there is none, or this process may not listen.
  LiveInterface(const std::string& name, const std::string& filter);

  /// Adds frames for about a second, and brings the meter's clock up to date. Throws `Error` if the
  /// interface has gone.
  void read_a_while(FlowMeter& meter);
  /// The meter's, with the drops.
  CaptureCounts counts(const FlowMeter& meter);

 private:
  std::string name_;
  PcapHandle handle_;
  std::size_t drops_ = 0;
};

}  // namespace mscred::capture
