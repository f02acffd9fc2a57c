#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace mscred {

/// A fixed number of workers that share out independent tasks.
class Threads {
 public:
  /// Uses at most `limit` workers, and never more than the process has cores; 0 means all.
  explicit Threads(std::size_t limit);
  ~Threads();
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  std::size_t count() const { return count_; }

  /// Calls body(task, worker) for every task in [0, tasks), in any order. No two calls that
  /// overlap have the same `worker`, so it can index scratch memory.
  template <class Body>
  void for_each(std::size_t tasks, const Body& body) const {
    run(tasks, std::cref(body), false);  // A std::function holds a reference without allocating.
  }

  /// As `for_each`, but each worker is offered the same share of the tasks every time. For short,
  /// equal tasks, finding the last pass's data in its own cache is worth more than balance.
  template <class Body>
  void for_each_in_shares(std::size_t tasks, const Body& body) const {
    run(tasks, std::cref(body), true);
  }

 private:
  struct Pool;
  void run(std::size_t tasks, const std::function<void(std::size_t, std::size_t)>& body,
           bool in_shares) const;

  std::size_t count_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace mscred
