#include <fmt/format.h>

#include <fstream>

#include "capture/columns.h"
#include "capture/pcap_file.h"
#include "capture/pcap_interface.h"
#include "cli/flags.h"
#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "core/atomic_file.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "data/time/time_flags.h"
#include "formats/json/json.h"

namespace mscred::cli {
namespace {

/// Writes the connections that a meter finds.
class ConnectionWriter {
 public:
  ConnectionWriter(capture::FeatureSet features, capture::ConnectionTable::Limits limits,
                   std::function<void(std::string_view)> write)
      : columns_(capture::columns_of(features)),
        write_(std::move(write)),
        text_(capture::csv_header(columns_)),
        recent_(features == capture::FeatureSet::kdd),
        meter_(recent_, [this](const capture::Connection& one) { add(one); }, limits) {}

  capture::FlowMeter& meter() { return meter_; }

  void flush() {
    write_(text_);
    text_.clear();
  }

 private:
  void add(const capture::Connection& connection) {
    constexpr size_t kBlockBytes = size_t{1} << 16U;
    capture::append_csv_line(connection, columns_, text_);
    if (text_.size() >= kBlockBytes) flush();
  }

  capture::Columns columns_;
  std::function<void(std::string_view)> write_;
  std::string text_;
  capture::RecentConnections recent_;
  capture::FlowMeter meter_;
};

capture::CaptureCounts capture_files(const CaptureCommand& command,
                                     std::vector<std::string>& notes) {
  const StopRequest stop = catch_interrupts();
  AtomicFile out(command.out);
  ConnectionWriter writer(command.features, {}, [&](std::string_view text) { out.write(text); });
  for (const std::filesystem::path& file : command.files)
    std::ranges::move(capture::read_capture_file(file, command.filter, writer.meter(), stop),
                      std::back_inserter(notes));
  writer.meter().finish();
  writer.flush();
  out.commit();
  return writer.meter().counts();
}

/// What it has seen cannot be read again, so it is written as it comes.
capture::CaptureCounts capture_live(const CaptureCommand& command, const Console& console) {
  const std::int64_t length = command.duration.empty()
                                  ? INT64_MAX
                                  : parse_length("`duration`", command.duration, TimeKind::utc);
  capture::LiveInterface interface(command.interface, command.filter);
  const StopRequest stop = catch_interrupts();
  std::ofstream out(command.out);
  ConnectionWriter writer(
      command.features, capture::FlowMeter::kLiveLimits, [&](std::string_view text) {
        if (!(out << text << std::flush))
          throw Error(fmt::format("cannot write {}: {}.", printable(path_name(command.out)),
                                  std::generic_category().message(errno)));
      });
  console.note(fmt::format("listening on {}. Ctrl-C ends it.", quote(command.interface)));
  std::exception_ptr failure;
  try {
    for (const std::int64_t start = ticks_now();
         !stop.requested() && ticks_now() - start < length;) {
      writer.flush();
      interface.read_a_while(writer.meter());
      writer.meter().take_totals();
    }
  } catch (const Error&) {
    failure = std::current_exception();
  }
  writer.meter().finish();
  writer.flush();
  if (failure) std::rethrow_exception(failure);
  return interface.counts(writer.meter());
}

}  // namespace

void add_flags(CLI::App& app, CaptureCommand& command) {
  CLI::Option* files = app.add_option("FILE", command.files,
                                      "pcap or pcapng, Zeek's conn.log or Suricata's eve.json, "
                                      "oldest first; - for standard input")
                           ->type_name("");
  CLI::Option* interface = app.add_option("-i,--interface", command.interface,
                                          "Listen on this in place of files; it needs CAP_NET_RAW")
                               ->excludes(files);
  add_path(app, "-o,--out", command.out, "The CSV file to write, with a line for each connection")
      ->required();
  add_choice(app, "--features", command.features, capture::kFeatureSetNames,
             "kdd gives the 28 columns of NSL-KDD that headers can");
  app.add_option("--filter", command.filter, "Take only the packets that fit, as in tcpdump");
  app.add_option("--duration", command.duration, "Stop listening after so long, such as 10min")
      ->needs(interface);
}

Exit run(const CaptureCommand& command, const Console& console) {
  if (command.files.empty() && command.interface.empty())
    refuse("name capture files, or else an `interface`.");
  check_outputs({command.out}, command.files);
  std::vector<std::string> notes;
  const capture::CaptureCounts counts =
      command.files.empty() ? capture_live(command, console) : capture_files(command, notes);
  note_losses(counts, notes);
  console.announce(notes);
  console.result(
      {{"connections", counts.connections},
       {"packets", counts.packets},
       {"not_ip", counts.not_ip},
       {"skipped", counts.skipped},
       {"drops", counts.drops},
       {"evicted", counts.evicted},
       {"warnings", notes}},
      fmt::format("Wrote {}: {}{}.\n", printable(path_name(command.out)),
                  counted(counts.connections, "connection"),
                  counts.packets > 0 ? " from " + counted(counts.packets, "packet") : ""));
  return Exit::done;
}

}  // namespace mscred::cli
