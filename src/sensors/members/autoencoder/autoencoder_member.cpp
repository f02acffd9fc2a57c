#include "sensors/members/autoencoder/autoencoder_member.h"

#include <fmt/format.h>

#include <list>

#include "data/table/cell.h"
#include "models/autoencoder.h"
#include "models/autoencoder_objective.h"
#include "sensors/members/networks.h"

namespace mscred {
namespace {

// Beside MSCRED, the options for these three are MSCRED's.
constexpr size_t kOwnBatchRows = 2048;
constexpr double kOwnLearningRate = 1e-3;
constexpr double kOwnWeightDecay = 1e-4;
// A fixed number keeps training time the same however long the history is.
constexpr size_t kAutoencoderBatchesPerEpoch = 300;
// Batches of a whole short history would leave no noise to keep it from learning that by heart.
constexpr size_t kFewestBatchesInHistory = 8;
constexpr size_t kSmallestBatchRows = 16;

class AutoencoderStream : public MemberStream {
 public:
  AutoencoderStream(const AutoencoderMember& member, const Model& model,
                    std::shared_ptr<const Backend> backend)
      : signals_(model.signals.size()), engine_(std::move(backend)) {
    for (size_t group = 0; group < model.groups.size(); ++group)
      parts_.emplace_back(engine_, model.groups[group], member.weights(group));
  }

  void load(const RowBlock& rows) override {
    for (Part& part : parts_) {
      part.rows = part.group.columns_of(rows.standard, signals_);
      part.rebuilt = part.network.rebuild(part.rows);
    }
    next_row_ = 0;
  }

  void predict(const TimedRow& /*row*/, std::span<Prediction> predictions) override {
    for (const Part& part : parts_) {
      const size_t start = next_row_ * part.group.size();
      predictions[0].expect(part.group, std::span(part.rows).subspan(start),
                            std::span(part.rebuilt).subspan(start));
    }
    ++next_row_;
  }

 private:
  struct Part {
    Part(Engine& engine, const Group& signals, std::span<const float> weights)
        : group(signals), network(engine, AutoencoderShape{signals.size()}, weights) {}

    const Group& group;
    Autoencoder network;
    std::vector<float> rows;
    std::vector<float> rebuilt;
  };

  size_t signals_;
  Engine engine_;
  std::list<Part> parts_;
  size_t next_row_ = 0;
};

}  // namespace

MemberKind AutoencoderMember::kind() {
  const auto alone = [](Settings& settings) {
    if (settings.members.size() > 1) return;
    settings.set("epochs", {kEpochsAlone})
        .set("batch", {kOwnBatchRows})
        .set("learning_rate", {kOwnLearningRate})
        .set("weight_decay", {kOwnWeightDecay});
  };
  return {"autoencoder", make_member<AutoencoderMember>, false, network_options(), alone};
}

AutoencoderMember::AutoencoderMember(const Settings& settings)
    : alone_(settings.members.size() == 1),
      plan_(training_plan(settings)),
      batch_(alone_ ? settings.count("batch") : kOwnBatchRows) {
  if (alone_) return;
  plan_.learning_rate = kOwnLearningRate;
  plan_.weight_decay = kOwnWeightDecay;
}

std::vector<Predictor> AutoencoderMember::predictors() const {
  return {{.name = "autoencoder", .has_seen_history = true}};
}

std::vector<Statistic> AutoencoderMember::statistics() const {
  return {{.name = "autoencoder",
           .source = "autoencoder",
           .square_rows = 4,
           .weight = 0.4,
           .blame_weight = 0.02}};
}

FitResult AutoencoderMember::fit(Training& training) {
  const Model& model = training.model;
  const size_t groups = model.groups.size();
  const size_t fit_rows = model.settings.fit_rows(model.record.rows);
  const RowSampling sampling{
      .fit_rows = fit_rows,
      .batch = std::min(batch_, std::max(kSmallestBatchRows, fit_rows / kFewestBatchesInHistory)),
      .batches_per_epoch = kAutoencoderBatchesPerEpoch};
  for (size_t group = 0; group < groups; ++group) {
    const auto report_as_one_run = [&](TrainingProgress now) {
      now.steps_done += group * now.steps;
      now.steps *= groups;
      now.epoch_finished = now.epoch_finished && group + 1 == groups;
      training.report(now);
    };
    const auto rows = model.groups[group].columns_of(training.standard, model.signals.size());
    Engine engine(training.backend);
    AutoencoderObjective objective(engine, {model.groups[group].size()}, rows, sampling);
    const std::string name =
        group == 0 ? "autoencoder" : fmt::format("group.{}.autoencoder", group);
    weights_.push_back(train_network(training, name, engine, objective, plan_, report_as_one_run));
  }
  return {};
}

void AutoencoderMember::serialize(ModelEntries& entries, const Model& model) {
  weights_.resize(model.groups.size());
  for (size_t group = 0; group < weights_.size(); ++group) {
    entries.network(model.group_prefix(group) + "autoencoder.",
                    AutoencoderShape{model.groups[group].size()}.parameter_layout(),
                    weights_[group]);
  }
}

std::unique_ptr<MemberStream> AutoencoderMember::stream(const Model& model,
                                                        const StreamOptions& options) const {
  return std::make_unique<AutoencoderStream>(*this, model, options.backend);
}

bool AutoencoderMember::uses(std::string_view setting) const {
  return is_one_of(setting, "|epochs|patience|holdout|seed|") ||
         (alone_ && is_one_of(setting, "|batch|learning_rate|weight_decay|"));
}

NetworkWork AutoencoderMember::work(size_t signals, size_t rows) const {
  const double row = 2 * static_cast<double>(AutoencoderShape{signals}.parameter_layout().size());
  const size_t per_epoch = std::min(rows, kAutoencoderBatchesPerEpoch * batch_);
  return {kTrainingPasses * row * static_cast<double>(plan_.epochs * per_epoch),
          row * static_cast<double>(rows)};
}

size_t AutoencoderMember::network_weights() const {
  size_t count = 0;
  for (const std::vector<float>& of_group : weights_) count += of_group.size();
  return count;
}

}  // namespace mscred
