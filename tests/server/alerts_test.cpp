#include <cstdlib>

#include "runtime/incidents/alert_sender.h"
#include "server_parts.h"

namespace mscred::server {
namespace {

using sinks::Outcome;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A whole new kind of sink: it keeps the events, unless the URL tells it to fail.
struct MemorySink final : sinks::Sink {
  Outcome send(const sinks::Alert& alert, const Fields& destination,
               StopRequest /*stop*/) const override {
    const std::string url = destination.text("url");
    if (url.ends_with("later")) return {Outcome::try_again, "not now", 1000};
    if (url.ends_with("never")) return {Outcome::refused, "not ever"};
    events.push_back(alert.event);
    return {};
  }

  mutable std::vector<std::string> events;
};

class Alerts : public ServerParts {
 protected:
  Alerts() { parts_.sinks.emplace_back("memory", memory_); }

  HttpReply post_rule(const char* kind, const std::string& url) const {
    return ask("POST", "/api/v1/rules", json_text({{"name", kind}, {"kind", kind}, {"url", url}}));
  }

  /// Sends until the newest alert has been tried, and returns it.
  Json deliver() {
    const AlertSender sender(database_, streams_, parts_.file_rules, parts_.sinks,
                             "http://dashboard.invalid");
    const auto newest = [&] { return get("/api/v1/alerts").at("alerts").at(0); };
    EXPECT_TRUE(eventually([&] { return newest().at("attempts") > 0; }));
    return newest();
  }

  std::shared_ptr<MemorySink> memory_ = std::make_shared<MemorySink>();
};

TEST_F(Alerts, ANewSinkTakesOneClassAndOneLineInTheList) {
  EXPECT_THAT(post_rule("pigeon", "http://sink.invalid").body, HasSubstr("mqtt, memory, not"));
  ASSERT_EQ(post_rule("memory", "http://sink.invalid").status, 201);
  post_rows(0, 400);
  EXPECT_EQ(deliver().at("state"), "sent");
  std::erase(memory_->events, "worsened");
  EXPECT_THAT(memory_->events, ElementsAre("opened", "closed"));
  EXPECT_THAT(get("/api/v1/incidents/1").dump(), HasSubstr("Sent word that it closed"));
}

TEST_F(Alerts, OneThatMustWaitGoesAtOnceWhenItsRuleIsMended) {
  post_rule("memory", "http://sink.invalid/later");
  ask("POST", "/api/v1/rules/1/test");
  const Json alert = deliver();
  EXPECT_EQ(alert.at("state"), "pending");
  EXPECT_GT(alert.at("next_attempt"), instant_text(seconds_now() + 600));
  EXPECT_EQ(get("/api/v1/rules").at("rules").at(0).at("error"), "not now");
  EXPECT_EQ(send("PATCH", "/api/v1/rules/1", R"({"url": "http://sink.invalid"})").at("failing"),
            false);
  deliver();
  EXPECT_THAT(memory_->events, ElementsAre("test"));
}

TEST_F(Alerts, OneThatIsRefusedIsGivenUp) {
  post_rule("memory", "http://sink.invalid/never");
  ask("POST", "/api/v1/rules/1/test");
  const Json alert = deliver();
  EXPECT_EQ(alert.at("state"), "failed");
  EXPECT_EQ(alert.at("error"), "not ever");
}

TEST_F(Alerts, AWrongChangeToARuleChangesNothing) {
  EXPECT_THAT(post_rule("webhook", "ftp://sink.invalid").body, HasSubstr("http or https"));
  const Json rule = Json::parse(post_rule("webhook", "http://sink.invalid/secret").body);
  EXPECT_EQ(ask("PATCH", "/api/v1/rules/1", R"({"name": "new", "kind": "pigeon"})").status, 400);
  EXPECT_EQ(ask("DELETE", "/api/v1/responses/1").status, 404);
  EXPECT_EQ(get("/api/v1/rules").at("rules"), Json::array({rule}));
  EXPECT_THAT(rule.dump(), ::testing::Not(HasSubstr("secret")));
  EXPECT_EQ(ask("DELETE", "/api/v1/rules/1").status, 204);
  EXPECT_EQ(ask("PATCH", "/api/v1/rules/1", R"({"name": "new"})").status, 404);
}

TEST(Sinks, EachPostsItsOwnBodyAndReadsTheReply) {
  setenv("no_proxy", "127.0.0.1", 1);
  Json body;
  const auto receive = [&](Call& call) {
    body = Json::parse(call.request.body);
    return Response{.status = static_cast<int>(call.id()), .headers = {{"Retry-After", "30"}}};
  };
  RequestMetrics metrics;
  Router router({{"POST", "/{status}", Access::everyone, receive}}, nullptr, metrics);
  HttpServer receiver("127.0.0.1", 0, 1);
  const Serving serving(receiver, router);
  sinks::Alert alert{
      .id = 7, .event = "opened", .text = "a < b", .link = "link", .subject = {{"id", 1}}};
  const auto send = [&](const char* kind, const char* status) {
    return sink_of_kind(sinks::all_sinks(), kind)
        .send(alert, Fields(Json{{"url", receiver.url() + status}}), {});
  };
  EXPECT_EQ(send("slack", "/200").state, Outcome::delivered);
  EXPECT_EQ(body.dump(), R"({"text":"a &lt; b link"})");
  EXPECT_EQ(send("webhook", "/429").wait_seconds, 30);
  EXPECT_EQ(body.at("incident"), alert.subject);
  EXPECT_EQ(send("webhook", "/400").state, Outcome::try_again);
  alert.age_seconds = kHour;
  EXPECT_EQ(send("webhook", "/400").state, Outcome::refused);
  EXPECT_EQ(send("webhook", "/502").state, Outcome::try_again);
}

}  // namespace

}  // namespace mscred::server
