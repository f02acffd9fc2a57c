#pragma once

#include <vector>

#include "models/autoencoder.h"
#include "models/autoencoder_objective.h"
#include "specimen.h"

namespace mscred::testing {

/// An autoencoder's shape and weights, and rows to run it on.
struct RowSpecimen {
  AutoencoderShape shape;
  std::vector<float> weights;
  std::vector<float> rows;

  /// Every signal follows one hidden value, so that any code can hold a row.
  static RowSpecimen related(size_t inputs, size_t count) {
    Random random(4);
    RowSpecimen specimen{{inputs},
                         AutoencoderShape{inputs}.parameter_layout().initial_weights(random)};
    const auto gains = uniform_values(random, inputs, 0.5, 1);
    for (const float hidden : uniform_values(random, count, -1, 1)) {
      for (const float gain : gains) {
        specimen.rows.push_back(gain * hidden + static_cast<float>(random.uniform(-0.1, 0.1)));
      }
    }
    return specimen;
  }

  std::vector<double> rebuilt(std::shared_ptr<const Backend> backend) const {
    Engine engine(std::move(backend));
    const std::vector<float> values = Autoencoder(engine, shape, weights).rebuild(rows);
    return {values.begin(), values.end()};
  }

  /// The gradient of one batch of the first `batch` rows.
  std::vector<double> gradient(std::shared_ptr<const Backend> backend, size_t batch) const {
    Engine engine(std::move(backend));
    AutoencoderObjective objective(engine, shape, rows, {batch, batch});
    engine.upload(weights, objective.parameters().values);
    objective.weights_changed();
    objective.accumulate(0, engine.zeros({1}), {});
    return engine.download<double>(objective.parameters().gradient);
  }

  TrainingState trained(std::shared_ptr<const Backend> backend, const RowSampling& sampling,
                        const TrainingPlan& plan) const {
    Engine engine(std::move(backend));
    AutoencoderObjective objective(engine, shape, rows, sampling);
    TrainingState state{.weights = weights};
    run_training(engine, objective, plan, state, [](const TrainingProgress&) {}, {});
    return state;
  }
};

}  // namespace mscred::testing
