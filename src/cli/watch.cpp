#include <fmt/format.h>

#include <set>

#include "cli/commands.h"
#include "cli/input_lines.h"
#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "core/atomic_file.h"
#include "core/text.h"
#include "data/feed/line_feed.h"
#include "store/model_file.h"
#include "store/result_json.h"
#include "store/state_file.h"

namespace mscred::cli {
namespace {

class Watch {
 public:
  Watch(const WatchCommand& command, const Console& console)
      : command_(command),
        console_(console),
        model_(load_model(command.model)),
        monitor_(model_, command.device.open(console.notes())),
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
        fmt::print(stderr, "error: {} The line is skipped.\n", error.what());
        skipped_a_line_ = true;
      }
    }
    score();
    if (command_.state.empty() || !std::exchange(changed_, false)) return;
    write_whole_file(command_.state, state_bytes(monitor_, model_));
  }

  Exit finish() {
    feed_.finish();
    note_late_rows();
    // With a state, the rest of an open step may yet come.
    if (command_.state.empty()) monitor_.close_step(print_);
    return skipped_a_line_ ? Exit::bad_input : Exit::done;
  }

 private:
  void gather(const std::string& line) {
    const bool has_waiting = !waiting_.samples.empty();
    Batch batch =
        feed_.add(line, has_waiting ? waiting_.samples.back().time : monitor_.intake().next_time());
    note_once(batch.notes);
    if (batch.samples.empty()) return;
    if (has_waiting && batch.kind != waiting_.kind) score();
    batch.samples.insert(batch.samples.begin(), waiting_.samples.begin(), waiting_.samples.end());
    monitor_.intake().require_fit(batch);
    waiting_ = batch;
    // The first times choose the grid together, if they are there already.
    std::set<std::int64_t> times;
    for (const Sample& sample : waiting_.samples) times.insert(sample.time);
    if (monitor_.intake().settled() || batch.kind == TimeKind::row_number ||
        times.size() >= kTimesThatShowAGrid)
      score();
  }

  void score() {
    Batch batch = std::exchange(waiting_, {});
    const std::vector<bool> in_time = monitor_.push(batch, print_);
    monitor_.take_events();
    for (size_t i = 0; i < in_time.size(); ++i) {
      if (in_time[i]) {
        changed_ = true;
        note_late_rows();
      } else if (late_rows_++ == 0) {
        console_.note(fmt::format("the row of {} is late or repeated, and is skipped.",
                                  time_text(batch.samples[i].time, batch.kind)));
      }
    }
  }

  void note_late_rows() {
    if (late_rows_ > 1)
      console_.note(fmt::format("so were the next {}.", counted(late_rows_ - 1, "row")));
    late_rows_ = 0;
  }

  /// Each row would repeat them, but for its numbers.
  void note_once(std::span<const std::string> notes) {
    constexpr size_t kMostNotes = 50;
    for (const std::string& note : notes) {
      std::string gist = note;
      std::erase_if(gist, [](char letter) { return letter >= '0' && letter <= '9'; });
      if (noted_.size() < kMostNotes && noted_.insert(gist).second) console_.note(note);
    }
  }

  const WatchCommand& command_;
  const Console& console_;
  Model model_;
  Monitor monitor_;
  LineFeed feed_;
  Batch waiting_;
  std::set<std::string> noted_;
  size_t late_rows_ = 0;
  bool changed_ = false;
  bool skipped_a_line_ = false;
  Monitor::Sink print_ = [this](const LiveRow& row) {
    const TimeKind kind = monitor_.intake().kind().value_or(TimeKind::row_number);
    Console::print_now(json_text(RowResult::of(row.time, row.score, model_).json(kind)) + '\n');
  };
};

}  // namespace

Exit run(const WatchCommand& command, const Console& console) {
  check_outputs({command.state}, {command.model});
  Watch watch(command, console);
  InputLines input(catch_interrupts());
  while (const auto lines = input.next()) watch.take(*lines);
  return watch.finish();
}

}  // namespace mscred::cli
