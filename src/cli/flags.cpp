#include "cli/flags.h"

#include <charconv>

#include "core/text.h"
#include "sensors/alarm_rate.h"

namespace mscred::cli {

CLI::Validator whole_number() {
  const auto check = [](std::string& text) -> std::string {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
      return quote(text) + " is not a whole number from 0 up";
    }
    text = std::to_string(value);
    return "";
  };
  return {check, ""};
}

CLI::Option* add_path(CLI::App& app, const std::string& flag, std::filesystem::path& path,
                      const std::string& help) {
  const auto set = [&path, flag](const std::string& text) {
    if (text.empty()) throw CLI::ValidationError(flag, "the path is empty");
    path = text;
  };
  return app.add_option_function<std::string>(flag, set, help)->type_name("PATH");
}

void add_threads(CLI::App& app, size_t& threads) {
  add_count(app, "--threads", threads, "The most threads to use (default: all cores)");
}

CLI::Option* add_names(CLI::App& app, const std::string& flag, std::vector<std::string>& names,
                       const std::string& help) {
  return app.add_option(flag, names, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("COL,COL");
}

void add_form(CLI::App& app, ReadOptions& options) {
  for (CLI::Option* option :
       {add_names(app, "--ignore", options.ignore, "Columns to leave out"),
        app.add_option("--encoding", options.encoding, "If not UTF-8: windows-1252, UTF-16..."),
        app.add_option("--time-column", options.time_column, "The column that holds the time"),
        app.add_option("--time-format", options.time_format, "As for strptime: '%d/%m/%Y %H:%M'"),
        app.add_option("--timezone", options.timezone, "Of times that have none: Europe/Brussels"),
        add_names(app, "--long", options.long_columns, "A long layout's names, then its values")}) {
    option->group("Reading");
  }
}

void add_files(CLI::App& app, Input& input) {
  const auto set = [&input](const std::vector<std::string>& files) {
    input.files.assign(files.begin(), files.end());
  };
  app.add_option_function<std::vector<std::string>>(
         "FILE", set, "Data files, or folders of them; - for standard input")
      ->required()
      ->type_name("PATH");
}

void add_input(CLI::App& app, Input& input) {
  add_files(app, input);
  ReadOptions& options = input.options;
  add_form(app, options);
  for (CLI::Option* option :
       {app.add_option("--sheet", options.sheet, "Of a workbook with data on several"),
        app.add_option("--step", options.step, "The time between aligned rows: 10s, 5min, 1h"),
        app.add_option("--from", options.from, "The first time to read: 2021-01-31T06:00"),
        app.add_option("--to", options.to, "The last time to read"),
        app.add_option("--off-when", options.off_when, "When the machine is off: 'rpm<100'")
            ->allow_extra_args(false),
        app.add_option("--grace", options.grace,
                       "The time that a start-up takes (default: 10 steps)")}) {
    option->group("Reading");
  }
}

void add_free_input(CLI::App& app, Input& input) {
  add_input(app, input);
  add_names(app, "--only", input.options.only, "The only columns to take")->group("Reading");
  add_names(app, "--as-level", input.options.levels, "Rising signals that are no running totals")
      ->group("Reading");
}

void add_device(CLI::App& app, Device& device) {
  app.add_option("--device", device.kind, "Where to compute")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  add_threads(app, device.threads);
  CudaOptions& cuda = device.cuda;
  for (CLI::Option* option :
       {add_choice(app, "--precision", cuda.precision, kPrecisionNames, "Of products"),
        add_choice(app, "--kernel", cuda.kernel, kKernelNames, "Of convolutions"),
        app.add_option("--tile", cuda.tile, "Of the shared kernel (default: 16)")
            ->check(CLI::IsMember({8, 16, 32}))}) {
    option->group("On a GPU");
  }
}

CLI::Option* add_false_alarms(CLI::App& app, std::string& rate) {
  const auto set = [&rate](const std::string& text) {
    std::ignore = AlarmRate(text);
    rate = text;
  };
  return app
      .add_option_function<std::string>("--false-alarms", set,
                                        "Set the threshold for a rate: 1/week, 1/10000rows")
      ->type_name("RATE");
}

void add_scoring(CLI::App& app, DetectCommand& command) {
  constexpr size_t kLongestStride = 100'000;
  add_path(app, "MODEL", command.model, "A model that train wrote")->required();
  add_input(app, command.input);
  CLI::Option* scores = add_path(app, "--scores", command.scores, "Write each row's score as CSV");
  app.add_flag("--contributions", command.contributions, "Add each signal's part to the scores")
      ->needs(scores);
  add_path(app, "--events", command.events, "Write the events as CSV");
  add_path(app, "--expected", command.expected,
           "Write each signal's expected value and band as CSV");
  add_path(app, "--report", command.report, "Write a self-contained HTML report");
  add_count(app, "--stride", command.stride, "Score every Nth row; a score stands until the next")
      ->check(CLI::Range(size_t{1}, kLongestStride).description(""));
  add_false_alarms(app, command.false_alarms);
  app.add_flag("--fail-on-alarm", command.fail_on_alarm, "Exit with status 3 if there is an alarm");
  add_device(app, command.device);
}

}  // namespace mscred::cli
