#pragma once

#include "capture/flow_meter.h"
#include "core/stop.h"
#include "formats/format.h"

namespace mscred::capture {

// Each reads pcap, pcapng, or Zeek's or Suricata's log, also compressed, and returns warnings. They
// throw `InputError` for anything else.

/// Or standard input for "-". A capture is never in memory whole.
std::vector<std::string> read_capture_file(const std::filesystem::path& path,
                                           const std::string& filter, FlowMeter& meter,
                                           StopRequest stop);

std::vector<std::string> read_capture_bytes(RawFile file, std::size_t most_bytes, FlowMeter& meter,
                                            StopRequest stop);

}  // namespace mscred::capture
