#include "capture/pcap_file.h"

#include <archive.h>
#include <pcap/pcap.h>
#include <stdio_ext.h>

#include "capture/logged_connections.h"
#include "capture/pcap_handle.h"
#include "core/ascii.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/connection_logs/connection_log_format.h"
#include "formats/json/json.h"

namespace mscred::capture {
namespace {

constexpr std::size_t kReadBlockBytes = std::size_t{1} << 17U;
constexpr int kFramesBetweenStops = 100'000;

/// The bytes of a file that may be compressed.
class UnpackedStream {
 public:
  UnpackedStream(std::string name, std::size_t most_bytes, const std::function<int(archive*)>& open)
      : left_(most_bytes) {
    start.name = std::move(name);
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    archive_entry* entry = nullptr;
    const int status = open(archive_.get()) < ARCHIVE_OK
                           ? ARCHIVE_FATAL
                           : archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) refuse("{} is empty.", start.name);
    if (status < ARCHIVE_OK || (!extend_start() && has_failed_)) refuse_fault();
  }

  /// Returns false at the end.
  bool extend_start() {
    std::string block(kReadBlockBytes, '\0');
    const ssize_t count = read_on(block.data(), block.size());
    if (count > 0) start.bytes.append(block, 0, static_cast<std::size_t>(count));
    return count > 0;
  }

  /// All of it, from its start.
  std::FILE* as_file() {
    const auto read = [](void* self, char* to, std::size_t size) -> ssize_t {
      UnpackedStream& stream = *static_cast<UnpackedStream*>(self);
      const std::size_t count = stream.start.bytes.copy(to, size, stream.given_);
      stream.given_ += count;
      return count > 0 ? static_cast<ssize_t>(count) : stream.read_on(to, size);
    };
    std::FILE* const file = fopencookie(this, "r", {.read = read});
    if (file == nullptr) throw std::bad_alloc();
    std::setvbuf(file, buffer_.data(), _IOFBF, buffer_.size());
    __fsetlocking(file, FSETLOCKING_BYCALLER);
    return file;
  }

  bool has_failed() const { return has_failed_; }
  bool is_too_large() const { return left_ == 0; }

  [[noreturn]] void refuse_fault() const {
    if (is_too_large()) refuse("{} is over the limit of its size. Split it up.", start.name);
    const int error = archive_errno(archive_.get());
    refuse("cannot read {}: {}.", start.name,
           error > 0 && error != EILSEQ ? std::generic_category().message(error)
                                        : "it is cut short or damaged");
  }

  RawFile start;

 private:
  ssize_t read_on(char* to, std::size_t size) {
    const ssize_t count = has_failed_ || is_too_large()
                              ? -1
                              : archive_read_data(archive_.get(), to, std::min(size, left_));
    has_failed_ = count < 0;
    left_ -= has_failed_ ? 0 : static_cast<std::size_t>(count);
    return count;
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::vector<char> buffer_ = std::vector<char>(kReadBlockBytes);
  std::size_t left_;
  std::size_t given_ = 0;
  bool has_failed_ = false;
};

/// Returns whether there was such a line, as in a log that is still being written.
bool drop_cut_line(std::string& text) {
  const std::size_t end = text.rfind('\n');
  if (end == kNowhere || end == 0) return false;
  const std::string_view last = std::string_view(text).substr(end + 1);
  const std::string_view before =
      std::string_view(text).substr(0, end).substr(text.rfind('\n', end - 1) + 1);
  const bool is_whole = last.starts_with('{') ? Json::accept(last)
                                              : last.empty() || last[0] == '#' ||
                                                    std::ranges::count(last, '\t') >=
                                                        std::ranges::count(before, '\t') -
                                                            (before.starts_with('#') ? 1 : 0);
  if (!is_whole) text.resize(end + 1);
  return !is_whole;
}

bool has_connections(const std::string& log) {
  if (log.find("\"id.orig_h\"") != kNowhere || log.find("\"pkts_toserver\"") != kNowhere)
    return true;
  // With tabs, a record starts with its time.
  return std::ranges::adjacent_find(
             log, [](char one, char next) { return one == '\n' && is_digit(next); }) != log.end();
}

std::vector<std::string> read_log(UnpackedStream& stream, const std::string& filter,
                                  FlowMeter& meter) {
  if (!filter.empty())
    refuse("{} is a log, and `filter` applies only to packets.", stream.start.name);
  while (stream.extend_start()) {
    if (stream.start.bytes.size() > FormatOptions().most_bytes)
      refuse("{} is over the limit of 4 GiB for a log. Split it up.", stream.start.name);
  }
  if (stream.is_too_large()) stream.refuse_fault();
  std::vector<std::string> notes;
  if (drop_cut_line(stream.start.bytes) || stream.has_failed())
    add_note(notes, "{} is cut short, and only its whole lines were read.", stream.start.name);
  if (has_connections(stream.start.bytes)) {
    meter.add_logged(logged_connections(ConnectionLogFormat().read(std::move(stream.start), {})));
  } else {
    add_note(notes, "{} has no connections.", stream.start.name);
  }
  return notes;
}

std::vector<std::string> read_stream(UnpackedStream& stream, const std::string& filter,
                                     FlowMeter& meter, StopRequest stop) {
  if (ConnectionLogFormat().recognises(stream.start)) return read_log(stream, filter, meter);
  const std::string& name = stream.start.name;
  std::array<char, PCAP_ERRBUF_SIZE> fault{};
  std::FILE* const file = stream.as_file();
  pcap* const opened =
      pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, fault.data());
  if (opened == nullptr) {
    std::fclose(file);
    refuse("{} is no pcap or pcapng file, and no log of Zeek's or Suricata's connections ({}).",
           name, printable(fault.data()));
  }
  const PcapHandle handle(opened, name);
  handle.prepare(filter);
  const std::size_t before = meter.counts().packets;
  std::optional<int> count;
  while ((count = handle.dispatch(kFramesBetweenStops, meter)) == kFramesBetweenStops)
    stop.throw_if_requested();
  if (count) return {};
  if (stream.is_too_large()) stream.refuse_fault();
  if (handle.fault().starts_with("an interface has")) {
    refuse(
        "{} was captured on interfaces that differ ({}). Save each one's packets apart, with "
        "tshark -Y frame.interface_id==0.",
        name, handle.fault());
  }
  return {fmt::format("{} is cut short or damaged after {}, and only those were read ({}).", name,
                      counted(meter.counts().packets - before, "packet"),
                      stream.has_failed() ? "it cannot be unpacked further" : handle.fault())};
}

}  // namespace

std::vector<std::string> read_capture_file(const std::filesystem::path& path,
                                           const std::string& filter, FlowMeter& meter,
                                           StopRequest stop) {
  UnpackedStream stream(path == "-" ? "standard input" : printable(path_name(path), 1000), SIZE_MAX,
                        [&](archive* reader) {
                          return archive_read_open_filename(
                              reader, path == "-" ? nullptr : path.c_str(), kReadBlockBytes);
                        });
  return read_stream(stream, filter, meter, stop);
}

std::vector<std::string> read_capture_bytes(RawFile file, std::size_t most_bytes, FlowMeter& meter,
                                            StopRequest stop) {
  UnpackedStream stream(file.name, most_bytes, [&](archive* reader) {
    return archive_read_open_memory(reader, file.bytes.data(), file.bytes.size());
  });
  return read_stream(stream, "", meter, stop);
}

}  // namespace mscred::capture
