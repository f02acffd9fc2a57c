#include "runtime/learning/job_runner.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>

#include "core/option_names.h"
#include "runtime/learning/network_training.h"
#include "runtime/learning/retraining.h"
#include "runtime/log.h"

namespace mscred::runtime {
namespace {

constexpr int kNiceness = 10;
// Beside so many streams, even a nice thread holds up the requests that wake on its core. With
// fewer, it is better that other programs cannot starve it.
constexpr size_t kBusyStreams = 100;
constexpr std::chrono::milliseconds kProgressInterval{200};

void lower_thread_priority(bool takes_only_idle_time) {
  setpriority(PRIO_PROCESS, static_cast<id_t>(syscall(SYS_gettid)), kNiceness);
  const sched_param none{};
  if (takes_only_idle_time) sched_setscheduler(0, SCHED_IDLE, &none);
}

/// Trains on a thread that lets all others go first, and so must never be the one that writes.
template <class Train>
auto train_in_background(Database& database, const Job& job, bool is_busy,
                         const std::stop_token& stop, const Train& train) {
  std::atomic<bool> stopping = false;
  const std::stop_callback on_stop(stop, [&] { stopping = true; });
  std::atomic<double> share = 0;
  auto candidate = std::async(std::launch::async, [&] {
    lower_thread_priority(is_busy);
    return train([&](double now) { share = now; }, StopRequest(stopping));
  });
  for (double noted = 0; candidate.wait_for(kProgressInterval) != std::future_status::ready;) {
    if (share == noted) continue;
    noted = share;
    log_failure_of("noting a job's progress", [&] {
      database.write([&](Sql& sql) { note_job_progress(sql, job.id, noted); });
    });
  }
  return candidate.get();
}

/// `fail` gets the cause if the work throws.
void attempt_job(Database& database, const Job& job, const std::function<void()>& work,
                 const std::function<void(const std::string&)>& fail) {
  // A job that takes the server down must not do so for ever.
  constexpr std::int64_t kMostAttempts = 3;
  try {
    if (job.attempts >= kMostAttempts)
      throw InputError("it was cut short three times. The disk or the memory may be too small.");
    database.write([&](Sql& sql) { start_job(sql, job.id); });
    work();
  } catch (const Interrupted&) {
    database.write([&](Sql& sql) { requeue_job(sql, job.id); });
  } catch (const SQLite::Exception&) {
    throw;
  } catch (const std::exception& error) {
    const std::string cause =
        word_options(error.what(), [](const std::string& key) { return quote(key); });
    log_line("training {} failed: {}", quote(job.stream), cause);
    fail(cause);
  }
}

}  // namespace

bool run_next_job(Database& database, Streams& streams,
                  const std::shared_ptr<const Backend>& backend, const std::stop_token& stop) {
  const std::optional<Job> job = database.read(next_job);
  if (!job) return false;
  if (job->has_version) {
    database.write([&](Sql& sql) { finish_job(sql, job->id); });
    return true;
  }
  const bool is_busy = streams.all<Stream>().size() >= kBusyStreams;
  if (RecordStream* const network = streams.network(job->stream)) {
    const auto train = [&](const auto& progress, StopRequest stopping) {
      return train_network(database, network->id(), backend, progress, stopping);
    };
    attempt_job(
        database, *job,
        [&] {
          network->finish_training(job->id,
                                   train_in_background(database, *job, is_busy, stop, train));
        },
        [&](const std::string& cause) {
          database.write([&](Sql& sql) { finish_job(sql, job->id, cause); });
        });
    return true;
  }
  auto& stream = streams.open<SensorStream>(job->stream);
  const TrainingOrder order = stream.training_order();
  const auto train = [&](const auto& progress, StopRequest stopping) {
    return train_candidate(database, order, backend, progress, stopping);
  };
  attempt_job(
      database, *job,
      [&] {
        stream.finish_training(*job, order,
                               train_in_background(database, *job, is_busy, stop, train));
      },
      [&](const std::string& cause) { stream.fail_training(*job, order, cause); });
  return true;
}

}  // namespace mscred::runtime
