// What is particular to the CUDA back end. This runs on the emulator and on a real GPU.

#include <gmock/gmock.h>

#include <numeric>

#include "cuda/versions.h"
#include "kernels/agreement.h"
#include "models/masked_network.h"
#include "models/self_check.h"
#include "models/specimen.h"

namespace mscred::testing {
namespace {

TEST(Cuda, CopiesLongerThanBothStagingBuffersArriveWhole) {
  Rig rig(make_cuda_backend(on_tensor_cores(Precision::tf32)));
  std::vector<float> values(700'001);
  std::iota(values.begin(), values.end(), 0.0F);
  const View first = rig.holding({values.size()}, values);
  const View second = rig.holding({values.size()}, {values.rbegin(), values.rend()});
  EXPECT_EQ(rig.download<float>(first), values);
  EXPECT_EQ(rig.download<double>(second).front(), values.back());

  std::vector<std::int32_t> indices(2000);
  std::iota(indices.begin(), indices.end(), -5);
  EXPECT_EQ(rig.download<std::int32_t>(rig.index_list(indices)), indices);
}

TEST(Cuda, AnUploadWaitsForTheKernelsThatStillReadItsTarget) {
  Rig rig(make_cuda_backend(on_tensor_cores(Precision::tf32)));
  const View from = rig.holding({1, 1, 1, 1}, {1});
  const View to = rig.output({1, 1, 1, 1});
  rig.run(ChannelCopy{from, 0, to, 0, 1});
  rig.upload(std::array{2.0F}, from);
  rig.upload(std::array{3.0F}, from);
  EXPECT_EQ(rig.download<float>(to).front(), 1);
}

TEST(Cuda, Fp16KeepsTinyGradientsAndHugeValues) {
  for (const double size : {1e-10, 1e8}) {
    const Scenario scenario = [size](Rig& rig) {
      const ConvShape shape{4, 4, 8, 8, 2, 1};
      const Filter& filter = rig.filter(shape);
      const View gradient = rig.uniform(shape.output(2), -size, size);
      const Convolution back{.filter = filter,
                             .transposed = true,
                             .input = gradient,
                             .output = rig.output(shape.input(2))};
      const WeightGradient weights{filter, rig.uniform(shape.input(2)), gradient,
                                   rig.zeros(shape.weights())};
      rig.run(back);
      rig.run(weights);
      return Views{back.output, weights.gradient};
    };
    const Results expected = results_on(make_reference_backend(), scenario);
    const auto backend = make_cuda_backend(on_tensor_cores(Precision::fp16));
    const Results actual = results_on(backend, scenario);
    for (size_t i = 0; i < actual.size(); ++i) {
      EXPECT_LE(relative_error(actual[i], expected[i]), 2 * backend->operand_epsilon()) << size;
    }
  }
}

TEST(Cuda, TheMaskedNetworkLearnsAsOnTheReference) {
  ContextSamples samples{.owners = {0, 1}};
  Random random(0);
  for (size_t row = 0; row < 200; ++row) {
    const auto cause = static_cast<float>(random.uniform(-2, 2));
    for (size_t copy = 0; copy < ContextSamples::kFeaturesPerColumn; ++copy)
      samples.features.insert(samples.features.end(), {cause, cause * cause});
  }
  const auto trained_on = [&](const std::shared_ptr<const Backend>& backend) {
    return MaskedNetwork::train(samples, std::array<size_t, 1>{1}, {}, {backend, 0, {}, 6});
  };
  const MaskedNetwork expected = trained_on(make_reference_backend());
  const MaskedNetwork actual = trained_on(make_cuda_backend(on_tensor_cores(Precision::tf32)));
  for (size_t row = 0; row < 20; ++row) {
    const auto estimate = [&](const MaskedNetwork& network) {
      return network.estimate(samples.row(row), network.first_layer(samples.row(row)), 1);
    };
    EXPECT_NEAR(estimate(actual).mean, estimate(expected).mean, 0.01);
    EXPECT_NEAR(estimate(actual).spread, estimate(expected).spread, 0.01);
  }
}

TEST(Cuda, EveryVersionPassesTheSelfCheck) {
  for (const BackendFactory& make : tuned_backends()) {
    EXPECT_NO_THROW(require_agreement(make(1), make_cpu_backend(1))) << make(1)->name();
  }
}

TEST(Cuda, AnInterruptedStepIsDroppedWhole) {
  Rig rig(make_cuda_backend(on_tensor_cores(Precision::tf32)));
  const View values = rig.holding({2}, {1, 2});
  const auto interrupted = [&] {
    rig.zero(values);
    throw Interrupted("interrupted");
  };
  EXPECT_THROW(rig.run_as_graph(interrupted), Interrupted);
  rig.run_as_graph([&] { rig.zero(values.first(1)); });
  EXPECT_THAT(rig.download<float>(values), ::testing::ElementsAre(0, 2));
}

}  // namespace
}  // namespace mscred::testing
