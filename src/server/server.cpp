#include "server/server.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/scratch_folder.h"
#include "data/refuse.h"
#include "kernels/cpu/cpu_backend.h"
#include "net/http_server.h"
#include "net/ip_places.h"
#include "runtime/incidents/alert_sender.h"
#include "runtime/learning/job_runner.h"
#include "runtime/periodic_task.h"
#include "server/cloudwatch.h"
#include "server/config/config.h"
#include "server/demo.h"
#include "server/metrics.h"
#include "server/routes/routes.h"

namespace mscred::server {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

using std::chrono::minutes;

/// Two servers would each think that they knew a stream's state.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder)
      : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    close(descriptor_);
    refuse("another mscred server uses {}. Stop it, or choose another --data.",
           printable(folder.string()));
  }
  ~FolderLock() { close(descriptor_); }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

/// Requests run side by side, so each is scored on one thread.
std::shared_ptr<const Backend> request_backend() {
  return make_cpu_backend(1);
}

void wait_for(StopRequest stop, const std::function<void()>& meanwhile = [] {}) {
  for (; !stop.requested(); std::this_thread::sleep_for(50ms)) meanwhile();
}

/// A mistake leaves all as it was.
void reload(const ServerOptions& flags, const Config& started, ServerContext& context,
            HttpServer& http) {
  try {
    const Config config = Config::load(flags);
    config.apply(context);
    if (config.tls && started.tls) http.use_tls(config.tls);
    context.config_error.store(nullptr);
    log_line("the settings are reloaded.{}",
             started.needs_restart_for(config)
                 ? " Where the server listens and keeps its files changes only at a restart."
                 : "");
  } catch (const std::exception& error) {
    context.config_error = std::make_shared<const std::string>(error.what());
    log_line("the settings stay as they were: {}", error.what());
  }
}

ServerOptions with_folders(ServerOptions options, std::optional<ScratchFolder>& scratch) {
  if (!options.demo && options.data.empty()) refuse("serve needs --data, or else --demo.");
  if (options.data.empty()) options.data = scratch.emplace().path();
  if (options.models.empty()) {
    options.models = options.data / "models";
    std::error_code reported_later;
    create_directories(options.models, reported_later);
  }
  return options;
}

}  // namespace

ConfigSummary check_config(const ServerOptions& flags) {
  const Config config = Config::load(flags);
  return {config.sources.size(), config.rules.size(), config.streams.size()};
}

void serve(const ServerOptions& flags, const Announcer& announce, StopRequest stop,
           std::atomic<bool>& reloads) {
  const Config config = Config::load(flags);
  std::optional<ScratchFolder> scratch;
  const ServerOptions options = with_folders(config.options, scratch);
  const std::string& origin = options.url;
  if (!options.geoip.empty())
    log_line("places come from {}.", quote(IpPlaces(options.geoip).kind()));
  HttpServer http(options.host.empty() ? "127.0.0.1" : options.host, options.port.value_or(8080),
                  options.threads);
  http.use_tls(config.tls);
  const auto backend = request_backend();
  if (options.demo) train_demo_models(options.models, make_cpu_backend(0));
  ModelFolder models(options.models);
  Database database(options.data);
  const FolderLock lock(options.data);
  const LiveBroadcaster live(http);
  Streams streams(models, {database, backend, live});
  if (options.demo) feed_demo(streams, database);

  const Guard guard(database, http.on_loopback(), origin, http.is_tls());
  RequestMetrics request_metrics;
  ServerContext context{database, models,          streams, guard,        live,
                        http,     request_metrics, backend, options.demo, options.geoip};
  const std::string dashboard = origin.empty() ? http.outside_url() : origin;
  Invitation invitation{.url = http.url()};
  if (!database.read(has_users)) {
    invitation.setup_code = context.setup_code;
    // A browser sends the fragment to no server, so no proxy logs it.
    invitation.setup_link = fmt::format("{}/#/setup?code={}", dashboard, context.setup_code);
  }
  Router router(all_routes(context), &guard, request_metrics);
  CloudWatchLines cloudwatch(options.cloudwatch);
  const auto print_metrics = [&] {
    if (!options.cloudwatch.empty()) announce.metrics(cloudwatch.next(context));
  };
  {
    config.apply(context);
    const AlertSender alert_sender(database, streams, context.file_rules, context.sinks, dashboard);
    std::vector<std::jthread> tasks;
    tasks.push_back(start_periodic_task("watching the sources", 500ms,
                                        [&](const auto& /*stop*/) { context.sources.poll(); }));
    tasks.push_back(start_periodic_task("tending the streams", 1s,
                                        [&](const auto& /*stop*/) { streams.poll(); }));
    tasks.push_back(
        start_periodic_task("maintaining the database", 30ms, [&](const auto& /*stop*/) {
          if (database.needs_maintenance()) database.maintain();
        }));
    tasks.push_back(
        start_periodic_task("deleting old rows", 1s, [&](const std::stop_token& ending) {
          streams.sweep(ending);
          sleep_unless_stopped(minutes(1), ending);
        }));
    tasks.push_back(start_periodic_task(
        "rescoring", 200ms, [&](const std::stop_token& ending) { streams.rescore(ending); }));
    tasks.push_back(start_periodic_task(
        "training", 200ms, [&, own = make_cpu_backend(1)](const std::stop_token& ending) {
          while (!ending.stop_requested() && run_next_job(database, streams, own, ending)) continue;
        }));
    tasks.push_back(start_periodic_task("printing metrics", minutes(1),
                                        [&](const auto& /*stop*/) { print_metrics(); }));
    if (options.demo)
      tasks.push_back(start_periodic_task(
          "the demo", 250ms, [&](const auto& /*stop*/) { feed_demo(streams, database); }));
    const Serving serving(http, router);
    announce.listening(invitation);
    wait_for(stop, [&] {
      if (reloads.exchange(false)) reload(flags, config, context, http);
    });
    context.sources.stop();
  }
  streams.save();
  print_metrics();
}

void serve_sagemaker(const Listening& listening, const Announcer& announce, StopRequest stop) {
  HttpServer http(listening.host, listening.port, 0);
  const ModelFolder models(listening.models);
  RequestMetrics request_metrics;
  Router router(sagemaker_routes(models, request_backend()), nullptr, request_metrics);
  const Serving serving(http, router);
  announce.listening({.url = http.url()});
  wait_for(stop);
}

std::string issue_token(const std::filesystem::path& data, const std::string& name,
                        const std::string& role) {
  const Role chosen = role_named(role);
  return Database(data).write([&](Sql& sql) { return create_token(sql, name, chosen); });
}

}  // namespace mscred::server
