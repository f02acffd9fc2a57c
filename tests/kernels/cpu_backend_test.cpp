#include <gmock/gmock.h>

#include <cstdlib>
#include <future>
#include <optional>

#include "agreement.h"
#include "mscred/error.h"

namespace mscred::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Starts each test without MSCRED_ISA, and puts it back afterwards.
class InstructionSet : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const char* value = std::getenv(kVariable)) saved_ = value;
    unsetenv(kVariable);
  }
  void TearDown() override { saved_ ? force(*saved_) : void(unsetenv(kVariable)); }
  static void force(const std::string& name) { setenv(kVariable, name.c_str(), 1); }

 private:
  static constexpr const char* kVariable = "MSCRED_ISA";
  std::optional<std::string> saved_;
};

TEST_F(InstructionSet, IsTheFastestByDefault) {
  EXPECT_THAT(make_cpu_backend(1)->name(), HasSubstr(cpu_instruction_sets().front()));
  EXPECT_EQ(make_cpu_backend(1)->operand_epsilon(), 0);
}

#ifdef __aarch64__
TEST_F(InstructionSet, IsNeonOnArm) {
  EXPECT_THAT(cpu_instruction_sets(), ::testing::ElementsAre("neon"));
}
#endif

TEST_F(InstructionSet, IsForcedByTheVariable) {
  for (const std::string& name : cpu_instruction_sets()) {
    force(name);
    EXPECT_THAT(make_cpu_backend(1)->name(), HasSubstr(name));
  }
}

TEST_F(InstructionSet, NamedByTheCallerOverridesTheVariable) {
  force("mmx");
  const std::string last = cpu_instruction_sets().back();
  EXPECT_THAT(make_cpu_backend(1, last)->name(), HasSubstr(last));
}

TEST_F(InstructionSet, ThatIsUnknownIsRefusedWithTheChoices) {
  force("mmx");
  EXPECT_THAT([] { make_cpu_backend(1); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("MSCRED_ISA"), HasSubstr("\"mmx\""),
                                              HasSubstr(cpu_instruction_sets().back()))));
}

TEST(CpuBackend, ServesSeveralEnginesAtOnce) {
  const Scenario scenario = [](Rig& rig) {
    const ConvShape shape{19, 19, 7, 7, 3, 1};
    const WeightGradient op{rig.filter(shape), rig.uniform(shape.input(4)),
                            rig.uniform(shape.output(4)), rig.zeros(shape.weights())};
    for (int repeat = 0; repeat < 50; ++repeat) rig.run(op);
    return Views{op.gradient};
  };
  for (const size_t threads : {1U, 2U}) {
    const auto backend = make_cpu_backend(threads);
    const Results alone = results_on(backend, scenario);
    std::array<std::future<Results>, 3> jobs;
    for (auto& job : jobs) job = std::async(std::launch::async, results_on, backend, scenario);
    for (auto& job : jobs) EXPECT_TRUE(job.get() == alone) << threads << " threads";
  }
}

}  // namespace
}  // namespace mscred::testing
