// What needs control over the GPU, and so runs on the emulator alone.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "api/device.h"
#include "cuda/versions.h"
#include "emulator/include/cuda_runtime.h"
#include "models/self_check.h"
#include "models/specimen.h"
#include "mscred/mscred.h"
#include "sensors/model.h"

namespace mscred::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class EmulatedGpu : public ::testing::Test {
 protected:
  void SetUp() override { emulator::record() = {}; }
  void TearDown() override { emulator::machine() = {}; }

  emulator::Machine& machine = emulator::machine();
  emulator::Record& record = emulator::record();
};

/// Every barrier in the sources, as "file:line".
std::set<std::string> barriers_in_source() {
  std::set<std::string> sites;
  for (const auto& file : std::filesystem::directory_iterator("src/kernels/cuda")) {
    std::ifstream lines(file.path());
    std::string line;
    for (int number = 1; std::getline(lines, line); ++number) {
      if (line.find("__syncthreads()") == std::string::npos) continue;
      sites.insert(file.path().filename().string() + ":" + std::to_string(number));
    }
  }
  return sites;
}

TEST_F(EmulatedGpu, RemovingAnyOneBarrierGivesWrongResults) {
  const auto check = [&] {
    for (const bool reversed : {false, true}) {
      machine.reversed = reversed;
      for (const auto& options :
           {with_im2col(ConvolutionKernel::shared), on_tensor_cores(Precision::tf32)}) {
        require_agreement(make_cuda_backend(options), make_reference_backend());
      }
    }
  };
  ASSERT_NO_THROW(check());
  ASSERT_EQ(record.barriers, barriers_in_source());
  for (const std::string& site : barriers_in_source()) {
    machine.broken_barrier = site;
    EXPECT_THAT(check, ThrowsMessage<Error>(HasSubstr("self-check"))) << site;
  }
}

TEST_F(EmulatedGpu, TensorCoresDifferFromTheReferenceOnlyByTheirRounding) {
  machine.exact_tf32 = true;
  const Specimen specimen = Specimen::random({10, 4, {2, 3, 8}, 4, 5}, 40);
  const std::array<size_t, 3> ends{23, 30, 39};
  const auto cpu = make_cpu_backend(1);
  const Pass expected = specimen.unshared(make_reference_backend(), ends);
  const Pass actual = specimen.unshared(make_cuda_backend(on_tensor_cores(Precision::tf32)), ends);
  EXPECT_LE(relative_error(actual.rebuilt, expected.rebuilt), network_tolerance(*cpu));
  EXPECT_LE(specimen.gradient_error(*cpu, actual.gradient, expected.gradient),
            network_tolerance(*cpu));
}

TEST_F(EmulatedGpu, WhatACardLacksRunsInSharedMemory) {
  const auto name = [](Precision precision) {
    const auto backend = make_cuda_backend(on_tensor_cores(precision));
    require_agreement(backend, make_reference_backend());
    return backend->name();
  };
  EXPECT_THAT(name(Precision::fp32), HasSubstr("shared 16, fp32"));
  EXPECT_THAT(make_cuda_backend()->name(), HasSubstr("tensor, tf32"));
  machine.capability = 75;
  EXPECT_THAT(name(Precision::tf32), HasSubstr("shared 16, fp32"));
  EXPECT_THAT(name(Precision::bf16), HasSubstr("shared 16, fp32"));
  EXPECT_THAT(name(Precision::fp16), HasSubstr("tensor, fp16"));
}

TEST_F(EmulatedGpu, ATrainingStepIsOneGraphWithNoCopies) {
  const Specimen specimen = Specimen::small(2, 60);
  Learner learner(make_cuda_backend(on_tensor_cores(Precision::tf32)), specimen,
                  {.fit_rows = 56, .batch = 2, .run_length = 2});
  // Five steps launch no more kernels directly, and copy no more, than the one that ends an epoch.
  const auto cost_of_steps_from = [&](size_t first_step) {
    TrainingState state{.weights = specimen.weights, .step_losses = std::vector<float>(first_step)};
    const emulator::Record before = record;
    learner.train({.learning_rate = 1e-3}, state);
    EXPECT_EQ(record.graph_launches - before.graph_launches, 5 - first_step);
    return std::pair(record.direct_launches - before.direct_launches,
                     record.bytes_copied - before.bytes_copied);
  };
  ASSERT_EQ(learner.objective.steps_per_epoch(), 5);
  const auto [launches, bytes] = cost_of_steps_from(0);
  const auto [one_step_launches, one_step_bytes] = cost_of_steps_from(4);
  EXPECT_EQ(launches, one_step_launches);
  EXPECT_LE(bytes, one_step_bytes + sizeof(float) * 5 * 5) << "more than reading the losses";
  EXPECT_EQ(record.graphs_built, 1);
}

TEST_F(EmulatedGpu, LittleMemoryShrinksThePieceAndTooLittleSaysWhatIsNeeded) {
  const Specimen specimen = Specimen::random({30, 32, {10, 30, 60}, 10, 5}, 2000);
  const auto peak_with = [&](size_t megabytes) {
    machine.memory = megabytes * 1'000'000;
    record.peak_bytes = 0;
    Engine engine(make_cuda_backend());
    const MscredObjective objective(engine, specimen.shape, specimen.series, {1800, 128, 16});
    return record.peak_bytes;
  };
  const size_t unconstrained = peak_with(80'000);
  EXPECT_LT(unconstrained, 1'300'000'000) << "the driver needs the rest of 2 GB";
  EXPECT_LT(peak_with(400), unconstrained / 2);
  EXPECT_THAT([&] { peak_with(200); }, ThrowsMessage<InputError>(::testing::ContainsRegex(
                                           "need about [0-9]+ MB.*the GPU has room for")));
  EXPECT_THAT([] { make_cuda_backend()->allocate(300'000'000); },
              ThrowsMessage<Error>(HasSubstr("300.0 MB more are needed, and 200.0")));
}

TEST_F(EmulatedGpu, AFailureOfAnyCallIsReportedAndLeaksNothing) {
  const auto work = [] {
    Engine engine(make_cuda_backend(on_tensor_cores(Precision::tf32)));
    engine.memory_limits();
    const View values = engine.zeros({1, 1, 1, 2});
    engine.upload(std::array{1.0F, 2.0F}, values);
    for (int step = 0; step < 2; ++step)
      engine.run_as_graph([&] { engine.run(SeluGradient{values, values}); });
    engine.download<float>(values);
  };
  work();
  for (size_t call = record.calls; call > 0; --call) {
    record.calls = 0;
    machine.failing_call = call;
    EXPECT_THAT(work, ThrowsMessage<Error>(HasSubstr("unknown error"))) << "call " << call;
    EXPECT_EQ(record.bytes_allocated, 0);
  }
}

/// Works on a new thread that has chosen `device`, and returns its device afterwards.
int device_after(int device, const std::function<void()>& work) {
  std::thread([&] {
    ASSERT_EQ(cudaSetDevice(device), cudaSuccess);
    EXPECT_NO_THROW(work());
    cudaGetDevice(&device);
  }).join();
  return device;
}

TEST_F(EmulatedGpu, TheCallersDeviceStaysCurrent) {
  machine.gpus = 3;
  for (const int own : {0, 2}) {
    CudaOptions options = on_tensor_cores(Precision::tf32);
    options.device = own;
    const auto backend = make_cuda_backend(options);
    EXPECT_EQ(device_after(1, [&] { require_agreement(backend, make_cpu_backend(1)); }), 1);
    EXPECT_EQ(device_after(1, [&] { borrow_cuda_stream(own, nullptr); }), 1);
    EXPECT_EQ(device_after(1, [&] { EXPECT_THROW(backend->allocate(2 * machine.memory), Error); }),
              1);
  }
}

TEST_F(EmulatedGpu, AnEngineMovesBetweenThreadsThatHaveChosenOtherDevices) {
  machine.gpus = 3;
  std::optional<Engine> engine;
  View values;
  const auto start = [&] {
    engine.emplace(make_cuda_backend(on_tensor_cores(Precision::tf32)));
    values = engine->zeros({2});
    engine->upload(std::array{1.0F, 2.0F}, values);
  };
  const auto finish = [&] {
    EXPECT_THAT(engine->download<float>(values), ::testing::ElementsAre(1, 2));
    engine.reset();
  };
  EXPECT_EQ(device_after(1, start), 1);
  EXPECT_EQ(device_after(2, finish), 2);
}

constexpr double kMuchWork = 1e15;

TEST_F(EmulatedGpu, AutoLeavesTheGpuAloneUnlessTheWorkIsLarge) {
  const auto is_on_gpu = [](const char* kind, double work) {
    const Device device{.kind = kind, .threads = 1, .cuda = on_tensor_cores(Precision::bf16)};
    return !device.open(work)->name().starts_with("cpu");
  };
  const NetworkWork usual = Model(Settings()).work(30, 360'000);
  EXPECT_FALSE(is_on_gpu("auto", usual.training));
  EXPECT_FALSE(is_on_gpu("auto", usual.scoring));
  EXPECT_EQ(record.graph_launches, 0);
  EXPECT_TRUE(is_on_gpu("cuda", usual.scoring));
  const Model network(Settings("mscred"));
  EXPECT_FALSE(is_on_gpu("auto", network.work(30, 100).scoring));
  EXPECT_TRUE(is_on_gpu("auto", network.work(30, 36'000).scoring));
  EXPECT_TRUE(is_on_gpu("auto", network.work(30, 36'000).training));
}

TEST_F(EmulatedGpu, ASelfCheckIsNotRepeated) {
  const Device device{.threads = 1, .cuda = on_tensor_cores(Precision::bf16)};
  EXPECT_THAT(device.open(kMuchWork)->name(), HasSubstr("bf16"));
  record = {};
  EXPECT_THAT(device.open(kMuchWork)->name(), HasSubstr("bf16"));
  EXPECT_EQ(record.graph_launches, 0);
  EXPECT_EQ(cpu_fallback(), "");
}

TEST_F(EmulatedGpu, AGpuThatFailedIsTriedAgainOnlyWhenItIsAskedFor) {
  Device device{.threads = 1, .cuda = on_tensor_cores(Precision::fp16)};
  machine.memory = 1000;
  EXPECT_THAT(device.open(kMuchWork)->name(), HasSubstr("cpu"));
  machine = {};
  EXPECT_THAT(device.open(kMuchWork)->name(), HasSubstr("cpu"));
  EXPECT_THAT(cpu_fallback(), HasSubstr("out of memory"));
  device.kind = "cuda";
  EXPECT_THAT(device.open(kMuchWork)->name(), HasSubstr("fp16"));
  EXPECT_EQ(cpu_fallback(), "");
}

}  // namespace
}  // namespace mscred::testing
