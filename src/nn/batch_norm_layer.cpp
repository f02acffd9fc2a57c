#include "nn/batch_norm_layer.h"

namespace mscred {

BatchNormLayer::BatchNormLayer(Engine& engine, const Parameters& parameters,
                               const std::string& name)
    : engine_(engine),
      scale_(parameters.values_of(name + ".weight")),
      scale_gradient_(parameters.gradient_of(name + ".weight")),
      shift_(parameters.values_of(name + ".bias")),
      shift_gradient_(parameters.gradient_of(name + ".bias")),
      running_mean_(parameters.values_of(name + ".running_mean")),
      running_variance_(parameters.values_of(name + ".running_var")),
      batch_mean_(engine.tensor(scale_.shape())),
      batch_variance_(engine.tensor(scale_.shape())) {}

void BatchNormLayer::forward(ConstView input, View output, Phase phase) const {
  if (phase == Phase::inference) {
    engine_.run(BatchNorm{input, running_mean_, running_variance_, scale_, shift_, output});
    return;
  }
  engine_.run(
      BatchStatistics{input, batch_mean_, batch_variance_, running_mean_, running_variance_});
  engine_.run(BatchNorm{input, batch_mean_, batch_variance_, scale_, shift_, output});
}

void BatchNormLayer::backward(ConstView input, View gradient) const {
  engine_.run(BatchNormGradient{input, batch_mean_, batch_variance_, scale_, gradient,
                                scale_gradient_, shift_gradient_});
}

}  // namespace mscred
