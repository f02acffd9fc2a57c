// Prints, as JSON, the seconds that one back end takes to train for an epoch and to score, in all
// and by stage. gpu_table.py runs it for each version of the kernels.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdio>
#include <limits>
#include <optional>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/cuda/cuda_backend.h"
#include "models/mscred_objective.h"
#include "models/mscred_stream.h"

namespace mscred {
namespace {

constexpr size_t kRunLength = 16;  // as in the paper preset
// Few, as each backward pass scales its gradient in place, which must stay in range.
constexpr size_t kTimedPieces = 8;

using Job = std::function<void()>;

struct Workload {
  std::shared_ptr<const Backend> backend;
  MscredShape shape{30, 32, {10, 30, 60}, 10, 5};
  size_t rows = 36'000;
  size_t batch = 128;
  size_t repeats = 3;

  size_t windows() const { return (rows - shape.span()) / shape.gap + 1; }
  std::vector<float> weights() const { return shape.parameter_layout().initial_weights(Random(0)); }
};

/// Times laps, and keeps the best after the first, which warms up.
class Laps {
 public:
  void finish() {
    const auto now = std::chrono::steady_clock::now();
    if (last_) best_ = std::min(best_, std::chrono::duration<double>(now - *last_).count());
    last_ = now;
  }
  double best() const { return best_; }

 private:
  std::optional<std::chrono::steady_clock::time_point> last_;
  double best_ = std::numeric_limits<double>::infinity();
};

std::vector<float> noise(size_t count) {
  Random random(1);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random.uniform(0, 1));
  return values;
}

/// The layers of one stage on their own, over a piece of the size that the network runs.
class StageTimer {
 public:
  StageTimer(const Workload& work, bool training) : work_(work), engine_(work.backend) {
    const MscredShape& shape = work.shape;
    const size_t windows = std::min({shape.windows_per_piece(training, engine_.memory_limits()),
                                     training ? work.batch : work.windows(), work.windows()});
    const size_t run = training ? kRunLength : windows;
    piece_ = {windows + ceil_div(windows, run) * (shape.steps - 1), windows, training};
    // A stream keeps the frames that a piece shares with the one before.
    encoded_ = training ? piece_.frames : windows;

    std::vector<std::int32_t> slots;
    for (size_t step = 0; step < shape.steps; ++step) {
      for (size_t i = 0; i < windows; ++i)
        slots.push_back(static_cast<std::int32_t>(i + i / run * (shape.steps - 1) + step));
    }
    slots_ = engine_.indices({shape.steps, windows});
    engine_.upload(slots, slots_);
    parameters_.layout = shape.parameter_layout();
    parameters_.values = engine_.tensor({parameters_.layout.size()});
    parameters_.gradient = engine_.zeros({parameters_.layout.size()});
    engine_.upload(work.weights(), parameters_.values);
  }

  void add_encoder(size_t level) {
    add_convolution(work_.shape.encoder(level), encoded_, level > 0);
  }

  void add_decoder(size_t level) {
    add_convolution(work_.shape.decoder(level), piece_.windows, true);
  }

  void add_lstm(size_t level) {
    const AttentionConvLstm::Spec spec = work_.shape.lstm(level);
    const auto lstm = std::make_shared<AttentionConvLstm>(engine_, parameters_, spec, piece_);
    const View features = filled(spec.gate_shape().input(piece_.frames));
    const View features_gradient = engine_.zeros(features.shape());
    const View gradient = filled(spec.gate_shape().input(piece_.windows));
    lstm->load_weights();
    lstm->store_frames(features, 0);
    jobs_.emplace_back([=, this] {
      lstm->store_frames(features.first(encoded_), 0);
      lstm->forward(slots_);
      if (piece_.training) lstm->backward(slots_, gradient, features, features_gradient);
    });
  }

  /// For all the windows of the workload, scaled from a few pieces.
  double seconds() const {
    const size_t timed = std::min(kTimedPieces, ceil_div(work_.windows(), piece_.windows));
    const Job all_layers = [&] {
      for (const Job& job : jobs_) job();
    };
    Laps laps;
    for (const size_t pieces : {size_t{1}, timed}) {
      for (size_t i = 0; i < pieces; ++i)
        piece_.training ? engine_.run_as_graph(all_layers) : all_layers();
      engine_.download<float>(parameters_.values.first(1));  // waits for the device
      laps.finish();
    }
    return laps.best() * static_cast<double>(work_.windows()) /
           static_cast<double>(timed * piece_.windows);
  }

 private:
  View filled(Shape shape) {
    const View view = engine_.tensor(shape);
    engine_.upload(noise(shape.size()), view);
    return view;
  }

  void add_convolution(const ConvLayer::Spec& spec, size_t count, bool passes_gradient) {
    const auto layer = std::make_shared<ConvLayer>(engine_, parameters_, spec);
    const View input = filled(spec.transposed ? spec.shape.output(count) : spec.shape.input(count));
    const View output =
        engine_.tensor(spec.transposed ? spec.shape.input(count) : spec.shape.output(count));
    const View input_gradient = engine_.tensor(input.shape());
    const View gradient = filled(output.shape());
    layer->load_weights();
    jobs_.emplace_back([=, this] {
      layer->forward(input, output);
      if (!piece_.training) return;
      layer->backward(input, output, gradient);
      if (passes_gradient) layer->set_input_gradient(gradient, input_gradient);
    });
  }

  const Workload& work_;
  Engine engine_;
  Capacity piece_;
  size_t encoded_ = 0;
  Parameters parameters_;
  View slots_;
  std::vector<Job> jobs_;
};

std::string timings(const Workload& work, bool training, double total) {
  const auto seconds = [&](void (StageTimer::*add)(size_t)) {
    StageTimer stage(work, training);
    for (size_t level = 0; level < MscredShape::kLevels; ++level) (stage.*add)(level);
    return stage.seconds();
  };
  return fmt::format(R"({{"encoder": {}, "lstm": {}, "decoder": {}, "total": {}}})",
                     seconds(&StageTimer::add_encoder), seconds(&StageTimer::add_lstm),
                     seconds(&StageTimer::add_decoder), total);
}

/// `before_release` is called after the timing, while all the memory is still held.
double epoch_seconds(const Workload& work, const Job& before_release) {
  Engine engine(work.backend);
  // Every window of the workload trains, so the one that must be held out is extra.
  MscredObjective objective(engine, work.shape,
                            noise((work.rows + work.shape.gap) * work.shape.signals),
                            {work.rows, work.batch, kRunLength});
  TrainingState state{.weights = work.weights()};
  Laps laps;
  const auto on_progress = [&](const TrainingProgress& progress) {
    if (progress.epoch_finished) laps.finish();
  };
  run_training(engine, objective, {.epochs = work.repeats + 1, .learning_rate = 2e-4}, state,
               on_progress, {});
  before_release();
  return laps.best();
}

/// From rows on the host to scores on the host, for one window in each gap.
double scoring_seconds(const Workload& work, const Job& before_release) {
  const size_t signals = work.shape.signals;
  Engine engine(work.backend);
  MscredStream stream(engine, work.shape, work.weights(), work.shape.gap);
  const MscredNetwork& network = stream.network();
  const View mean = engine.zeros({signals, signals, kScales});
  const View deviation = engine.tensor(mean.shape());
  const View scores = engine.tensor({network.capacity().windows, signals, kScales});
  engine.upload(std::vector<float>(deviation.size(), 1), deviation);
  const std::vector<float> series = noise(work.rows * signals);
  Laps laps;
  for (size_t lap = 0; lap <= work.repeats; ++lap) {
    stream.reset();
    stream.push(series, [&](std::span<const size_t> ends) {
      engine.run(ResidualScores{network.frames(), network.target_slots(), network.rebuilt(), mean,
                                deviation, 0, scores.first(ends.size())});
      engine.download<float>(scores.first(ends.size()));
    });
    laps.finish();
  }
  before_release();
  return laps.best();
}

/// Of all GPUs, or 0 if nvidia-smi cannot tell. Unlike a sum of allocations, it counts the context.
size_t gpu_bytes_in_use() {
  const char* const query =
      "nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits 2>/dev/null";
  std::FILE* const answer = popen(query, "r");  // NOLINT(bugprone-command-processor)
  if (answer == nullptr) return 0;
  size_t mebibytes = 0;
  for (std::array<char, 64> line{}; std::fgets(line.data(), line.size(), answer) != nullptr;)
    mebibytes += std::strtoul(line.data(), nullptr, 10);
  return pclose(answer) == 0 ? mebibytes << 20U : 0;
}

template <class Choice, size_t kCount>
void add_choice(CLI::App& app, const std::string& flag, Choice& choice,
                const std::array<const char*, kCount>& names) {
  const std::vector<std::string> all(names.begin(), names.end());
  const auto choose = [&choice, all](const std::string& name) {
    choice = static_cast<Choice>(std::ranges::find(all, name) - all.begin());
  };
  app.add_option_function<std::string>(flag, choose)->check(CLI::IsMember(all));
}

}  // namespace
}  // namespace mscred

int main(int argc, char** argv) try {
  using namespace mscred;
  Workload work;
  CudaOptions cuda;
  bool on_cpu = false;
  CLI::App app("Seconds for an epoch and for scoring, by stage");
  app.add_flag("--cpu", on_cpu, "Time the CPU, not the GPU");
  add_choice(app, "--kernel", cuda.kernel, kKernelNames);
  add_choice(app, "--precision", cuda.precision, kPrecisionNames);
  app.add_option("--tile", cuda.tile);
  app.add_option("--rows", work.rows)->check(CLI::Range(work.shape.span(), size_t{100'000'000}));
  app.add_option("--signals", work.shape.signals)->check(CLI::PositiveNumber);
  app.add_option("--width", work.shape.width)->check(CLI::PositiveNumber);
  app.add_option("--batch", work.batch)->check(CLI::PositiveNumber);
  app.add_option("--repeats", work.repeats)->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  const size_t idle = on_cpu ? 0 : gpu_bytes_in_use();
  size_t peak = idle;
  const Job note_memory = [&] { peak = std::max(peak, on_cpu ? 0 : gpu_bytes_in_use()); };
  work.backend = on_cpu ? make_cpu_backend(0) : make_cuda_backend(cuda);
  const std::string train = timings(work, true, epoch_seconds(work, note_memory));
  const std::string score = timings(work, false, scoring_seconds(work, note_memory));
  fmt::print(
      R"({{"backend": "{}", "windows": {}, "memory_bytes": {}, "train": {}, "score": {}}}{})",
      work.backend->name(), work.windows(), peak - idle, train, score, '\n');
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
