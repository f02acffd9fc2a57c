#include "runtime/history/stream_history.h"

#include <fmt/format.h>

#include "runtime/errors.h"
#include "runtime/storage/incident_store.h"
#include "store/model_file.h"

namespace mscred::runtime {
namespace {

size_t place_of_period(std::span<const Period> periods, std::int64_t time) {
  const auto later = std::ranges::lower_bound(periods, time, {}, &Period::since);
  return static_cast<size_t>(std::max<std::ptrdiff_t>(later - periods.begin() - 1, 0));
}

}  // namespace

RowSource load_version(Sql& sql, RowSource stream, std::int64_t number,
                       const std::shared_ptr<const Model>& known) {
  const Version version = kept_version(sql, stream.stream, number);
  stream.model =
      known && known->checksum == version.checksum
          ? known
          : std::make_shared<const Model>(model_from(model_file_of(sql, version.checksum),
                                                     fmt::format("version {}", number)));
  stream.inputs =
      std::make_shared<const ModelInputs>(*stream.model, load_signals(sql, stream.stream));
  stream.version = number;
  stream.is_young = version.facts.is_young;
  stream.is_from_file = version.facts.from_file;
  return stream;
}

RowSource source_at(Sql& sql, const RowSource& present, std::int64_t time) {
  const std::vector<Period> periods = load_periods(sql, present.stream);
  if (periods.empty()) return present;
  const std::optional<std::int64_t> number = periods[place_of_period(periods, time)].version;
  if (!number || number == present.version) return present;
  const std::optional<Version> version = find_version(sql, present.stream, *number);
  return version && !version->checksum.empty() ? load_version(sql, present, *number) : present;
}

StreamHistory::StreamHistory(Database& database, std::int64_t stream,
                             const std::shared_ptr<const Model>& known)
    : database_(database), present_{.stream = stream} {
  database.read([&](Sql& sql) {
    progress = Progress::load(sql, stream);
    periods_ = load_periods(sql, stream);
    if (periods_.empty()) return;
    if (const std::optional<std::int64_t> version = periods_.back().version)
      present_ = load_version(sql, present_, *version, known);
  });
}

size_t StreamHistory::period_at(std::int64_t time) const {
  return place_of_period(periods_, time);
}

RowSource StreamHistory::present() const {
  RowSource source = present_;
  source.kind = progress.kind.value_or(TimeKind::row_number);
  return source;
}

RowSource StreamHistory::source_of(size_t period) const {
  RowSource now = present();
  const std::optional<std::int64_t> version =
      period < periods_.size() ? periods_[period].version : std::nullopt;
  if (version == now.version) return now;
  if (!version) return {.stream = now.stream, .kind = now.kind};
  return database_.read([&](Sql& sql) {
    // Only a stream whose rows were deleted goes back so far that the file may be gone.
    const std::optional<Version> known = find_version(sql, now.stream, *version);
    return known && !known->checksum.empty() ? load_version(sql, now, *version) : now;
  });
}

std::vector<Sample> StreamHistory::samples(TimeSpan span, size_t enough) const {
  if (span.until <= span.after) return {};
  return database_.read([&](Sql& sql) { return Chunks(sql, present_.stream).load(span, enough); });
}

std::vector<Sample> StreamHistory::samples_at(std::span<const std::int64_t> times) const {
  std::vector<Sample> samples;
  database_.read([&](Sql& sql) {
    const Chunks chunks(sql, present_.stream);
    for (auto time = times.begin(); time != times.end();) {
      std::vector<Sample> next = chunks.load({*time - 1, times.back()}, 1);
      if (next.empty()) break;
      time = std::upper_bound(time, times.end(), next.back().time);
      std::ranges::move(next, std::back_inserter(samples));
    }
  });
  return samples;
}

std::optional<Checkpoint> StreamHistory::checkpoint_before(std::int64_t time) const {
  return database_.read(
      [&](Sql& sql) { return runtime::checkpoint_before(sql, present_.stream, time); });
}

std::vector<std::int64_t> StreamHistory::accepted_starts() const {
  return database_.read([&](Sql& sql) { return learnt_accepted_starts(sql, present_.stream); });
}

}  // namespace mscred::runtime
