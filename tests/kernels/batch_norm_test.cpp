#include <gtest/gtest.h>

#include "agreement.h"

namespace mscred::testing {
namespace {

BatchStatistics measured(Rig& rig, ConstView input) {
  const Shape columns{input.shape()[1]};
  const BatchStatistics op{input, rig.output(columns), rig.output(columns), rig.uniform(columns),
                           rig.uniform(columns, 0, 1)};
  rig.run(op);
  return op;
}

Scenario batch_norm(size_t rows, size_t columns, bool silu = false) {
  const double epsilon = silu ? 1e-3 : BatchNorm::kUsualEpsilon;
  return [=](Rig& rig) {
    const View input = rig.uniform({rows, columns});
    const BatchStatistics found = measured(rig, input);
    const BatchNorm forward{input,
                            found.mean,
                            found.variance,
                            rig.uniform({columns}),
                            rig.uniform({columns}),
                            rig.output(input.shape()),
                            epsilon,
                            silu};
    const BatchNormGradient backward{input,
                                     found.mean,
                                     found.variance,
                                     forward.scale,
                                     rig.normalised(input.shape(), rows),
                                     rig.uniform({columns}),
                                     rig.uniform({columns}),
                                     epsilon,
                                     silu ? forward.shift : ConstView()};
    rig.run(forward);
    rig.run(backward);
    return Views{
        found.mean,     found.variance,    found.running_mean,      found.running_variance,
        forward.output, backward.gradient, backward.scale_gradient, backward.shift_gradient};
  };
}

TEST(BatchNorm, AgreesWithTheReferenceForwardAndBackward) {
  for (const size_t columns : kAwkwardSizes) {
    EXPECT_TRUE(agrees_with_reference(batch_norm(19, columns))) << columns << " columns";
    EXPECT_TRUE(agrees_with_reference(batch_norm(19, columns, true))) << columns << " with SiLU";
  }
  EXPECT_TRUE(agrees_with_reference(batch_norm(7, 140, true))) << "two bands of columns";
  EXPECT_TRUE(agrees_with_reference(batch_norm(513, 24))) << "a last piece of one row";
  EXPECT_TRUE(agrees_with_reference(batch_norm(4099, 2))) << "longer pieces";
}

TEST(BatchStatistics, OfASingleRowAreFinite) {
  EXPECT_TRUE(agrees_with_reference([](Rig& rig) {
    const BatchStatistics found = measured(rig, rig.uniform({1, 7}));
    return Views{found.mean, found.variance, found.running_variance};
  }));
}

TEST(BatchStatistics, ALargeMeanDoesNotSwampTheVariance) {
  EXPECT_TRUE(agrees_with_reference(
      [](Rig& rig) { return Views{measured(rig, rig.uniform({600, 8}, 999, 1001)).variance}; }));
}

}  // namespace
}  // namespace mscred::testing
