#include "net/ip_places.h"
#include "runtime/storage/record_store.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

TalkQuery talk_query(const Call& call) {
  return {call.text("stream"), call.address("source"), call.whole("hours", 1, 720).value_or(24)};
}

Json show_hosts(Sql& sql, const Call& call) {
  return hosts_json(sql, talk_query(call));
}

struct PlaceSums {
  std::int64_t sources = 0;
  std::int64_t records = 0;
  std::int64_t flagged = 0;
};

Json places_json(const std::map<IpPlaces::Place, PlaceSums>& sums) {
  constexpr size_t kMostPlaces = 1000;
  std::vector<std::pair<IpPlaces::Place, PlaceSums>> order(sums.begin(), sums.end());
  std::ranges::sort(order, std::greater(), [](const auto& item) {
    return std::tie(item.second.flagged, item.second.records, item.first);
  });
  order.resize(std::min(order.size(), kMostPlaces));
  const auto or_null = [](const auto& value) { return value ? Json(*value) : Json(); };
  Json places = Json::array();
  for (const auto& [place, sum] : order) {
    places.push_back({{"country", or_null(place.country)},
                      {"city", or_null(place.city)},
                      {"latitude", or_null(place.latitude)},
                      {"longitude", or_null(place.longitude)},
                      {"sources", sum.sources},
                      {"records", sum.records},
                      {"flagged", sum.flagged}});
  }
  return places;
}

Response show_places(ServerContext& context, Call& call) {
  // It is opened each time, as such files are updated every week.
  std::optional<IpPlaces> database;
  if (!context.geoip.empty()) database.emplace(context.geoip);
  std::map<IpPlaces::Place, PlaceSums> sums;
  size_t unplaced = 0;
  context.database.read([&](Sql& sql) {
    Cursor row = talks_by_source(sql, talk_query(call));
    while (row.next()) {
      const auto place = database ? database->find(row.text("source")) : std::nullopt;
      if (!place) {
        ++unplaced;
        continue;
      }
      PlaceSums& sum = sums[*place];
      ++sum.sources;
      sum.records += row.integer("records");
      sum.flagged += row.integer("flagged");
    }
  });
  return json_response({{"database", database ? Json(database->kind()) : Json()},
                        {"places", places_json(sums)},
                        {"unplaced", unplaced}});
}

}  // namespace

Routes host_routes(ServerContext& context) {
  return {{"GET", "/api/v1/hosts", Access::viewer, showing(context, show_hosts), Effort::slow},
          {"GET", "/api/v1/places", Access::viewer, with(context, show_places), Effort::slow}};
}

}  // namespace mscred::server
