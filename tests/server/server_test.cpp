#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "core/atomic_file.h"
#include "data/table/cell.h"
#include "runtime/storage/outbox.h"
#include "runtime/storage/schema.h"
#include "server/assets.h"
#include "server_parts.h"

namespace mscred::server {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST_F(ServerParts, TheOpenApiDocumentHasExactlyTheRoutesAndTheirRoles) {
  constexpr std::array kAccessNames{"public", "public", "any",      "ingest",
                                    "ingest", "viewer", "operator", "admin"};
  std::set<std::string> served;
  for (const Route& route : all_routes(parts_)) {
    if (route.path == "/" || route.path.starts_with("/assets/")) continue;
    served.insert(fmt::format("{} {} {}", lower_case(route.method), route.path,
                              kAccessNames.at(static_cast<size_t>(route.access))));
  }
  std::set<std::string> documented;
  const Json document = Json::parse(assets().at("openapi.json"));
  for (const auto& [path, operations] : document.at("paths").items()) {
    for (const auto& [method, operation] : operations.items()) {
      if (method != "parameters")
        documented.insert(
            fmt::format("{} {} {}", method, path, operation.at("x-role").get<std::string>()));
    }
  }
  EXPECT_EQ(served, documented);
}

TEST_F(ServerParts, EveryPageOfDataAnswersAfterAnIncident) {
  ASSERT_EQ(post_rows(0, 400).at("accepted"), 400);
  add_gateway();
  ASSERT_EQ(post_flood().at("accepted"), 1);
  for (const Route& route : all_routes(parts_)) {
    if (route.method != "GET" || is_one_of(route.path, "|/api/v1/live|/query|/ping|")) continue;
    std::string path = route.path;
    replace_all(path, "{model}", "pump");
    replace_all(path, "{id}", "1");
    replace_all(path, "{version}", "1");
    replace_all(path, "{file}", "main.js");
    const HttpReply reply = ask("GET", path);
    EXPECT_EQ(reply.status, 200) << path << ": " << reply.body << reply.failure;
  }
}

TEST_F(ServerParts, TheFirstAccountNeedsTheCodeAndTheLastAdminStays) {
  const auto sign_up = [&](const std::string& code) {
    return ask_as("", "POST", "/api/v1/users",
                  json_text({{"name", "ada"}, {"password", "long enough"}, {"code", code}}));
  };
  EXPECT_EQ(sign_up("wrong").status, 403);
  const std::string cookie = "Cookie: " + sign_up(parts_.setup_code).headers.at("set-cookie");
  EXPECT_THAT(ask_as(cookie, "GET", "/api/v1/session").body, HasSubstr(R"("role":"admin")"));
  EXPECT_EQ(ask("PATCH", "/api/v1/users/1", R"({"role": "viewer"})").status, 409);
  EXPECT_EQ(ask("DELETE", "/api/v1/users/1").status, 409);

  const std::string second = R"({"name": "bob", "password": "long enough"})";
  EXPECT_EQ(send("POST", "/api/v1/users", second).at("role"), "viewer");
  EXPECT_EQ(ask("POST", "/api/v1/users", second).status, 409);
  EXPECT_EQ(ask_as("", "POST", "/api/v1/session", second).status, 200);
  EXPECT_EQ(send("PATCH", "/api/v1/users/2", R"({"role": "admin"})").at("role"), "admin");
  EXPECT_EQ(ask("DELETE", "/api/v1/users/1").status, 204);
  EXPECT_EQ(ask_as(cookie, "GET", "/api/v1/users").status, 401);
  EXPECT_EQ(get("/api/v1/users").at("users").size(), 1);
}

TEST_F(ServerParts, ATokenDoesWhatItsRoleAllowsUntilItIsDeleted) {
  const Json token = send("POST", "/api/v1/tokens", R"({"name": "feed", "role": "ingest"})");
  const std::string header = "Authorization: Bearer " + token.at("token").get<std::string>();
  EXPECT_EQ(token.at("name"), "feed");
  EXPECT_EQ(ask_as(header, "POST", kRows, rows(0, 5)).status, 200);
  EXPECT_EQ(ask_as(header, "GET", kRows).status, 403);
  const std::string path = "/api/v1/tokens/" + token.at("id").dump();
  EXPECT_EQ(ask("DELETE", path).status, 204);
  EXPECT_EQ(ask("DELETE", path).status, 404);
  EXPECT_EQ(ask_as(header, "POST", kRows, rows(5, 9)).status, 401);
}

TEST(Schema, StepsThatADatabaseLacksRunOnceAndKeepItsData) {
  const ScratchFolder folder;
  Database database(folder.path());
  database.write([](Sql& sql) { create_token(sql, "kept", Role::viewer); });
  std::vector steps(schema_steps().begin(), schema_steps().end());
  steps.push_back({"ALTER TABLE tokens ADD COLUMN extra INTEGER DEFAULT 7"});
  const auto upgrade = [&] { database.write([&](Sql& sql) { migrate(sql, steps, "test"); }); };
  upgrade();
  upgrade();
  steps.push_back({"DELETE FROM tokens; this is no SQL"});
  EXPECT_THROW(upgrade(), SQLite::Exception);
  EXPECT_EQ(
      database.read([](Sql& sql) { return sql.integer("SELECT extra AS value FROM tokens"); }), 7);
  EXPECT_THAT([&] { const Database older(folder.path()); },
              ThrowsMessage<InputError>(HasSubstr("Upgrade mscred")));
}

TEST(Schema, Version2KeepsItsAlertsAndWhatTheyToldOfAnOpenIncident) {
  const ScratchFolder folder;
  write_whole_file(folder.path() / Database::kFileName, "");
  {
    Sql old(folder.path() / Database::kFileName);
    migrate(old, schema_steps().first(2), "test");
    old.run_script(R"(
      INSERT INTO streams (name) VALUES ('pump');
      INSERT INTO rules VALUES (1, 'all', '*', 0, 'webhook', '', 1, NULL, NULL, NULL);
      INSERT INTO incidents (stream, kind, severity, time_kind, start, end, peak, peak_score,
        diagnosis, moment, opened) VALUES (1, 'anomaly', 2, 0, 0, 0, 0, 120, '{"blame": []}', 0, 0);
      INSERT INTO alerts (id, rule, incident, event, subject, created)
        VALUES (5, 1, 1, 'opened', '{"peak_score": 2}', 0), (9, 1, NULL, 'test', 'null', 0);
      DELETE FROM alerts WHERE id = 9)");
  }
  Database(folder.path()).write([](Sql& sql) {
    queue_message(sql, 1, "test", nullptr);
    EXPECT_EQ(json_text(sql.objects("SELECT id, event FROM alerts ORDER BY id")),
              R"([{"id":5,"event":"opened"},{"id":10,"event":"test"}])");
    const std::string stored = sql.object("SELECT announced FROM incidents").at("announced");
    EXPECT_THAT(Announced(Json::parse(stored)).take_news({.peak_score = 120}, kDay).text,
                HasSubstr("60-fold"));
  });
}

TEST(Attempts, ALockedNameIsFreeAgainAfterTheWindowAndFromElsewhereAtOnce) {
  Attempts attempts;
  for (size_t i = 0; i < Attempts::kForNameAndAddress; ++i) attempts.begin("Ada", "here", 0);
  EXPECT_THAT([&] { attempts.begin("ada", "here", 100); },
              ThrowsMessage<HttpError>(HasSubstr("in 200 s")));
  EXPECT_NO_THROW(attempts.begin("ada", "there", 100));
  EXPECT_NO_THROW(attempts.begin("ada", "here", Attempts::kWindowSeconds));
}

TEST(Attempts, ManyAddressesCannotShareOutTheGuesses) {
  Attempts attempts;
  for (size_t i = 0; i < Attempts::kForName; ++i) attempts.begin("ada", std::to_string(i), 0);
  EXPECT_THROW(attempts.begin("ada", "new", 0), HttpError);
}

}  // namespace
}  // namespace mscred::server
