#include "core/threads.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace mscred {
namespace {

/// Saturated gates make denormal gradients, which many x86 cores handle a hundred times slower.
class FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushOutputsAndInputs); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned kFlushOutputsAndInputs = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

std::size_t usable_workers(std::size_t limit) {
  const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
  return limit == 0 ? cores : std::min(limit, cores);
}

}  // namespace

struct Threads::Pool {
  tbb::task_arena arena;
};

Threads::Threads(std::size_t limit)
    : count_(usable_workers(limit)), pool_(std::make_unique<Pool>()) {
  if (count_ == 1) return;
  pool_->arena.initialize(static_cast<int>(count_));
  for_each(count_, [](std::size_t, std::size_t) {});  // Starts the workers, which allocates.
}

Threads::~Threads() = default;

void Threads::run(std::size_t tasks, const std::function<void(std::size_t, std::size_t)>& body,
                  bool in_shares) const {
  // An arena always has room for two callers, and the second would be worker 1 of a single one.
  if (count_ == 1 || tasks == 1) {
    [[maybe_unused]] const FlushDenormals flush;
    for (std::size_t task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
  using Range = tbb::blocked_range<std::size_t>;
  const auto run_range = [&](const Range& range) {
    [[maybe_unused]] const FlushDenormals flush;
    const auto worker = static_cast<std::size_t>(tbb::this_task_arena::current_thread_index());
    for (std::size_t task = range.begin(); task != range.end(); ++task) body(task, worker);
  };
  pool_->arena.execute([&] {
    if (in_shares) {
      tbb::parallel_for(Range(0, tasks), run_range, tbb::static_partitioner());
    } else {
      tbb::parallel_for(Range(0, tasks), run_range);
    }
  });
}

}  // namespace mscred
