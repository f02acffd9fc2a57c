#include "api/device.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "core/refuse.h"
#include "core/threads.h"
#include "kernels/cpu/cpu_backend.h"
#include "models/self_check.h"
#include "mscred/mscred.h"

namespace mscred {
namespace {

// About four seconds of a core. Less is hardly worth starting a GPU and checking it.
constexpr double kLeastGpuWorkPerCore = 2e11;

/// What this process has learnt of its GPUs. A library opens a device at every call.
struct GpuFindings {
  std::mutex checking;  ///< Held through a self-check, so that other threads await its result.
  /// By the device and the back end's name. Each is why the check failed, or empty.
  std::map<std::pair<int, std::string>, std::string> failures;
  std::mutex noting;
  std::string fallback;
};

GpuFindings& gpu_findings() {
  static GpuFindings findings;
  return findings;
}

void set_cpu_fallback(const std::string& note) {
  const std::scoped_lock lock(gpu_findings().noting);
  gpu_findings().fallback = note;
}

std::shared_ptr<const Backend> checked_gpu(const Device& device,
                                           const std::shared_ptr<const Backend>& cpu) {
  auto gpu = make_cuda_backend(device.cuda);
  const std::scoped_lock lock(gpu_findings().checking);
  auto& failures = gpu_findings().failures;
  const std::pair key(device.cuda.device, gpu->name());
  // A failure may pass, as when memory is freed, so asking for the GPU tries it again.
  if (!failures.contains(key) || (device.kind == "cuda" && !failures[key].empty())) {
    try {
      require_agreement(gpu, cpu);
      failures[key] = "";
    } catch (const Error& error) {
      failures[key] = error.what();
    }
  }
  if (!failures[key].empty()) throw Error(failures[key]);
  return gpu;
}

}  // namespace

std::shared_ptr<const Backend> Device::open(
    double work, const std::function<void(const std::string&)>& note) const {
  auto cpu = make_cpu_backend(threads);
  const double least_work = kLeastGpuWorkPerCore * static_cast<double>(Threads(threads).count());
  if (kind == "cpu" || (kind == "auto" && work < least_work)) return cpu;
  const CudaSurvey survey = survey_cuda();
  std::string fallback = fmt::format("using the CPU, as {}.", survey.problem);
  if (survey.problem.empty()) {
    try {
      auto gpu = checked_gpu(*this, cpu);
      set_cpu_fallback("");
      note(fmt::format("using {}.", gpu->name()));
      return gpu;
    } catch (const Error& error) {
      if (kind == "cuda") throw;
      fallback = fmt::format("using the CPU, as the GPU failed: {}", error.what());
    }
  } else if (kind == "cuda") {
    refuse("`device` cuda cannot be used: {}. {}", survey.problem, survey.remedy);
  }
  set_cpu_fallback(fallback);
  note(fallback);
  return cpu;
}

std::string cpu_fallback() {
  const std::scoped_lock lock(gpu_findings().noting);
  return gpu_findings().fallback;
}

}  // namespace mscred
