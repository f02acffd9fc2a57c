#include "core/text.h"
#include "data/align/grid.h"
#include "data/refuse.h"
#include "runtime/storage/mute_store.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

Json mutes_of(Sql& sql, const StreamSnapshot& snapshot) {
  return list_mutes(sql, snapshot.source.stream, snapshot.source.kind,
                    snapshot.head.value_or(kEarliest));
}

Response show_mutes(ServerContext& context, Call& call) {
  const auto snapshot = context.streams.snapshot(call.subject);
  return json_response(
      {{"mutes", context.database.read([&](Sql& sql) { return mutes_of(sql, *snapshot); })}});
}

std::int64_t time_field(const Fields& fields, const char* name, TimeKind kind) {
  const std::optional<double> time = chart_time_in(fields.text(name), kind);
  if (!time) refuse("{} must be a time as the stream's rows have it.", quote(name));
  // A chart's time is too coarse for single ticks.
  constexpr std::int64_t kRoundedTicks = 1000;
  const std::int64_t ticks = ticks_of_chart_time(*time, kind, 0);
  return has_dates(kind) ? bucket_of(ticks + kRoundedTicks / 2, kRoundedTicks) : ticks;
}

std::string as_incidents_spell_it(Sql& sql, const RowSource& source, const std::string& name) {
  const std::vector<StoredSignal> signals = load_signals(sql, source.stream);
  const std::optional<size_t> place = find_signal(signals, name);
  if (!place) refuse("the stream has no signal {}.", quote(name));
  const size_t input = source.model ? place_in(source.inputs->places(), *place) : 0;
  return source.model && input < source.model->signals.size() ? source.model->signals[input]
                                                              : signals[*place].name;
}

Response post_mute(ServerContext& context, Call& call) {
  constexpr size_t kLongestNote = 200;
  const auto snapshot = context.streams.snapshot(call.subject);
  if (!snapshot->head) throw Conflict("the stream has had no rows, so it has no time yet.");
  const TimeKind kind = snapshot->source.kind;
  const Fields fields(call.request.body, {"signal", "start", "end", "minutes", "note"});
  Mute mute{.start = fields.has("start") ? time_field(fields, "start", kind) : *snapshot->head,
            .note = fields.has("note") && !fields.text("note").empty()
                        ? fields.label("note", kLongestNote)
                        : "",
            .who = call.caller_name()};
  if (fields.has("end") && fields.has("minutes")) refuse(R"(give "end" or "minutes", not both.)");
  if (fields.has("end")) mute.end = time_field(fields, "end", kind);
  if (fields.has("minutes")) {
    if (!has_dates(kind))
      refuse(R"(the stream's rows have no dates. Give "end" in place of "minutes".)");
    mute.end = narrowed(mute.start +
                        WideTicks{fields.whole("minutes", 1, 525'600)} * kMinute * kTicksPerUnit);
  }
  if (mute.end && *mute.end <= mute.start) refuse(R"("end" must be after "start".)");
  // One that is forgotten would silence the whole machine for good.
  if (!fields.has("signal") && !mute.end)
    refuse(R"(a maintenance window needs "end" or "minutes".)");
  return context.database.write([&](Sql& sql) {
    if (fields.has("signal"))
      mute.signal = as_incidents_spell_it(sql, snapshot->source, fields.text("signal"));
    add_mute(sql, snapshot->source.stream, mute);
    return json_response(mutes_of(sql, *snapshot).front(), 201);
  });
}

Response delete_mute(ServerContext& context, Call& call) {
  const auto snapshot = context.streams.snapshot(call.subject);
  context.database.write([&](Sql& sql) {
    lift_mute(sql, snapshot->source.stream, call.item_id(), snapshot->head.value_or(kEarliest),
              call.flag("erase").value_or(false));
  });
  return no_content();
}

}  // namespace

Routes mute_routes(ServerContext& context) {
  const std::string mutes = "/api/v1/streams/{model}/mutes";
  return {{"GET", mutes, Access::viewer, with(context, show_mutes)},
          {"POST", mutes, Access::operator_, with(context, post_mute)},
          {"DELETE", mutes + "/{id}", Access::operator_, with(context, delete_mute)}};
}

}  // namespace mscred::server
