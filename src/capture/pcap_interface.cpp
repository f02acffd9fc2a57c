#include "capture/pcap_interface.h"

#include <pcap/pcap.h>
#include <poll.h>

#include <chrono>

#include "core/refuse.h"
#include "core/text.h"
#include "data/time/timeline.h"

namespace mscred::capture {
namespace {

constexpr int kHeaderBytes = 256;
constexpr int kKernelBufferBytes = 64 << 20;
// The kernel hands over a block that is not full after so long.
constexpr int kBlockMilliseconds = 100;
constexpr int kFramesBetweenLooks = 10'000;

pcap* create_capture(const std::string& name) {
  std::array<char, PCAP_ERRBUF_SIZE> fault{};
  pcap* const handle = pcap_create(name.c_str(), fault.data());
  if (handle == nullptr) refuse("cannot listen on {}: {}.", quote(name), printable(fault.data()));
  return handle;
}

}  // namespace

LiveInterface::LiveInterface(const std::string& name, const std::string& filter)
    : name_(name), handle_(create_capture(name), quote(name)) {
  pcap* const handle = handle_.get();
  pcap_set_snaplen(handle, kHeaderBytes);
  pcap_set_promisc(handle, 1);
  pcap_set_buffer_size(handle, kKernelBufferBytes);
  pcap_set_timeout(handle, kBlockMilliseconds);
  const int status = pcap_activate(handle);
  if (status == PCAP_ERROR_PERM_DENIED || status == PCAP_ERROR_PROMISC_PERM_DENIED) {
    refuse(
        "listening on {} needs the capability CAP_NET_RAW, and no other. Give it with setcap "
        "cap_net_raw+ep on the program, or with AmbientCapabilities in a systemd unit.",
        quote(name));
  }
  if (status == PCAP_ERROR_NO_SUCH_DEVICE)
    refuse("there is no interface {}. ip link lists them.", quote(name));
  if (status < 0)
    refuse("cannot listen on {}: {}.", quote(name),
           status == PCAP_ERROR ? handle_.fault() : pcap_statustostr(status));
  handle_.prepare(filter);
  if (std::array<char, PCAP_ERRBUF_SIZE> fault{}; pcap_setnonblock(handle, 1, fault.data()) != 0)
    throw Error(fault.data());
}

void LiveInterface::read_a_while(FlowMeter& meter) {
  using std::chrono::steady_clock;
  for (const auto end = steady_clock::now() + std::chrono::seconds(1); steady_clock::now() < end;) {
    const std::optional<int> count = handle_.dispatch(kFramesBetweenLooks, meter);
    if (!count)
      throw Error(fmt::format("listening on {} has failed: {}.", quote(name_), handle_.fault()));
    if (count == kFramesBetweenLooks) continue;
    meter.advance(ticks_now() - kTicksPerUnit);
    pollfd readable{pcap_get_selectable_fd(handle_.get()), POLLIN};
    poll(&readable, 1, kBlockMilliseconds);
  }
}

CaptureCounts LiveInterface::counts(const FlowMeter& meter) {
  // The system's count has 32 bits.
  if (pcap_stat now{}; pcap_stats(handle_.get(), &now) == 0)
    drops_ += now.ps_drop - static_cast<unsigned>(drops_);
  CaptureCounts counts = meter.counts();
  counts.drops = drops_;
  return counts;
}

}  // namespace mscred::capture
