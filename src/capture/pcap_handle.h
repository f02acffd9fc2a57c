#pragma once

#include <memory>

#include "capture/flow_meter.h"

struct pcap;

namespace mscred::capture {

/// An open file or interface.
class PcapHandle {
 public:
  /// `name` is for messages.
  PcapHandle(pcap* handle, std::string name);

  pcap* get() const { return handle_.get(); }
  /// Throws `InputError` for a filter with a mistake, or frames of an unknown kind.
  void prepare(const std::string& filter) const;
  /// Hands over up to so many frames. Returns how many, or none at a fault.
  std::optional<int> dispatch(int most, FlowMeter& meter) const;
  std::string fault() const;

 private:
  std::unique_ptr<pcap, void (*)(pcap*)> handle_;
  std::string name_;
};

/// Throws `InputError` unless it is a filter for Ethernet.
void check_filter(const std::string& filter);

}  // namespace mscred::capture
