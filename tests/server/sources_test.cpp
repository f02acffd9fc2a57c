#include "net/mail_client.h"
#include "server/config/config.h"
#include "server_parts.h"

namespace mscred::server {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

/// A whole new kind of source: it counts to three, and fails after each number.
struct CountingSource final : sources::Source {
  explicit CountingSource(const Fields& settings) : stream(settings.text("stream")) {}

  void run(sources::SourceHost& host, StopRequest /*stop*/) override {
    const Json last = host.cursor("last");
    const std::int64_t next = last.is_null() ? 1 : last.get<std::int64_t>() + 1;
    sources::SeriesBatch batch;
    batch.add(batch.series(stream, "count"), {next * kTicksPerUnit, static_cast<double>(next)});
    host.note_up();
    if (next <= 3) host.store(std::move(batch));
    host.save_cursor("last", next);
    throw Error("it tripped");
  }

  std::string stream;
};

class SourcesInServer : public ServerParts {
 protected:
  HttpReply write(const std::string& lines) const {
    return ask("POST", "/write?precision=s", lines);
  }
  std::string readings(const std::string& stream) const {
    return ask("GET", "/api/v1/streams/" + stream + "/readings.csv").body;
  }
};

TEST_F(SourcesInServer, ANewSourceTakesOneClassAndOneLineInTheList) {
  const sources::SourceKinds kinds{
      {"counting", [](const Fields& fields) { return std::make_unique<CountingSource>(fields); }}};
  send("PATCH", "/api/v1/settings", R"({"silence_seconds": 1})");
  parts_.sources.configure(std::array{
      sources::SourceSettings::read(Fields(Json{{"kind", "counting"}, {"stream", "m"}}), kinds)});
  EXPECT_TRUE(eventually([&] { return readings("m").ends_with("03Z,3\n"); }));
  EXPECT_EQ(std::ranges::count(readings("m"), '\n'), 4);
  parts_.sources.poll();
  EXPECT_THAT(incidents("kind=source&state=open").dump(), HasSubstr("it tripped"));
  parts_.sources.configure({});
  parts_.sources.poll();
  EXPECT_TRUE(incidents("state=open").empty());
}

TEST_F(SourcesInServer, NamesThatDifferOnlyInCaseStayApart) {
  write("m,disk=A v=1 1");
  write("m,disk=a v=2 1");
  EXPECT_THAT(readings("m"), HasSubstr("Z,1,2\n"));
}

TEST_F(SourcesInServer, AFloodOfSeriesIsRefusedAndTheKnownOnesGoOn) {
  send("PATCH", "/api/v1/settings", R"({"max_series": 5, "max_streams": 3})");
  EXPECT_EQ(write("m a=1 1").status, 204);
  const HttpReply reply = write("m a=2,b=1,c=1,d=1 2");
  EXPECT_EQ(reply.status, 400);
  EXPECT_THAT(reply.body, HasSubstr("partial write: stored 2 readings, and skipped 2 more"));
  EXPECT_THAT(readings("m"), HasSubstr("02Z,2,1\n"));
  EXPECT_THAT(write("other a=1 1").body, HasSubstr("max_series"));
  send("PATCH", "/api/v1/settings", R"({"max_series": 100})");
  EXPECT_THAT(write("x a=1 1\ny a=1 1\nz a=1 1\nm a=3 3").body, HasSubstr("max_streams"));
  EXPECT_EQ(get("/api/v1/streams").at("streams").size(), 3);
  EXPECT_THAT(readings("m"), HasSubstr("03Z,3,\n"));
}

TEST_F(SourcesInServer, AWriteThatCannotBeStoredNowIsAskedForAgain) {
  run_script("CREATE TRIGGER full BEFORE INSERT ON chunks BEGIN SELECT RAISE(ABORT, 'full'); END");
  EXPECT_EQ(write("m a=1 1\nbad").status, 503);
  run_script("DROP TRIGGER full");
  EXPECT_EQ(write("m b=2,a=1 1").status, 204);
  EXPECT_EQ(readings("m"), "time,m.a,m.b\n1970-01-01T00:00:01Z,1,2\n");
}

std::string config_error(const std::string& text) {
  try {
    Config::read({}, TomlFile("a.toml", text));
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(SettingsFile, AMistakeNamesItsLineAndNoSecret) {
  setenv("MSCRED_TEST_SECRET", "hunter22", 1);
  const std::string mqtt = "[[source]]\nkind = 'mqtt'\nurl = 'mqtt://b'\n";
  const std::string hook = "[[rule]]\nkind = 'webhook'\nurl = 'http://h'\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\n[[sources]]\n", "line 2: a field must be one of server, source"},
      {"[source]\nkind = 'mqtt'", "line 1: write each as [[source]]."},
      {"\n" + mqtt, "line 2: the field \"topic\" is missing."},
      {mqtt + "topic = 'a/{signal}'", "line 4: the topic needs a level {stream}"},
      {mqtt + "topic = '{stream}'\ntopik = 1", "line 5: a field must be one of"},
      {mqtt + "topic = '{stream}'\nusername = 'u'\npassword = hunter22", "line 6: "},
      {hook + "severity = '${MSCRED_TEST_SECRET}'", "not \"${MSCRED_TEST_SECRET}\"."},
      {hook + "name = '${MSCRED_TEST_UNSET}'", "line 4: the environment has no variable"},
      {hook + R"(headers = { A = "hunter22\r\nB: c" })", "line 4: the header \"A\" needs one line"},
      {hook + "name = 'a'\n" + hook + "name = 'a'", "line 8: another has this name"},
      {"[[rule]]\nkind = 'email'\nurl = 'http://u:hunter22@h'",
       "line 3: \"url\" must be a whole smtp"},
      {"[[stream]]\nname = '*'\nfalse_alarms = 'often'", "line 3: "},
      {"[server]\n\nport = 99999", "line 3: \"port\" must be"},
      {"[server]\ntls_cert = 'none'\ntls_key = 'none'", "line 2: "}};
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(config_error(text), HasSubstr(expected)) << text;
    EXPECT_THAT(config_error(text), Not(HasSubstr("hunter")));
  }
}

TEST(SettingsFile, FlagsGoFirstAndPathsStartAtTheFile) {
  setenv("MSCRED_TEST_NAME", "a\"b", 1);
  const Config config = Config::read(
      {.host = "flag"},
      TomlFile(
          "/etc/m/a.toml",
          "[server]\nhost = 'file'\ndata = 'd'\ncloudwatch = '${MSCRED_TEST_NAME} $${X} ${1}'"));
  EXPECT_EQ(config.options.host, "flag");
  EXPECT_EQ(config.options.data, "/etc/m/d");
  EXPECT_EQ(config.options.cloudwatch, "a\"b ${X} ${1}");
}

TEST(MailText, NoNameCanAddAHeaderOrEndALineEarly) {
  const std::string text = Mail{"a@b",
                                {"c@d"},
                                "é\r\nBcc: x@y " + std::string(300, 'z'),
                                "a=b \n" + std::string(300, '.'),
                                "1"}
                               .text(0);
  EXPECT_THAT(text, Not(HasSubstr("\nBcc")));
  EXPECT_THAT(text, HasSubstr("\r\n\r\na=3Db=20\r\n"));
  for (const auto line : std::views::split(text, '\n')) EXPECT_LE(std::ranges::distance(line), 79);
}

}  // namespace
}  // namespace mscred::server
