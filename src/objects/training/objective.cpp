#include "objects/training/objective.h"

#include <numeric>

#include "kernels/operations.h"

namespace mscred::objects {

DetectionObjective::DetectionObjective(Engine& engine, Finder& finder, Data data,
                                       Checkpoint& checkpoint, const Threads& threads)
    : engine_(engine),
      finder_(finder),
      data_(data),
      checkpoint_(checkpoint),
      threads_(threads),
      learner_(engine, checkpoint.last.architecture(), checkpoint.last.settings.batch),
      average_(engine.tensor({checkpoint.last.weights.size()})),
      order_(data.training.size()),
      objects_(checkpoint.last.settings.batch) {
  const size_t size = checkpoint.last.settings.size;
  pixels_.resize(objects_.size() * size * size * kColours);
  engine.upload(checkpoint.last.weights, average_);
}

void DetectionObjective::adapt_start() {
  draw_batches(Random(checkpoint_.last.settings.seed));
  draw_batch(0);
  checkpoint_.state.weights = learner_.adapted(checkpoint_.state.weights, pixels_);
}

void DetectionObjective::draw_batches(Random random) {
  std::iota(order_.begin(), order_.end(), 0);
  random.shuffle(order_);
  epoch_seed_ = random.below(SIZE_MAX);
}

void DetectionObjective::draw_batch(size_t step) {
  // Real images are no mosaics, so the last epochs have none.
  const size_t epochs = checkpoint_.last.settings.epochs;
  const bool mosaic = epoch() + std::min<size_t>(10, epochs * 2 / 3) < epochs;
  const size_t square = pixels_.size() / objects_.size();
  threads_.for_each(objects_.size(), [&](size_t item, size_t) {
    const size_t sample = step * objects_.size() + item;
    objects_[item] =
        data_.training.draw(order_[sample % order_.size()], mosaic, Random(epoch_seed_, sample),
                            std::span(pixels_).subspan(item * square, square));
  });
}

void DetectionObjective::accumulate(size_t step, View loss, StopRequest stop) {
  stop.throw_if_requested();
  // The average reaches back over about a twentieth of the steps so far.
  constexpr double kReach = 20;
  const auto done = static_cast<double>(epoch() * steps_per_epoch() + step);
  engine_.run(MovingAverage{parameters().values, kReach / (kReach + done), average_});
  draw_batch(step);
  const Losses losses = learner_.learn(pixels_, objects_, threads_);
  checkpoint_.epoch_losses.add(losses, 1 / static_cast<double>(steps_per_epoch()));
  engine_.upload(std::array{static_cast<float>(losses.total())}, loss);
}

double DetectionObjective::held_out_loss(StopRequest stop) {
  Model& model = checkpoint_.last;
  download_average();
  finder_.set_weights(model.weights);
  const Evaluation result = evaluate(finder_, model.classes.size(), data_.validation, {}, stop);
  model.history.push_back(
      {std::exchange(checkpoint_.epoch_losses, {}), result.map50(), result.map50_95()});
  model.epoch = epoch();
  // Of equally good epochs, the last is the best.
  return -result.map50_95() - 1e-12 * static_cast<double>(epoch());
}

}  // namespace mscred::objects
