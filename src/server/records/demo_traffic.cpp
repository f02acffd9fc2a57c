#include <fmt/format.h>

#include "core/random.h"
#include "records/classifier_fit.h"
#include "runtime/storage/rules.h"
#include "server/demo.h"
#include "server/streams/ingest.h"
#include "store/classifier_file.h"

namespace mscred::server {
namespace {

constexpr std::array kConnectionColumns{"service",   "state",         "seconds", "bytes_in",
                                        "bytes_out", "failed_logins", "recent"};
constexpr std::array kCommonServices{"https", "https", "https", "https", "https", "http",
                                     "http",  "dns",   "dns",   "smtp",  "ssh"};
constexpr std::array kRareServices{"ftp", "ldap", "ntp", "rdp", "smb", "snmp", "sql", "telnet"};

/// A connection's sizes scatter around these.
struct Conduct {
  const char* state;
  double seconds;
  double bytes_in;
  double bytes_out;
  int failed_logins;
  double recent;  ///< connections from its source in the last two seconds
};

constexpr Conduct kOrdinary{"closed", 2, 900, 8000, 0, 2};
constexpr Conduct kFlood{"half-open", 0.01, 60, 1, 0, 300};
constexpr Conduct kGuessing{"reset", 3, 1500, 2000, 4, 6};
/// Training never sees it.
constexpr Conduct kLeak{"closed", 900, 900, 9e7, 0, 2};

/// With the names of a connection's columns, and then `others`.
std::shared_ptr<Cells> connection_table(std::initializer_list<const char*> others) {
  auto cells = std::make_shared<Cells>(kDemoGateway, 0);
  cells->add_row(1, std::vector<Field>(kConnectionColumns.begin(), kConnectionColumns.end()));
  for (const char* name : others) cells->extend_first_row(Field(name));
  return cells;
}

void add_connection(Cells& table, const Conduct& conduct, const char* service, Random& random,
                    std::initializer_list<Field> others) {
  const double size = std::exp(0.7 * random.normal());
  const auto around = [&](double usual, double parts = 1) {
    return Field(std::round(usual * std::exp(0.3 * random.normal()) * parts) / parts);
  };
  std::vector row{Field(service),
                  Field(conduct.state),
                  around(conduct.seconds * size, 1000),
                  around(conduct.bytes_in * size),
                  around(conduct.bytes_out * size),
                  Field(std::int64_t{conduct.failed_logins}),
                  around(conduct.recent)};
  row.insert(row.end(), others);
  table.add_row(table.rows().size() + 1, std::move(row));
}

const char* any_service(Random& random, double rare_share) {
  return random.uniform(0, 1) < rare_share
             ? kRareServices.at(random.below(kRareServices.size()))
             : kCommonServices.at(random.below(kCommonServices.size()));
}

/// It depends on the second alone, so that a demo goes on after a restart.
void add_second_of_traffic(Cells& table, std::int64_t second) {
  Random random(static_cast<std::uint64_t>(second), 100);
  const Field time(second * kTicksPerUnit, Field::Type::utc_time);
  const auto add = [&](const std::string& source, const std::string& destination,
                       const Conduct& conduct, const char* service) {
    add_connection(table, conduct, service, random,
                   {time, table.keep(source), table.keep(destination)});
  };
  for (int i = 0; i < 3; ++i) {
    const size_t client = random.below(18);
    const std::string server = fmt::format("10.0.0.{}", 1 + (client + random.below(2)) % 5);
    add(fmt::format("{}.{}", client < 10 ? "10.0.1" : "192.0.2", 10 + client), server, kOrdinary,
        any_service(random, 0.01));
  }
  const auto during = [&](std::int64_t from, std::int64_t length, std::int64_t every) {
    return (second + 1200 - from) % 1200 < length && second % every == 0;
  };
  if (during(100, 40, 1)) add("203.0.113.7", "10.0.0.1", kFlood, "https");
  if (during(500, 120, 4)) add("198.51.100.23", "10.0.0.4", kGuessing, "ssh");
  if (during(900, 120, 10)) add("10.0.1.50", "203.0.113.99", kLeak, "https");
  // The slow scan: each probe is an ordinary connection, to another address and a rare service.
  if (second % 1800 < 600 && second % 4 == 0)
    add(fmt::format("198.51.100.{}", 100 + second / 1800 % 100),
        fmt::format("10.0.2.{}", 1 + second / 4 % 75), kOrdinary, any_service(random, 1));
}

}  // namespace

void train_demo_gateway(const std::filesystem::path& file,
                        const std::shared_ptr<const Backend>& backend) {
  Random random(0);
  const auto table = connection_table({"class"});
  const auto add = [&](const Conduct& conduct, const char* service, const char* name) {
    add_connection(*table, conduct, service, random, {Field(name)});
  };
  for (int i = 0; i < 30'000; ++i) {
    add(kOrdinary, any_service(random, 0.01), "normal");
    if (i % 10 == 0) add(kFlood, any_service(random, 0), "flood");
    if (i % 20 == 0) add(kGuessing, "ssh", "password guessing");
  }
  const Document history = demo_table(kDemoGateway, table);
  RecordTable records = read_labelled_records({&history, 1}, {"class"});
  const ClassifierSettings settings{
      .label = "class", .normal = "normal", .hidden = {32}, .suspect_share = 0.001};
  save_classifier(
      fit_classifier(records, settings, backend,
                     [](std::string_view /*network*/, const TrainingProgress& /*now*/) {}),
      file);
}

void feed_demo_gateway(Streams& streams, Database& database) {
  const std::int64_t now = seconds_now();
  const std::int64_t first = database.write([&](Sql& sql) {
    const auto last = newest_time(sql, stream_id(sql, kDemoGateway));
    if (last) return std::max(now - kHour, *last / kTicksPerUnit + 1);
    add_rule(sql, {.name = "Block attackers", .stream = kDemoGateway, .kind = "blocklist"},
             RuleType::response);
    return now - kHour;
  });
  const auto table = connection_table({"time", "source", "destination"});
  for (std::int64_t second = first; second <= now; ++second) add_second_of_traffic(*table, second);
  if (first <= now) ingest(streams.records(kDemoGateway), Upload(demo_table(kDemoGateway, table)));
}

}  // namespace mscred::server
