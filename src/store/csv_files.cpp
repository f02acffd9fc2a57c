#include "store/csv_files.h"

#include <csv.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "data/table/column_names.h"

namespace mscred {
namespace {

constexpr size_t kCauseColumns = 3;

/// Synthetic data looks like an export, and those have no T.
std::string spaced_time(const Series& series, size_t row) {
  std::string time = series.times.format(row);
  std::ranges::replace(time, 'T', ' ');
  return time;
}

void write_rows(AtomicFile& file, const Synthetic& made, size_t first, size_t end, bool labelled) {
  const Series& series = made.series;
  file.write(fmt::format("time,{}{}\n", fmt::join(series.names, ","), labelled ? ",anomaly" : ""));
  for (size_t row = first; row < end; ++row) {
    const bool faulty = std::ranges::any_of(made.incidents, [row](const Incident& incident) {
      return incident.start <= row && row <= incident.end;
    });
    file.write(
        fmt::format("{},{:.5f}", spaced_time(series, row), fmt::join(series.slice(row, 1), ",")));
    file.write(labelled ? fmt::format(",{:d}\n", faulty) : "\n");
  }
}

std::string mover_fields(const Series& series, const Event& event) {
  const Blame* first = event.first_mover();
  if (first == nullptr) return ",,";
  return fmt::format("{},{},{}", csv_field(series.names[first->signal]),
                     std::isnan(first->observed) ? "" : fmt::to_string(first->observed),
                     first->expected);
}

void write_header(AtomicFile& file, std::vector<std::string> names) {
  number_repeats(names);
  file.write(fmt::format("{}\n", fmt::join(names | std::views::transform(csv_field), ",")));
}

}  // namespace

std::string csv_field(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  std::string field = (formula ? "'" : "") + std::string(text);
  // A semicolon or tab splits the field too, where a spreadsheet takes it as the delimiter.
  if (field.find_first_of(",;\t\"\r\n") == std::string::npos) return field;
  std::string quoted(csv_write(nullptr, 0, field.data(), field.size()), '\0');
  csv_write(quoted.data(), quoted.size(), field.data(), field.size());
  return quoted;
}

ScoresWriter::ScoresWriter(AtomicFile& file, const Series& series, bool contributions)
    : file_(file), contributions_(contributions ? series.signals() : 0) {
  std::vector<std::string> names{"time", "score", "alarm", "status"};
  if (contributions) names.insert(names.end(), series.names.begin(), series.names.end());
  write_header(file, std::move(names));
}

void ScoresWriter::add(const Series& part, size_t row, const RowScore& score) {
  const bool scored = score.status == Status::ok;
  line_ =
      fmt::format("{},{},{:d},{}", part.times.format(row),
                  scored ? fmt::to_string(score.score) : "", score.alarm, name_of(score.status));
  for (size_t signal = 0; signal < contributions_; ++signal) {
    line_ += ',';
    if (scored) fmt::format_to(std::back_inserter(line_), "{:.6g}", score.contributions[signal]);
  }
  file_.write(line_ += '\n');
  if (score.status != Status::no_data) return;
  for (const std::int64_t time : part.rest_of_outage(row))
    file_.write(time_text(time, part.times.kind) + ",,0,no_data" +
                std::string(contributions_, ',') + '\n');
}

ExpectedWriter::ExpectedWriter(AtomicFile& file, const Series& series, const Model& model)
    : file_(file) {
  std::vector<std::string> names{"time"};
  for (size_t signal = 0; signal < series.signals(); ++signal) {
    if (model.is_condition(signal)) continue;
    signals_.push_back(signal);
    for (const char* part : {"", " expected", " low", " high"})
      names.push_back(series.names[signal] + part);
  }
  write_header(file, std::move(names));
}

void ExpectedWriter::add(const Series& part, size_t row, const RowScore& score) {
  line_ = part.times.format(row);
  const auto end = std::back_inserter(line_);
  for (const size_t signal : signals_) {
    line_ += ',';
    if (const double reading = part.at(row, signal); !std::isnan(reading))
      fmt::format_to(end, "{}", reading);
    if (score.status == Status::ok) {
      fmt::format_to(end, ",{:.12g},{:.12g},{:.12g}", score.expected[signal], score.low[signal],
                     score.high[signal]);
    } else {
      line_ += ",,,";
    }
  }
  file_.write(line_ += '\n');
  if (score.status != Status::no_data) return;
  for (const std::int64_t time : part.rest_of_outage(row))
    file_.write(time_text(time, part.times.kind) + std::string(4 * signals_.size(), ',') + '\n');
}

void write_events(AtomicFile& file, const Series& series, std::span<const Event> events) {
  file.write(
      "start,end,peak_time,peak_score,severity,cause_1,cause_2,cause_3,"
      "first_mover,observed,expected,summary,kind\n");
  for (const Event& event : events) {
    std::array<std::string, kCauseColumns> causes;
    for (size_t rank = 0; rank < std::min(causes.size(), event.blame.size()); ++rank) {
      causes.at(rank) = csv_field(series.names[event.blame[rank].signal]);
    }
    file.write(fmt::format("{},{},{},{},{},{},{},{},{}\n", series.times.format(event.start),
                           series.times.format(event.end), series.times.format(event.peak),
                           event.peak_score, name_of(event.severity), fmt::join(causes, ","),
                           mover_fields(series, event), csv_field(event.summary(series.names)),
                           name_of(event.kind)));
  }
}

void write_synthetic(const Synthetic& made, const std::filesystem::path& folder) {
  const Series& series = made.series;
  AtomicFile train(folder / "train.csv");
  AtomicFile test(folder / "test.csv");
  AtomicFile causes(folder / "causes.csv");
  write_rows(train, made, 0, series.rows() / 2, false);
  write_rows(test, made, series.rows() / 2, series.rows(), true);
  causes.write("start,end,signals\n");
  for (const Incident& incident : made.incidents) {
    std::vector<std::string_view> names(incident.signals.size());
    std::ranges::transform(incident.signals, names.begin(),
                           [&](size_t signal) -> std::string_view { return series.names[signal]; });
    causes.write(fmt::format("{},{},{}\n", spaced_time(series, incident.start),
                             spaced_time(series, incident.end), fmt::join(names, " ")));
  }
  for (AtomicFile* file : {&train, &test, &causes}) file->flush();
  for (AtomicFile* file : {&train, &test, &causes}) file->commit();
}

}  // namespace mscred
