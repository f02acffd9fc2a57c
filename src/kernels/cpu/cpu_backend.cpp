#include "kernels/cpu/cpu_backend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "kernels/cpu/operators.h"
#include "kernels/cpu/packed_filter.h"
#include "kernels/host_backend.h"
#include "mscred/error.h"

namespace mscred {
namespace {

class CpuBackend final : public HostBackend {
 public:
  CpuBackend(const cpu::SimdKernels& simd, size_t threads) : simd_(simd), threads_(threads) {}

  std::string name() const override { return fmt::format("cpu ({})", simd_.name); }
  ElementType element_type() const override { return ElementType::f32; }
  double operand_epsilon() const override { return simd_.operand_epsilon; }

  std::unique_ptr<Filter> make_filter(const ConvShape& shape) const override {
    return std::make_unique<cpu::PackedFilter>(shape, *this, launch({}));
  }

  void load_filter(const Context& context, ConstView weights, Filter& filter) const override {
    dynamic_cast<cpu::PackedFilter&>(filter).load(launch(context), weights);
  }

  void run(const Context& context, const Operation& operation) const override {
    std::visit([&](const auto& op) { cpu::run(launch(context), op); }, operation);
  }

 private:
  cpu::Launch launch(const Context& context) const { return {simd_, threads_, context.workspace}; }

  const cpu::SimdKernels& simd_;
  Threads threads_;
};

}  // namespace

std::vector<std::string> cpu_instruction_sets() {
  std::vector<std::string> names;
  for (const cpu::SimdKernels* kernels : cpu::supported_kernels())
    names.emplace_back(kernels->name);
  return names;
}

std::shared_ptr<const Backend> make_cpu_backend(size_t threads, std::string instruction_set) {
  const char* forced = std::getenv("MSCRED_ISA");
  if (instruction_set.empty() && forced != nullptr) instruction_set = forced;
  for (const cpu::SimdKernels* kernels : cpu::supported_kernels()) {
    if (instruction_set.empty() || instruction_set == kernels->name) {
      return std::make_shared<CpuBackend>(*kernels, threads);
    }
  }
  throw InputError(fmt::format("MSCRED_ISA asks for \"{}\", but this processor offers only: {}.",
                               instruction_set, fmt::join(cpu_instruction_sets(), ", ")));
}

}  // namespace mscred
