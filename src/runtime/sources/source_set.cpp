#include "runtime/sources/source_set.h"

namespace mscred::runtime {
namespace {

/// That of its incidents. No machine's has a slash.
std::string stream_of(const RunningSource& source) {
  return "source/" + source.settings().name;
}

}  // namespace

SourceSet::SourceSet(Streams& streams, Database& database, const LiveBroadcaster& live)
    : streams_(streams), database_(database), live_(live) {
  configure({});
}

SourceSet::List SourceSet::all() const {
  const std::scoped_lock lock(mutex_);
  return running_;
}

void SourceSet::configure(std::span<const sources::SourceSettings> wanted) {
  std::vector<sources::SourceSettings> chosen(wanted.begin(), wanted.end());
  for (const sources::SourceKind& kind : sources::all_source_kinds()) {
    if (kind.is_written_to &&
        std::ranges::count(chosen, kind.name, &sources::SourceSettings::kind) == 0)
      chosen.push_back({.name = kind.name, .kind = kind.name, .is_written_to = true});
  }
  List old = all();
  List fresh;
  for (const sources::SourceSettings& settings : chosen) {
    const auto same = std::ranges::find_if(old, [&](const auto& one) {
      return one->settings().name == settings.name && one->settings().fields == settings.fields;
    });
    fresh.push_back(
        same != old.end() ? *same : std::make_shared<RunningSource>(settings, streams_, database_));
    if (same != old.end()) old.erase(same);
  }
  // A successor takes over the session and the cursors, so the two must not overlap.
  for (const auto& source : old) source->request_stop();
  for (const auto& source : old) source->stop();
  for (const auto& source : fresh) source->start();
  const std::scoped_lock lock(mutex_);
  running_ = std::move(fresh);
}

void SourceSet::stop() {
  for (const auto& source : all()) source->request_stop();
  for (const auto& source : all()) source->stop();
}

void SourceSet::change_incidents(const std::string& stream,
                                 const std::function<void(IncidentBook&)>& work) {
  const std::vector<Json> news = database_.write([&](Sql& sql) {
    const RowSource owner{.stream = stream_id(sql, stream), .kind = TimeKind::utc};
    IncidentBook book(sql, owner);
    work(book);
    return book.news();
  });
  for (const Json& incident : news) live_.incident(incident);
}

void SourceSet::poll() {
  const std::int64_t allowed = database_.read(Preferences::load).silence_seconds;
  std::vector<std::string> open = database_.read(streams_of_open_outages);
  for (const auto& source : all()) {
    const std::string stream = stream_of(*source);
    const bool is_open = std::erase(open, stream) > 0;
    const std::optional<RunningSource::Outage> outage = source->outage();
    if (is_open && source->is_paused())
      change_incidents(stream,
                       [](IncidentBook& book) { book.close_outage("An admin has stopped it."); });
    if (is_open && !outage && source->is_up())
      change_incidents(stream, [](IncidentBook& book) { book.close_outage("It is up again."); });
    if (is_open || !outage || allowed == 0 || ticks_now() - outage->since < allowed * kTicksPerUnit)
      continue;
    change_incidents(stream, [&](IncidentBook& book) {
      book.open_outage(
          outage->since / kTicksPerUnit * kTicksPerUnit,
          fmt::format("The source {} {}", quote(source->settings().name), outage->reason));
    });
  }
  for (const std::string& stream : open)
    change_incidents(stream,
                     [](IncidentBook& book) { book.close_outage("The source was removed."); });
}

std::shared_ptr<RunningSource> SourceSet::receiver(const std::string& kind) const {
  const List list = all();
  return *std::ranges::find(list, kind, [](const auto& one) { return one->settings().kind; });
}

std::shared_ptr<RunningSource> SourceSet::named(const std::string& name) const {
  const List list = all();
  const auto found =
      std::ranges::find(list, name, [](const auto& one) { return one->settings().name; });
  if (found == list.end()) not_found("source " + quote(name));
  return *found;
}

Json SourceSet::statuses() const {
  Json list = Json::array();
  for (const auto& source : all()) {
    Json status = source->status();
    if (!source->settings().fields.is_null() || status.at("readings") > 0 ||
        status.at("skipped") > 0)
      list.push_back(std::move(status));
  }
  return list;
}

}  // namespace mscred::runtime
