
#include "server/streams/ingest.h"
#include "server_parts.h"

namespace mscred::server {
namespace {

using ::testing::HasSubstr;

TEST_F(ServerParts, ABatchThatTheDatabaseRefusesLeavesNoTrace) {
  const Json unbroken = post_rows(0, 400).at("results");
  ASSERT_EQ(ask("DELETE", "/api/v1/streams/pump/rows").status, 204);
  Json results = post_rows(0, 10).at("results");
  const auto add = [&](const Json& more) {
    results.insert(results.end(), more.begin(), more.end());
  };
  add(post_rows(10, 90).at("results"));

  run_script(
      "CREATE TRIGGER full BEFORE INSERT ON timeline BEGIN SELECT raise(ABORT, 'disk full'); END");
  EXPECT_THAT(post_rows(90, 400).at("error").get<std::string>(), HasSubstr("disk full"));
  EXPECT_EQ(streams_.snapshot("pump")->rows, 90);
  run_script("DROP TRIGGER full");
  add(post_rows(90, 400).at("results"));
  EXPECT_EQ(results, unbroken);
}

TEST_F(ServerParts, RecordsBringIncidentsAndResponsesInOneTransaction) {
  add_gateway();
  ask("POST", "/api/v1/responses",
      R"({"name": "all", "action": "blocklist", "trigger": "attack", "dry_run": false})");
  run_script(
      "CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT raise(ABORT, 'disk full'); END");
  EXPECT_THAT(post_flood().dump(), HasSubstr("disk full"));
  EXPECT_TRUE(get("/api/v1/feed").at("rows").empty());
  run_script("DROP TRIGGER full");
  EXPECT_THAT(post_flood().dump(), HasSubstr("flood"));
  EXPECT_EQ(post_flood().at("accepted"), 1);
  EXPECT_THAT(incidents("").dump(), HasSubstr("2 records from 203.0.113.7"));
  EXPECT_EQ(ask("GET", "/api/v1/blocklist.txt").body, "203.0.113.7\n");
}

TEST_F(ServerParts, AKeyIsGoodForOneBodyInEitherKindOfStream) {
  add_gateway();
  EXPECT_EQ(post_rows(0, 10, "key").at("accepted"), 10);
  EXPECT_EQ(post_rows(0, 10, "key").at("duplicates"), 10);
  EXPECT_EQ(ask("POST", kRows, rows(10, 20), "key").status, 409);
  EXPECT_EQ(post_flood("203.0.113.7", "key").at("accepted"), 1);
  EXPECT_EQ(post_flood("203.0.113.7", "key").at("duplicates"), 1);
  EXPECT_THAT(post_flood("203.0.113.8", "key").dump(), HasSubstr("came with other rows"));
  EXPECT_EQ(get("/api/v1/feed").at("rows").size(), 11);
}

TEST_F(ServerParts, EitherKindOfStreamFallsSilentOnceAndComesBack) {
  add_gateway();
  post_rows(0, 10);
  post_flood();
  ask("PATCH", "/api/v1/settings", R"({"silence_seconds": 1})");
  ASSERT_TRUE(eventually([&] {
    streams_.poll();
    return incidents("kind=silence").size() == 2;
  }));
  streams_.poll();
  EXPECT_EQ(incidents("kind=silence&state=open").size(), 2);
  EXPECT_EQ(get("/api/v1/streams/pump").at("state"), "silent");
  post_rows(10, 20);
  post_flood();
  EXPECT_EQ(incidents("kind=silence&state=closed").size(), 2);
}

TEST_F(ServerParts, ANewModelClosesTheOpenIncidentAndGoesOnFromTheStoredRows) {
  post_rows(0, 110);
  ASSERT_EQ(incidents("state=open").size(), 1);
  const Model next = testing::trained(testing::plant(3, 1000, 3), testing::linear_only());
  save_model(next, folder_.path() / "pump.mscred");
  streams_.poll();
  EXPECT_EQ(get("/api/v1/streams/pump").at("threshold"), next.threshold());
  EXPECT_THAT(get("/api/v1/incidents/1").dump(), HasSubstr("The model was replaced."));
  EXPECT_EQ(post_rows(110, 111).at("results").at(0).at("status"), "ok");
}

TEST_F(ServerParts, ARemovedModelClosesItsIncidentsAndItsRowsWaitForTheNext) {
  add_gateway();
  post_rows(0, 110);
  post_flood();
  ASSERT_EQ(incidents("state=open").size(), 2);
  for (const char* file : {"pump.mscred", "gateway.mscred"}) remove(folder_.path() / file);
  for (int scan = 0; scan < 3; ++scan) streams_.poll();
  EXPECT_TRUE(incidents("state=open").empty());
  EXPECT_EQ(ask("GET", kRows).status, 404);
  EXPECT_THAT(post_flood().dump(), HasSubstr("there is no model"));
  with_model(folder_.path());
  streams_.poll();
  EXPECT_EQ(get("/api/v1/streams/pump").at("rows"), 110);
}

TEST_F(ServerParts, AStreamExistsWithoutAModelAndTakesOneUpLater) {
  EXPECT_EQ(ingest(streams_, "fan", Upload(Document{"the batch", rows(0, 90)})).at("accepted"), 90);
  EXPECT_EQ(streams_.snapshot("fan")->state(), "learning");
  std::filesystem::copy(folder_.path() / "pump.mscred", folder_.path() / "fan.mscred");
  streams_.poll();
  post_rows(0, 90);
  EXPECT_EQ(ingest(streams_, "fan", Upload(Document{"the batch", rows(90, 130)})).at("results"),
            post_rows(90, 130).at("results"));
}

TEST_F(ServerParts, ARestartWithNoSavedStateGivesTheSameResults) {
  const Json unbroken = post_rows(0, 130).at("results");
  ask("DELETE", kRows);
  post_rows(0, 90);
  post_rows(90, 110);
  Streams restarted(models_, {database_, make_cpu_backend(1), news_});
  EXPECT_EQ(ingest(restarted, "pump", Upload(Document{"the batch", rows(110, 130)})).at("results"),
            Json(unbroken.begin() + 110, unbroken.end()));
}

TEST_F(ServerParts, TheFeedIsFilteredAndPagedUntilItsRowsExpire) {
  post_rows(0, 130);
  const Json page = get("/api/v1/feed?stream=pump&limit=100");
  EXPECT_EQ(get("/api/v1/feed?stream=pump&before=" + page.at("next").dump()).at("rows").size(), 30);
  EXPECT_EQ(get("/api/v1/feed?cause=s1&from=105&to=109").at("rows").size(), 5);
  EXPECT_EQ(get(std::string(kRows) + "?signal=s1&limit=3").at("rows").at(2).at("at"), 129);
  run_script("UPDATE chunks SET received = 0");
  post_rows(130, 140);
  streams_.sweep({});
  EXPECT_EQ(get("/api/v1/feed").at("rows").size(), 10);
}

TEST_F(ServerParts, WhatAPersonDoesToAnIncidentIsInItsTimelineOnce) {
  post_rows(0, 400);
  const auto exclusions = [&] { return ask("GET", "/api/v1/streams/pump/exclusions.csv").body; };
  const std::string start = "\n89,";
  EXPECT_THAT(exclusions(), HasSubstr(start));
  const size_t before = get("/api/v1/incidents/1").at("timeline").size();
  for (int twice = 0; twice < 2; ++twice)
    ask("PATCH", "/api/v1/incidents/1", R"({"acknowledged": true, "false_alarm": true})");
  const Json incident = send("POST", "/api/v1/incidents/1/notes", R"({"text": "A test run."})");
  EXPECT_EQ(incident.at("timeline").size(), before + 3);
  EXPECT_EQ(incident.at("acknowledged_by"), "test (token)");
  EXPECT_THAT(exclusions(), ::testing::Not(HasSubstr(start)));
  EXPECT_EQ(ask("PATCH", "/api/v1/incidents/99", R"({"acknowledged": true})").status, 404);
}

TEST_F(ServerParts, ABlockEndsByHandByTheAllowListOrWithItsRule) {
  add_gateway();
  ask("POST", "/api/v1/responses",
      R"({"name": "all", "action": "blocklist", "trigger": "attack", "dry_run": false})");
  for (const char* source : {"203.0.113.1", "198.51.100.2", "203.0.113.3"}) post_flood(source);
  const auto blocked = [&] { return ask("GET", "/api/v1/blocklist.txt").body; };
  EXPECT_EQ(get("/api/v1/hosts").at("total_links"), 3);
  EXPECT_EQ(ask("DELETE", "/api/v1/blocks/1").status, 204);
  EXPECT_EQ(ask("POST", "/api/v1/allowlist", R"({"network": "198.51.100.0/24"})").status, 201);
  EXPECT_EQ(blocked(), "203.0.113.3\n");
  EXPECT_EQ(ask("DELETE", "/api/v1/allowlist/1").status, 204);
  EXPECT_EQ(ask("DELETE", "/api/v1/responses/1").status, 204);
  EXPECT_EQ(blocked(), "");
  const Json last = get("/api/v1/audit?limit=1");
  EXPECT_EQ(last.at("entries").at(0).at("text"), "Its rule was deleted.");
  EXPECT_EQ(last.at("next"), last.at("entries").at(0).at("id"));
}

}  // namespace

}  // namespace mscred::server
