#include <gmock/gmock.h>

#include <cstdlib>
#include <optional>

#include "kernels/cpu/cpu_backend.h"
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
}

TEST_F(InstructionSet, IsForcedByTheVariable) {
  for (const std::string& name : cpu_instruction_sets()) {
    force(name);
    EXPECT_THAT(make_cpu_backend(1)->name(), HasSubstr(name));
  }
}

TEST_F(InstructionSet, NamedByTheCallerOverridesTheVariable) {
  force("mmx");
  EXPECT_THAT(make_cpu_backend(1, "scalar")->name(), HasSubstr("scalar"));
}

TEST_F(InstructionSet, ThatIsUnknownIsRefusedWithTheChoices) {
  force("mmx");
  EXPECT_THAT([] { make_cpu_backend(1); },
              ThrowsMessage<InputError>(
                  AllOf(HasSubstr("MSCRED_ISA"), HasSubstr("\"mmx\""), HasSubstr("scalar"))));
}

}  // namespace
}  // namespace mscred::testing
