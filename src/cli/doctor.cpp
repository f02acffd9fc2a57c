#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/flags.h"
#include "core/text.h"
#include "core/threads.h"
#include "core/version.h"
#include "kernels/cpu/cpu_backend.h"
#include "kernels/reference/reference_backend.h"
#include "models/self_check.h"

namespace mscred::cli {
namespace {

using Json = nlohmann::ordered_json;

/// The findings, as a table and as JSON.
struct Findings {
  std::vector<std::vector<std::string>> rows;
  Json json = {
      {"version", program_version()}, {"self_checks", Json::array()}, {"advice", Json::array()}};
  bool failed = false;

  void advise(const std::string& advice) {
    if (std::ranges::count(json["advice"], Json(advice)) == 0) json["advice"].push_back(advice);
  }

  /// `make` gives the back end, and may fail too.
  template <class Make>
  void self_check(std::string name, const Make& make, const std::string& remedy) {
    std::string error;
    try {
      const std::shared_ptr<const Backend> backend = make();
      name = backend->name();
      require_agreement(backend, make_reference_backend());
    } catch (const Error& failure) {
      error = with_flags(failure.what());
      failed = true;
      advise(remedy);
    }
    rows.push_back({"Self-check", error.empty() ? name + ": passed" : "FAILED: " + error});
    json["self_checks"].push_back({{"backend", name}, {"passed", error.empty()}, {"error", error}});
  }
};

std::string version_text(int version) {
  return version == 0 ? "none" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

void examine_cpu(Findings& findings) {
  const std::vector<std::string> sets = cpu_instruction_sets();
  const size_t threads = Threads(0).count();
  findings.json["cpu"] = {{"threads", threads}, {"instruction_sets", sets}};
  findings.rows.push_back(
      {"CPU", fmt::format("{}; {}", counted(threads, "thread"), fmt::join(sets, ", "))});
  if (sets.front() == "sse4" || sets.front() == "scalar") {
    findings.advise(
        "This CPU offers no AVX2, so mscred is slow here. In a virtual machine, pass the host's "
        "CPU features through.");
  }
  findings.self_check(
      "cpu", [] { return make_cpu_backend(0); },
      "Set MSCRED_ISA to another of the CPU's instruction sets, or unset it.");
}

void examine_gpus(Findings& findings) {
  const CudaSurvey survey = survey_cuda();
  findings.json["cuda"] = {{"runtime", version_text(survey.runtime_version)},
                           {"driver", version_text(survey.driver_version)},
                           {"gpus", Json::array()},
                           {"problem", survey.problem}};
  findings.rows.push_back({"CUDA runtime", version_text(survey.runtime_version)});
  findings.rows.push_back({"CUDA driver", version_text(survey.driver_version)});
  for (const Gpu& gpu : survey.gpus) {
    findings.json["cuda"]["gpus"].push_back(
        {{"name", gpu.name}, {"capability", gpu.capability}, {"memory_bytes", gpu.memory_bytes}});
    findings.rows.push_back({"GPU", fmt::format("{}, sm_{}, {:.1f} GB", gpu.name, gpu.capability,
                                                static_cast<double>(gpu.memory_bytes) / 1e9)});
  }
  if (!survey.problem.empty()) {
    findings.advise(fmt::format("mscred will use the CPU, as {}. {}", survey.problem,
                                with_flags(survey.remedy)));
    return;
  }
  for (const Precision precision :
       {Precision::fp32, Precision::tf32, Precision::bf16, Precision::fp16}) {
    findings.self_check(
        "cuda", [&] { return make_cuda_backend({.precision = precision}); },
        "Use a --precision that passed, or --device cpu. Check that the GPU has free memory, and "
        "update its driver.");
  }
}

}  // namespace

void add_flags(CLI::App& /*app*/, DoctorCommand& /*command*/) {}

Exit run(const DoctorCommand& /*command*/, const Console& console) {
  Findings findings{.rows = {{"mscred", std::string(program_version())}}};
  examine_cpu(findings);
  examine_gpus(findings);
  std::string text = columns(findings.rows);
  for (const Json& advice : findings.json["advice"])
    text += fmt::format("\n{}\n", advice.get<std::string>());
  console.result(findings.json, text);
  return findings.failed ? Exit::failure : Exit::done;
}

}  // namespace mscred::cli
