// Any bytes become connections, or are refused with an InputError.

#include <cstdint>

#include "capture/columns.h"
#include "capture/pcap_file.h"
#include "mscred/error.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mscred::capture;
  RecentConnections recent(true);
  std::string text;
  FlowMeter meter(recent,
                  [&](const Connection& one) {
                    for (const FeatureSet set : {FeatureSet::flow, FeatureSet::kdd})
                      append_csv_line(one, columns_of(set), text);
                  },
                  {.connections = 4});
  // libpcap's buffer would hide a read beyond a frame's end.
  for (const int link_type : {1, 9, 12, 113})
    meter.add({0, link_type, {data, size}, size + size % 2 * 2000});
  try {
    read_capture_bytes({"the capture", {data, data + size}}, std::size_t{1} << 20U, meter, {});
  } catch (const mscred::InputError&) {
    return 0;
  }
  meter.finish();
  return 0;
}
