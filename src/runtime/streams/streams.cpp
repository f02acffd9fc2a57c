#include "runtime/streams/streams.h"

#include "core/refuse.h"
#include "runtime/periodic_task.h"
#include "runtime/storage/holds.h"
#include "runtime/storage/network_store.h"
#include "runtime/storage/retention.h"

namespace mscred::runtime {
namespace {

// Between two pieces of work in the background, so that a request gets the stream in turn.
constexpr std::chrono::milliseconds kPause{2};

/// It must also do as a file's name in the folder, and as a segment of an address.
void check_stream_name(const std::string& name) {
  constexpr size_t kLongestName = 200;
  const auto is_barred = [](unsigned char byte) {
    return byte < ' ' || byte == 0x7F || byte == '/' || byte == '\\';
  };
  if (name.empty() || name.size() > kLongestName || name.starts_with('.') ||
      name.starts_with(' ') || name.ends_with(' ') || std::ranges::any_of(name, is_barred) ||
      Json::parse(json_text(name)) != name) {
    refuse(
        "{} cannot name a stream. A name has up to 200 bytes of UTF-8, with no slash, backslash or "
        "control character, no dot at its start, and no space at either end.",
        quote(name));
  }
}

}  // namespace

Streams::Streams(ModelFolder& models, StreamTools tools)
    : models_(models), tools_(std::move(tools)) {
  const auto entries = models_.entries();
  for (const std::string& name : tools_.database.read(list_networks)) open<RecordStream>(name);
  for (const Json& stream : tools_.database.read(list_streams)) {
    const std::string name = stream.at("name");
    if (stream.at("has_readings").get<bool>()) open<SensorStream>(name);
    if (entries.contains(name) || network(name) != nullptr || stream.at("in_use").get<bool>())
      continue;
    const RowSource source{.stream = stream.at("id")};
    tools_.database.write(
        [&](Sql& sql) { IncidentBook(sql, source).close_all("The model was removed."); });
  }
  poll();
}

void Streams::poll() {
  models_.scan();
  auto entries = models_.entries();
  for (const auto& [name, entry] : entries) {
    if (entry.model && network(name) == nullptr) open<SensorStream>(name);
    if (entry.classifier) open<RecordStream>(name);
  }
  const Preferences preferences = tools_.database.read(Preferences::load);
  // Where a file has changed its kind, the old stream ends before the new one starts.
  std::vector<Stream*> streams = all<Stream>();
  std::ranges::partition(streams, [&](const Stream* one) {
    return one->takes_records() != (entries[one->name()].classifier != nullptr);
  });
  for (Stream* stream : streams) {
    log_failure_of("tending " + quote(stream->name()),
                   [&] { stream->poll(entries[stream->name()], preferences); });
  }
  if (tools_.database.read(has_expired_holds)) tools_.database.write(expire_holds);
  remind(tools_.database, preferences.reminder_seconds);
}

void Streams::rescore(const std::stop_token& stop) {
  std::vector<SensorStream*> streams = all<SensorStream>();
  std::exception_ptr failure;
  // A slice of each in turn, so that a long one holds up no other.
  do {
    std::erase_if(streams, [&](SensorStream* stream) {
      if (!stream->snapshot()->is_rescoring || !sleep_unless_stopped(kPause, stop)) return true;
      try {
        stream->go_on_rescoring();
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
      return false;
    });
    if (failure) std::rethrow_exception(failure);
    if (!streams.empty()) streams = all<SensorStream>();
  } while (!streams.empty());
}

void Streams::sweep(const std::stop_token& stop) {
  const Preferences preferences = tools_.database.read(Preferences::load);
  delete_old_records(tools_.database, preferences, stop);
  for (SensorStream* stream : all<SensorStream>()) {
    while (stream->expire(preferences.retention_days)) {
      if (!sleep_unless_stopped(kPause, stop)) return;
    }
  }
  make_room(preferences.storage_megabytes * 1'000'000, stop);
}

void Streams::make_room(std::int64_t most_bytes, const std::stop_token& stop) {
  if (tools_.database.read(used_bytes) <= most_bytes) return;
  std::multimap<std::int64_t, SensorStream*, std::greater<>> by_size;
  std::int64_t total = 0;
  for (SensorStream* stream : all<SensorStream>()) {
    const std::int64_t id = stream->snapshot()->source.stream;
    const std::int64_t bytes =
        tools_.database.read([&](Sql& sql) { return history_bytes(sql, id); });
    by_size.emplace(bytes, stream);
    total += bytes;
  }
  while (total > most_bytes && !by_size.empty() && sleep_unless_stopped(kPause, stop)) {
    const auto [bytes, stream] = *by_size.begin();
    by_size.erase(by_size.begin());
    const std::int64_t freed = stream->thin();
    if (freed > 0) by_size.emplace(bytes - freed, stream);
    total -= freed;
  }
}

void Streams::save() {
  for (Stream* stream : all<Stream>()) log_failure_of("saving a stream", [&] { stream->save(); });
}

Receipt Streams::add_rows(const std::string& name, const IncomingRows& incoming) {
  const ModelFolder::Entry entry = models_.find(name);
  if (entry.classifier) models_.get(name);
  if (network(name) != nullptr)
    refuse("{} is a network, which takes packets at its /capture.", quote(name));
  auto* const known = find<SensorStream>(name);
  if (known != nullptr && known->snapshot()->in_use) return known->add_rows(incoming);
  if (entry.model) refuse_while_loading(name);
  check_stream_name(name);
  if (known == nullptr && incoming.series == nullptr) {
    // A batch that is refused must leave no stream behind.
    const std::map<std::string, std::string> units;
    ReadOptions options = incoming.flags;
    options.feed = FeedContext{.strict = true, .other_units = &units};
    options.threads = 1;
    incoming.read(options);
  }
  const std::scoped_lock lock(creating_);
  auto* const made = find<SensorStream>(name);
  if (made == nullptr || !made->snapshot()->in_use) require_room_for(name);
  return open<SensorStream>(name).add_rows(incoming);
}

void Streams::require_room_for(const std::string& name) const {
  const std::int64_t most = tools_.database.read(Preferences::load).max_streams;
  if (std::ssize(snapshots()) +
          std::ranges::count_if(all<RecordStream>(), &RecordStream::is_network) <
      most)
    return;
  throw TooManyStreams(fmt::format(
      "there is no stream {}, and the limit of {} is reached. Delete one, or raise max_streams.",
      quote(name), counted(static_cast<size_t>(most), "stream")));
}

std::optional<std::vector<std::string>> Streams::add_traffic(const std::string& name,
                                                             capture::Traffic traffic,
                                                             const BatchKey& key) {
  const ModelFolder::Entry entry = models_.find(name);
  const std::string totals = name + " traffic";
  if (network(name) == nullptr) {
    if (entry.model)
      throw Conflict(quote(name) + " is a stream of sensor readings. Choose another name.");
    for (const std::string& one : {name, totals}) check_stream_name(one);
    require_room_for(name);
  }
  std::vector<std::string> notes;
  const std::int64_t latest = ticks_now() + kTicksPerDay;
  std::erase_if(traffic.totals,
                [&](const auto& item) { return item.first > latest / (kMinute * kTicksPerUnit); });
  if (const size_t count =
          std::erase_if(traffic.connections, [&](const auto& one) { return one.start > latest; });
      count > 0)
    add_note(notes, "skipped {} more than a day ahead of the server's clock.",
             counted(count, "connection"));
  const std::optional<sources::Signals> readings =
      open<RecordStream>(name).add_traffic(traffic, entry, key);
  if (!readings) return std::nullopt;
  try {
    if (!readings->empty())
      add_rows(totals, {.progress = limit_rows, .series = &*readings, .may_add_series = [] {
                          return true;
                        }});
  } catch (const std::runtime_error& error) {
    // The connections are stored, so they must not come again.
    add_note(notes, "the totals did not reach {}: {}", quote(totals), error.what());
  }
  return notes;
}

RecordStream* Streams::network(const std::string& name) const {
  auto* const stream = find<RecordStream>(name);
  return stream != nullptr && stream->is_network() ? stream : nullptr;
}

SensorStream& Streams::sensors(const std::string& name) const {
  auto* const stream = find<SensorStream>(name);
  if (stream != nullptr && stream->snapshot()->in_use) return *stream;
  if (const ModelFolder::Entry entry = models_.find(name); entry.in_use() || !entry.error.empty()) {
    models_.get(name);
    refuse_while_loading(name);
  }
  const auto names = mapped(snapshots(), [](const auto& snapshot) { return snapshot->name; });
  not_found(fmt::format(
      "stream {}{}", quote(name),
      names.empty() ? "" : ". The closest is " + quote(closest_name(name.substr(0, 255), names))));
}

RecordStream& Streams::records(const std::string& name) const {
  if (network(name) == nullptr) models_.classifier(name);
  if (auto* const stream = find<RecordStream>(name)) return *stream;
  refuse_while_loading(name);
}

std::shared_ptr<const StreamSnapshot> Streams::snapshot(const std::string& name) const {
  return sensors(name).snapshot();
}

std::shared_ptr<const StreamSnapshot> Streams::with_model(const std::string& name) const {
  auto found = snapshot(name);
  if (!found->source.model)
    throw Conflict(quote(name) + " is still learning, and has no model yet.");
  return found;
}

std::vector<std::shared_ptr<const StreamSnapshot>> Streams::snapshots() const {
  std::vector<std::shared_ptr<const StreamSnapshot>> snapshots;
  for (const SensorStream* stream : all<SensorStream>()) {
    if (auto snapshot = stream->snapshot(); snapshot->in_use)
      snapshots.push_back(std::move(snapshot));
  }
  return snapshots;
}

}  // namespace mscred::runtime
