#include "core/vectorised.h"

#include <gmock/gmock.h>

#include <cmath>

namespace mscred {
namespace {

TEST(VectorLog, EqualsTheLibrarysButForRounding) {
  EXPECT_EQ(vector_log(1), 0);
  for (int step = 1; step < 80'000; ++step) {
    const float value = std::exp(static_cast<float>(step) / 1000);
    ASSERT_FLOAT_EQ(vector_log(value), std::log(value)) << value;
  }
}

}  // namespace
}  // namespace mscred
