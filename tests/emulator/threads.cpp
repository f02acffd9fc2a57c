// Runs a grid block by block, with a fiber for each thread that has to wait.

#include <cuda_runtime.h>

#include <boost/context/fiber.hpp>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(first, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(first, bytes)
#endif

// NOLINTBEGIN(readability-identifier-naming, *-avoid-c-arrays)
dim3 threadIdx;
dim3 blockIdx;
alignas(128) unsigned char mscred_shared_memory[emulator::kSharedBytes];
// NOLINTEND(readability-identifier-naming, *-avoid-c-arrays)

namespace emulator {
namespace {

using boost::context::fiber;

constexpr unsigned kWarp = 32;
constexpr unsigned char kNanByte = 0xFF;

enum class State : std::uint8_t { ready, at_shuffle, at_barrier, done };

/// Runs one thread after another. It never ends, as that would leave stale marks for ASan.
struct Worker {
  fiber self;
  fiber scheduler;
};

struct Thread {
  dim3 index;
  State state = State::ready;
  Worker* worker = nullptr;
  float offered = 0;  ///< to a shuffle
  float received = 0;
  unsigned partner = 0;
};

struct Scheduler {
  const std::function<void()>* body = nullptr;
  std::vector<Thread> threads;
  unsigned current = 0;
  std::vector<Worker*> idle;
  std::pair<const char*, int> barrier;  ///< the last that was met
  bool barrier_broken = false;
  int waiting_at = 0;  ///< the line of the barrier that threads are gathering at
};

Scheduler& scheduler() {
  static auto* const instance = new Scheduler;
  return *instance;
}

void pause_as(State state) {
  Thread& thread = scheduler().threads[scheduler().current];
  Worker& worker = *thread.worker;
  thread.state = state;
  worker.scheduler = std::move(worker.scheduler).resume();
}

Worker* take_worker() {
  std::vector<Worker*>& idle = scheduler().idle;
  if (idle.empty()) {
    constexpr size_t kStackBytes = size_t{96} << 10U;
    auto* worker = idle.emplace_back(new Worker);
    worker->self = fiber(std::allocator_arg, boost::context::fixedsize_stack(kStackBytes),
                         [worker](fiber&& caller) -> fiber {
                           worker->scheduler = std::move(caller);
                           for (;;) {
                             (*scheduler().body)();
                             pause_as(State::done);
                           }
                         });
  }
  Worker* worker = idle.back();
  idle.pop_back();
  return worker;
}

void resume(Scheduler& all, unsigned index) {
  Thread& thread = all.threads[index];
  if (thread.state != State::ready) return;
  if (thread.worker == nullptr) thread.worker = take_worker();
  all.current = index;
  threadIdx = thread.index;
  thread.worker->self = std::move(thread.worker->self).resume();
  if (thread.state == State::done) all.idle.push_back(std::exchange(thread.worker, nullptr));
}

unsigned in_turn(unsigned turn, unsigned count) {
  return machine().reversed ? count - 1 - turn : turn;
}

/// Until each of its lanes is done or at a barrier.
void run_warp(Scheduler& all, unsigned first, unsigned lanes) {
  const std::span warp = std::span(all.threads).subspan(first, lanes);
  const bool reversed = machine().reversed;
  for (;;) {
    for (unsigned turn = 0; turn < lanes; ++turn)
      resume(all, first + (reversed ? lanes - 1 - turn : turn));
    const auto shuffling = std::ranges::count(warp, State::at_shuffle, &Thread::state);
    if (shuffling == 0) return;
    if (std::cmp_not_equal(shuffling, kWarp)) fault("only part of a warp reached a shuffle");
    for (Thread& thread : warp) {
      thread.received = warp[thread.partner].offered;
      thread.state = State::ready;
    }
  }
}

void run_block(Scheduler& all) {
  const auto count = static_cast<unsigned>(all.threads.size());
  const unsigned warps = (count + kWarp - 1) / kWarp;
  for (;;) {
    all.waiting_at = 0;
    for (Thread& thread : all.threads) thread.state = State::ready;
    for (unsigned turn = 0; turn < warps; ++turn) {
      const unsigned first = in_turn(turn, warps) * kWarp;
      run_warp(all, first, std::min(kWarp, count - first));
    }
    const auto done = std::ranges::count(all.threads, State::done, &Thread::state);
    if (std::cmp_equal(done, count)) return;
    if (done != 0) fault("only part of a block reached a barrier");
  }
}

dim3 position(unsigned index, dim3 extents) {
  return {index % extents.x, index / extents.x % extents.y, index / (extents.x * extents.y)};
}

}  // namespace

unsigned lane() {
  return scheduler().current % kWarp;
}

void barrier(const char* file, int line) {
  Scheduler& all = scheduler();
  if (all.barrier != std::pair(file, line)) {
    const std::string site = std::string(file).append(":").append(std::to_string(line));
    record().barriers.insert(site);
    all.barrier = {file, line};
    all.barrier_broken = machine().broken_barrier == site || machine().broken_barrier == "all";
  }
  if (all.barrier_broken) return;
  if (all.waiting_at != 0 && all.waiting_at != line)
    fault("a block's threads wait at different barriers");
  all.waiting_at = line;
  pause_as(State::at_barrier);
}

void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  Scheduler& all = scheduler();
  all.body = &thread;
  all.barrier = {};
  all.threads.resize(size_t{config.blockDim.x} * config.blockDim.y * config.blockDim.z);
  for (unsigned i = 0; i < all.threads.size(); ++i)
    all.threads[i].index = position(i, config.blockDim);
  const size_t used = config.dynamicSmemBytes;
  ASAN_POISON_MEMORY_REGION(mscred_shared_memory + used, kSharedBytes - used);
  const unsigned blocks = config.gridDim.x * config.gridDim.y * config.gridDim.z;
  for (unsigned turn = 0; turn < blocks; ++turn) {
    blockIdx = position(in_turn(turn, blocks), config.gridDim);
    std::memset(mscred_shared_memory, kNanByte, used);
    run_block(all);
  }
  ASAN_UNPOISON_MEMORY_REGION(mscred_shared_memory + used, kSharedBytes - used);
}

}  // namespace emulator

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
float __shfl_xor_sync(unsigned lanes, float value, int flip) {
  using namespace emulator;
  if (lanes != ~0U) fault("only shuffles of whole warps are emulated");
  Thread& thread = scheduler().threads[scheduler().current];
  thread.offered = value;
  thread.partner = lane() ^ static_cast<unsigned>(flip);
  pause_as(State::at_shuffle);
  return thread.received;
}
