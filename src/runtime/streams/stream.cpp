#include "runtime/streams/stream.h"

#include <fmt/format.h>

#include "core/duration.h"
#include "core/text.h"
#include "runtime/storage/mute_store.h"

namespace mscred::runtime {

Stream::Stream(std::string name, StreamTools tools)
    : name_(std::move(name)),
      tools_(std::move(tools)),
      id_(tools_.database.write([&](Sql& sql) { return stream_id(sql, name_); })) {}

bool Stream::came_before(const BatchKey& key) const {
  return !key.digest.empty() &&
         tools_.database.read([&](Sql& sql) { return has_batch_key(sql, id_, key); });
}

bool Stream::transact(const std::function<void(Sql&, IncidentBook&)>& work, const BatchKey& key) {
  std::vector<Json> news;
  bool repeated = false;
  write([&](Sql& sql) {
    if (!key.digest.empty()) {
      repeated = has_batch_key(sql, id_, key);
      if (repeated) return;
      store_batch_key(sql, id_, key);
    }
    IncidentBook book(sql, source());
    work(sql, book);
    news = book.news();
  });
  for (const Json& incident : news) tools_.live.incident(incident);
  return !repeated;
}

void Stream::poll(const ModelFolder::Entry& entry, const Preferences& preferences) {
  const auto held = lock_.if_free();
  if (!held || !follow(entry)) return;
  tend(preferences);
  if (preferences.silence_seconds > 0) check_silence(preferences.silence_seconds);
}

double Stream::quiet_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - heard_).count();
}

void Stream::check_silence(std::int64_t allowed_seconds) {
  const double quiet = quiet_seconds();
  if (quiet <= std::max(static_cast<double>(allowed_seconds), longest_usual_gap_seconds())) return;
  const std::optional<std::int64_t> last = newest();
  if (!last) return;
  const std::int64_t now = narrowed(*last + static_cast<WideTicks>(quiet * kTicksPerUnit));
  const bool is_known = tools_.database.read([&](Sql& sql) {
    return count_open_incidents(sql, id_).silent || is_muted(sql, id_, std::nullopt, now);
  });
  if (is_known) return;
  transact([&, time = *last](Sql& /*sql*/, IncidentBook& book) {
    book.open_silence(time, fmt::format("No new row has come for {}.", duration_text(quiet)));
  });
}

void refuse_while_loading(const std::string& name) {
  throw Busy("the model " + quote(name) + " is being loaded.");
}

}  // namespace mscred::runtime
