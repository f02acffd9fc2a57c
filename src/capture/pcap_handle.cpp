#include "capture/pcap_handle.h"

#include <pcap/pcap.h>

#include "core/refuse.h"
#include "core/text.h"
#include "data/time/timeline.h"

namespace mscred::capture {
namespace {

class BpfProgram {
 public:
  BpfProgram(const PcapHandle& handle, const std::string& filter) {
    if (pcap_compile(handle.get(), &program, filter.c_str(), 1, PCAP_NETMASK_UNKNOWN) != 0)
      refuse("the filter {} cannot be used: {}. It is written as for tcpdump.", quote(filter),
             handle.fault());
  }
  ~BpfProgram() { pcap_freecode(&program); }
  BpfProgram(const BpfProgram&) = delete;
  BpfProgram& operator=(const BpfProgram&) = delete;

  bpf_program program{};
};

/// Negative for a time that cannot be.
std::int64_t ticks_of(const timeval& time, std::int64_t fraction_ticks) {
  constexpr std::int64_t kMostSeconds = 5'000'000'000;
  return time.tv_sec < 0 || time.tv_sec > kMostSeconds
             ? -1
             : time.tv_sec * kTicksPerUnit + time.tv_usec * fraction_ticks;
}

}  // namespace

PcapHandle::PcapHandle(pcap* handle, std::string name)
    : handle_(handle, pcap_close), name_(std::move(name)) {
  if (!handle_) throw std::bad_alloc();
}

void PcapHandle::prepare(const std::string& filter) const {
  if (const int link_type = pcap_datalink(get()); !knows_link_type(link_type)) {
    refuse(
        "{} has frames of the kind {}. Ethernet, Linux cooked, PPP, loopback and raw IP are read.",
        name_, quote(pcap_datalink_val_to_description_or_dlt(link_type)));
  }
  if (filter.empty()) return;
  if (BpfProgram compiled(*this, filter); pcap_setfilter(get(), &compiled.program) != 0)
    refuse("{}: {}.", name_, fault());
}

std::optional<int> PcapHandle::dispatch(int most, FlowMeter& meter) const {
  const int link_type = pcap_datalink(get());
  const std::int64_t fraction_ticks =
      pcap_get_tstamp_precision(get()) == PCAP_TSTAMP_PRECISION_NANO ? 1 : 1000;
  for (int count = 0; count < most; ++count) {
    pcap_pkthdr* header = nullptr;
    const std::uint8_t* bytes = nullptr;
    const int status = pcap_next_ex(get(), &header, &bytes);
    if (status != 1) return status == PCAP_ERROR ? std::nullopt : std::optional(count);
    meter.add(
        {ticks_of(header->ts, fraction_ticks), link_type, {bytes, header->caplen}, header->len});
  }
  return most;
}

std::string PcapHandle::fault() const {
  return printable(pcap_geterr(get()));
}

void check_filter(const std::string& filter) {
  const BpfProgram compiled(PcapHandle(pcap_open_dead(DLT_EN10MB, UINT16_MAX), ""), filter);
}

}  // namespace mscred::capture
