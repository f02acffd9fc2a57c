#include "sensors/members/mscred/mscred_member.h"

#include "data/refuse.h"
#include "sensors/members/mscred/window_scorer.h"
#include "sensors/members/networks.h"

namespace mscred {
namespace {

// A fixed number of batches keeps training time the same however long the history is.
constexpr size_t kBatchesPerEpoch = 80;
// To explain events, small and bold steps reach about the same loss in a third of the time.
constexpr size_t kBatchesToExplain = 48;
constexpr double kBatchToExplain = 8;
constexpr double kRateToExplain = 0.015;
// Consecutive windows share most of their frames.
constexpr size_t kWindowsInARun = 8;
// Room for more would only pay in a backfill, and a server has hundreds of streams.
constexpr size_t kLiveWindows = 8;
// Its residuals are standardised already, and need only evening out.
constexpr double kMscredSlack = 0.5;

class LiveWindows : public WindowFollower {
 public:
  LiveWindows(const MscredMember& member, const Model& model, const StreamOptions& options)
      : WindowFollower(member, model.signals.size()),
        scorer_(member, model, options.backend, options.stride,
                options.live ? kLiveWindows : MscredStream::kAnyCount) {}

  void load(const RowBlock& rows) override { rows_left_ = rows.scaled; }
  void restart() override { scorer_.restart(); }
  void serialize(StateArchive& archive) override {
    WindowFollower::serialize(archive);
    scorer_.serialize(archive);
  }

 private:
  // A block at a time, so that results come, and a stop is heard, while a long file is scored.
  void next_row(size_t signals) override {
    if (row_ == block_rows_) {
      const size_t before = rows_left_.size();
      windows_ = scorer_.take_block(rows_left_);
      block_rows_ = (before - rows_left_.size()) / signals;
      row_ = 0;
    }
    if (!windows_.empty() && windows_.front().end == row_) {
      adopt(windows_.front());
      windows_ = windows_.subspan(1);
    }
    ++row_;
  }

  WindowScorer scorer_;
  std::span<const float> rows_left_;
  std::span<const WindowScore> windows_;
  size_t block_rows_ = 0;
  size_t row_ = 0;
};

/// The networks that look again at single windows, by the size of the group.
struct SecondLook {
  explicit SecondLook(std::shared_ptr<const Backend> backend) : engine(std::move(backend)) {}

  Engine engine;
  std::map<size_t, MscredStream> streams;
};

}  // namespace

MemberKind MscredMember::kind() {
  std::vector<MemberOption> options{
      {"width", "Channels of the first level", {4}, 1, 256},
      {"windows", "Rows behind the short, middle and long scale", {2, 10, 30}, 1, 100'000},
      {"gap", "Rows between two frames", {4}, 1, 1000},
      {"steps", "Frames in a window", {5}, 1, 32}};
  std::ranges::move(network_options(), std::back_inserter(options));
  const auto change_defaults = [](Settings& settings) {
    if (settings.members.size() == 1) settings.set("epochs", {kEpochsAlone});
    if (settings.has("context"))
      settings.set("batch", {kBatchToExplain}).set("learning_rate", {kRateToExplain});
  };
  return {"mscred", make_member<MscredMember>, true, std::move(options), change_defaults};
}

MscredMember::MscredMember(const Settings& settings)
    : plan_(training_plan(settings)),
      sampling_{.batch = settings.count("batch"),
                .run_length = kWindowsInARun,
                .random_batches = settings.has("context") ? kBatchesToExplain : kBatchesPerEpoch},
      shape_{.width = settings.count("width"),
             .gap = settings.count("gap"),
             .steps = settings.count("steps")},
      only_explains_(settings.has("context")) {
  plan_.one_cycle = true;
  plan_.max_gradient_norm = 1;
  std::ranges::transform(settings.list("windows"), shape_.windows.begin(),
                         [](double rows) { return static_cast<size_t>(rows); });
  if (!std::ranges::is_sorted(shape_.windows)) refuse("`windows` must go from short to long.");
}

MscredShape MscredMember::shape(size_t signals) const {
  MscredShape sized = shape_;
  sized.signals = signals;
  return sized;
}

MemberNeeds MscredMember::needs() const {
  if (only_explains_) return {.warm_up_rows = 0, .fewest_rows = 2 * shape_.span()};
  return {shape_.span() - 1, 0, shape_.gap};
}

NetworkWork MscredMember::work(size_t signals, size_t rows) const {
  const double window = shape(signals).window_flops();
  const size_t per_epoch =
      sampling_.random_batches > 0 ? sampling_.random_batches * sampling_.batch : rows / shape_.gap;
  return {kTrainingPasses * window * static_cast<double>(plan_.epochs * per_epoch),
          only_explains_ ? 0 : window * static_cast<double>(ceil_div(rows, conventions().stride))};
}

std::vector<Predictor> MscredMember::predictors() const {
  if (only_explains_) return {};
  return {{.name = "mscred",
           .tolerates_wander = true,
           .has_seen_history = true,
           .slack = kMscredSlack}};
}

// It is not averaged, so that a stride does not change its value.
std::vector<Statistic> MscredMember::statistics() const {
  if (only_explains_) return {};
  return {{.name = "mscred", .source = "mscred", .weight = 0.4, .blame_weight = 0.05}};
}

Conventions MscredMember::conventions() const {
  return {.rates_severity = true, .quiet_rows = shape_.windows.back()};
}

void MscredMember::serialize(ModelEntries& entries, const Model& model) {
  entries.numbers("count_above", {&count_above, 1});
  entries.numbers("scale_thresholds", thresholds);
  entries.network("mscred.", shape(model.groups[0].size()).parameter_layout(), weights);
  cells.resize(model.groups.size());
  for (size_t group = 0; group < cells.size(); ++group) {
    const size_t size = model.groups[group].size();
    const std::string prefix = model.group_prefix(group) + "residual.";
    entries.tensor(prefix + "mean", cells[group].mean, {size, size, kScales});
    entries.tensor(prefix + "deviation", cells[group].deviation, {size, size, kScales});
  }
}

std::unique_ptr<MemberStream> MscredMember::stream(const Model& model,
                                                   const StreamOptions& options) const {
  if (only_explains_) return std::make_unique<MemberStream>();
  return std::make_unique<LiveWindows>(*this, model, options);
}

PairExplainer MscredMember::pair_explainer(const Model& model,
                                           const std::shared_ptr<const Backend>& backend) const {
  const auto look = std::make_shared<SecondLook>(backend);
  const auto explain = [this, &model, look](std::span<const float> scaled, size_t index) {
    const Group& group = model.groups[index];
    const size_t signals = model.signals.size();
    MscredStream& stream =
        look->streams
            .try_emplace(group.size(), look->engine, shape(group.size()), weights, shape_.gap, 1)
            .first->second;
    stream.reset();
    const auto no_windows = [](std::span<const size_t> /*ends*/) {};
    // The first row stands in for those before it.
    const size_t rows = std::min(shape_.span(), scaled.size() / signals);
    for (size_t row = rows; row < shape_.span(); ++row)
      stream.push(group.columns_of(scaled.first(signals), signals), no_windows);
    stream.push(group.columns_of(scaled.last(rows * signals), signals), no_windows);
    Explanation result{.signals = group.signals,
                       .observed = observed_frames(look->engine, stream.network()),
                       .rebuilt = look->engine.download<float>(stream.network().rebuilt())};
    const Cells& usual = cells[index];
    for (size_t cell = 0; cell < result.observed.size(); ++cell) {
      result.residual.push_back((result.observed[cell] - result.rebuilt[cell] - usual.mean[cell]) /
                                usual.deviation[cell]);
    }
    return result;
  };
  return {{shape_.windows.begin(), shape_.windows.end()}, count_above, explain, shape_.span()};
}

}  // namespace mscred
