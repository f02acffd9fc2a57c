#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "cli/flags.h"
#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "core/atomic_file.h"
#include "core/refuse.h"
#include "core/stop.h"
#include "core/text.h"
#include "data/feed/line_feed.h"
#include "store/model_file.h"
#include "store/result_json.h"
#include "store/state_file.h"

namespace mscred::cli {
namespace {

/// Standard input's lines as soon as they come, with any line ends.
class InputLines {
 public:
  explicit InputLines(StopRequest stop) : stop_(stop) {}

  /// Waits for input, and returns the lines that it completes. None at the end, or on a stop.
  std::optional<std::vector<std::string>> next();
  /// What followed the last line end, once the input has ended.
  std::string unfinished() const { return ended_ ? partial_ : ""; }

 private:
  StopRequest stop_;
  std::string partial_;
  bool after_return_ = false;
  bool ended_ = false;
};

std::optional<std::vector<std::string>> InputLines::next() {
  constexpr std::size_t kLongestLine = std::size_t{16} << 20U;
  constexpr int kStopCheckMilliseconds = 200;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  do {
    if (ended_ || stop_.requested()) return std::nullopt;
  } while (poll(&input, 1, kStopCheckMilliseconds) <= 0);

  std::string block(std::size_t{1} << 16U, '\0');
  const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
  if (count < 0)
    refuse("standard input cannot be read: {}.", std::generic_category().message(errno));
  block.resize(static_cast<std::size_t>(count));
  std::vector<std::string> lines;
  for (const char byte : block) {
    if (std::exchange(after_return_, byte == '\r') && byte == '\n') continue;
    if (byte == '\n' || byte == '\r') {
      lines.push_back(std::exchange(partial_, {}));
    } else {
      partial_ += byte;
    }
  }
  if (partial_.size() > kLongestLine)
    throw InputError("a line of standard input is longer than the limit of 16 MiB.");
  ended_ = count == 0;
  return lines;
}

class Watch {
 public:
  Watch(const WatchCommand& command, const Console& console)
      : command_(command),
        console_(console),
        model_(load_model(command.model)),
        monitor_(model_, command.device.open(Device::kLiveWork, console.notes()),
                 command.reorder_steps),
        feed_("standard input", monitor_.read_options(command.options, /*strict=*/false)) {
    if (command.state.empty() || !exists(command.state) ||
        load_state(monitor_, model_, command.state))
      return;
    console.note(fmt::format("{} is of another model, so this one warms up again.",
                             printable(command.state.string())));
  }

  /// Takes lines that came together. Their results are out before the state that has them.
  void take(std::span<const std::string> lines) {
    for (const std::string& line : lines) {
      try {
        gather(line);
      } catch (const InputError& error) {
        if (feed_.is_hopeless()) throw;
        skip_line(error.what());
      }
    }
    score();
    save();
  }

  /// `unfinished` is a last line with no line end.
  Exit finish(const std::string& unfinished) {
    if (!unfinished.empty() && command_.state.empty()) take({&unfinished, 1});
    if (!unfinished.empty() && !command_.state.empty()) take_unfinished(unfinished);
    feed_.finish();
    note_late_rows();
    // With a state, the rest of an open step may yet come.
    if (command_.state.empty()) {
      monitor_.finish(print_);
    } else if (!waiting_note_.empty()) {
      console_.note(waiting_note_);
    }
    return skipped_a_line_ ? Exit::bad_input : Exit::done;
  }

 private:
  void save() {
    if (command_.state.empty()) return;
    if (std::exchange(changed_, false) || monitor_.must_serialize())
      write_whole_file(command_.state, state_bytes(monitor_, model_));
  }

  void skip_line(std::string_view fault) {
    fmt::print(stderr, "error: {} The line is skipped.\n", with_flags(fault));
    skipped_a_line_ = true;
  }

  /// The logger may be in the midst of writing it.
  void take_unfinished(const std::string& line) {
    SampleBatch batch = feed_.add_unfinished(line, monitor_.intake().next_time());
    try {
      monitor_.require_fit(batch);
    } catch (const InputError&) {
      batch.samples.clear();
    }
    if (batch.kind != TimeKind::row_number || batch.samples.empty())
      console_.note("the last line has no line end, and is left for the next run.");
    changed_ = changed_ || !batch.samples.empty();
    const TimeKind kind = batch.kind;
    account_for(monitor_.push_unfinished(std::move(batch), print_), kind);
    save();
  }

  void gather(const std::string& line) {
    const bool has_waiting = !waiting_.samples.empty();
    SampleBatch batch =
        feed_.add(line, has_waiting ? waiting_.samples.back().time : monitor_.intake().next_time());
    for (const std::string& fault : feed_.take_faults()) skip_line(fault);
    note_once(batch);
    if (batch.samples.empty()) return;
    if (has_waiting && batch.kind != waiting_.kind) score();
    batch.samples.insert(batch.samples.begin(), waiting_.samples.begin(), waiting_.samples.end());
    monitor_.require_fit(batch);
    waiting_ = batch;
    // The first times choose the grid together, if they are there already.
    std::set<std::int64_t> times;
    for (const Sample& sample : waiting_.samples) times.insert(sample.time);
    if (monitor_.intake().settled() || batch.kind == TimeKind::row_number ||
        times.size() >= kTimesThatShowAGrid)
      score();
  }

  void score() {
    SampleBatch batch = std::exchange(waiting_, {});
    if (!batch.samples.empty()) account_for(monitor_.push(batch, print_), batch.kind);
  }

  void account_for(const Delivery& delivery, TimeKind kind) {
    monitor_.take_events();
    for (const Sample& sample : delivery.late) {
      if (late_rows_++ > 0) continue;
      console_.note(fmt::format("the row of {} is late or repeated, and is skipped.",
                                time_text(sample.time, kind)));
    }
    if (!delivery.taken.empty()) {
      changed_ = true;
      waiting_note_.clear();
      note_late_rows();
    }
    for (const std::string& note : delivery.notes) console_.note(note);
    if (!delivery.waiting.empty()) waiting_note_ = delivery.waiting_note(kind);
    skipped_a_line_ = skipped_a_line_ || delivery.future > 0;
  }

  void note_late_rows() {
    if (late_rows_ > 1)
      console_.note(fmt::format("so were the next {}.", counted(late_rows_ - 1, "row")));
    late_rows_ = 0;
  }

  /// Each row would repeat its notes, but for their numbers. Each signal's first gap gets its own.
  void note_once(const SampleBatch& batch) {
    constexpr size_t kMostNotes = 50;
    const size_t known = ever_missing_.size();
    ever_missing_.insert(batch.missing.begin(), batch.missing.end());
    for (const std::string& note : batch.notes) {
      std::string gist = note;
      std::erase_if(gist, [](char letter) { return letter >= '0' && letter <= '9'; });
      const bool is_new = noted_.size() < kMostNotes && noted_.insert(gist).second;
      if (is_new || ever_missing_.size() > known) console_.note(note);
    }
  }

  const WatchCommand& command_;
  const Console& console_;
  Model model_;
  Monitor monitor_;
  LineFeed feed_;
  SampleBatch waiting_;
  std::set<std::string> noted_;
  std::set<std::string> ever_missing_;
  std::string waiting_note_;
  size_t late_rows_ = 0;
  bool changed_ = false;
  bool skipped_a_line_ = false;
  Monitor::Sink print_ = [this](const LiveRow& row) {
    const TimeKind kind = monitor_.intake().kind().value_or(TimeKind::row_number);
    Console::print_now(json_text(RowResult::of(row.time, row.score, model_).json(kind)) + '\n');
  };
};

}  // namespace

void add_flags(CLI::App& app, WatchCommand& command) {
  add_path(app, "MODEL", command.model, "A model that train wrote")->required();
  add_path(app, "--state", command.state, "A file that lets the next run go on from this one");
  add_count(app, "--reorder", command.reorder_steps,
            "Steps for which a row waits for an earlier one; 0 for none")
      ->capture_default_str();
  add_form(app, command.options);
  add_device(app, command.device);
}

Exit run(const WatchCommand& command, const Console& console) {
  check_outputs({command.state}, {command.model});
  Watch watch(command, console);
  InputLines input(catch_interrupts());
  while (const auto lines = input.next()) watch.take(*lines);
  return watch.finish(input.unfinished());
}

}  // namespace mscred::cli
