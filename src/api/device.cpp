#include "api/device.h"

#include <fmt/format.h>

#include "kernels/cpu/cpu_backend.h"
#include "models/self_check.h"
#include "mscred/error.h"

namespace mscred {

std::shared_ptr<const Backend> Device::open(
    const std::function<void(const std::string&)>& note) const {
  auto cpu = make_cpu_backend(threads);
  if (kind == "cpu") return cpu;
  const CudaSurvey survey = survey_cuda();
  if (survey.problem.empty()) {
    try {
      auto gpu = make_cuda_backend(cuda);
      require_agreement(gpu, cpu);
      note(fmt::format("using {}.", gpu->name()));
      return gpu;
    } catch (const Error& error) {
      if (kind == "cuda") throw;
      note(fmt::format("using the CPU, as the GPU failed: {}", error.what()));
      return cpu;
    }
  }
  if (kind == "cuda")
    throw InputError(
        fmt::format("--device cuda cannot be used: {}. {}", survey.problem, survey.remedy));
  note(fmt::format("using the CPU, as {}.", survey.problem));
  return cpu;
}

}  // namespace mscred
