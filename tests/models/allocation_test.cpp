// This file replaces the program's `operator new` with one that counts.

#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "autoencoder_specimen.h"

namespace {

std::atomic<std::size_t> allocations = 0;

}  // namespace

// AddressSanitizer has its own, which the other tests are better off with.
#ifndef __SANITIZE_ADDRESS__
// The standard library's `operator delete` calls `free`, which suits both.
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}

void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{__STDCPP_DEFAULT_NEW_ALIGNMENT__});
}
#endif

namespace mscred::testing {
namespace {

size_t allocations_in_a_step(Engine& engine, Objective& objective) {
  const Parameters& parameters = objective.parameters();
  const size_t at_start = allocations;
  const View loss = engine.zeros({1});
  const AdamStep adam{.weights = parameters.values,
                      .gradient = parameters.gradient,
                      .mean = engine.zeros(parameters.values.shape()),
                      .mean_square = engine.zeros(parameters.values.shape()),
                      .max_norm = 1};
  const size_t when_built = allocations;
  EXPECT_GT(when_built, at_start) << "the counter does not count";

  engine.zero(parameters.gradient);
  objective.accumulate(0, loss, {});
  engine.run(adam);
  objective.weights_changed();
  return allocations - when_built;
}

TEST(Training, AStepDoesNotAllocate) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "allocations are not counted under AddressSanitizer";
#endif
  const Specimen specimen = Specimen::small(7, 200);
  const RowSpecimen rows = RowSpecimen::related(7, 700);
  for (const auto& backend : all_backends()) {
    Learner learner(backend, specimen, {.fit_rows = 180, .batch = 20, .run_length = 3});
    EXPECT_EQ(allocations_in_a_step(learner.engine, learner.objective), 0) << backend->name();

    AutoencoderObjective autoencoder(learner.engine, rows.shape, rows.rows, {600, 600});
    learner.engine.upload(rows.weights, autoencoder.parameters().values);
    autoencoder.weights_changed();
    EXPECT_EQ(allocations_in_a_step(learner.engine, autoencoder), 0)
        << "the autoencoder on " << backend->name();
  }
}

}  // namespace
}  // namespace mscred::testing
