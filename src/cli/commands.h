#pragma once

// What each command is given. Its own file has its flags, and runs it.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "api/device.h"
#include "capture/feature_set.h"
#include "cli/console.h"
#include "data/reader.h"
#include "data/synth.h"
#include "records/classifier_settings.h"
#include "sensors/evaluation/vus.h"
#include "sensors/settings.h"
#include "server/server.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}  // namespace CLI

namespace mscred::cli {

enum class Exit : std::uint8_t { done = 0, failure = 1, bad_input = 2, alarm = 3 };

struct Input {
  std::vector<std::filesystem::path> files;
  ReadOptions options;
};

struct SynthCommand {
  std::filesystem::path folder;
  SynthOptions options;
};

struct InspectCommand {
  Input input;
};

struct TrainCommand {
  Input input;
  std::vector<std::filesystem::path> exclusions;
  std::filesystem::path model;
  Settings settings;
  Device device;
  bool resume = false;
  std::filesystem::path job_checkpoint;  ///< for an unattended job, which resumes by itself

  std::filesystem::path checkpoint_path() const {
    return job_checkpoint.empty() ? model.string() + ".checkpoint" : job_checkpoint.string();
  }
};

struct ClassifyTrainCommand {
  Input input;
  std::vector<std::string> categorical;
  std::filesystem::path model;
  ClassifierSettings settings;
  Device device;
};

struct ClassifyPredictCommand {
  std::filesystem::path model;
  Input input;
  std::filesystem::path predictions;  ///< Each output is empty unless it is wanted.
  std::filesystem::path report;
  bool causes = false;
  std::optional<double> block_confidence;  ///< in place of the model's
  Device device;
};

struct ClassifyEvaluateCommand {
  ClassifyPredictCommand predict;
  std::string label;   ///< empty for the column that training had
  double epsilon = 0;  ///< of the attacks; 0 for none
};

struct CaptureCommand {
  std::vector<std::filesystem::path> files;
  std::string interface;
  std::string filter;
  std::string duration;  ///< empty for until it is stopped
  capture::FeatureSet features = capture::FeatureSet::flow;
  std::filesystem::path out;
};

struct SageMakerTrainCommand {
  std::filesystem::path prefix = "/opt/ml";
};

/// Reads the arguments of `train`, as a SageMaker job gives them.
TrainCommand parse_hyperparameters(std::vector<std::string> arguments, Console& console);
ClassifyTrainCommand parse_classifier_hyperparameters(std::vector<std::string> arguments,
                                                      Console& console);

struct DetectCommand {
  std::filesystem::path model;
  Input input;
  std::filesystem::path scores;  ///< Each output is empty unless it is wanted.
  std::filesystem::path events;
  std::filesystem::path expected;
  std::filesystem::path report;
  bool contributions = false;
  bool lookout = false;  ///< Print Lookout for Equipment's lines in place of the events.
  size_t stride = 0;
  std::string false_alarms;  ///< empty for the model's own threshold
  bool fail_on_alarm = false;
  Device device;
};

struct EvaluateCommand {
  DetectCommand detect;
  std::string labels;            ///< a file of ranges, or else a column of the input
  std::filesystem::path causes;  ///< empty if none are known
  std::string horizon = "0";
  size_t vus_buffer = kDefaultVusBuffer;
};

struct WatchCommand {
  std::filesystem::path model;
  std::filesystem::path state;  ///< empty for none
  std::size_t reorder_steps = 5;
  ReadOptions options;
  Device device;
};

struct ServeCommand {
  server::ServerOptions options;
  bool only_checks = false;
};

struct SageMakerServeCommand {
  std::filesystem::path prefix = "/opt/ml";
  std::string host = "0.0.0.0";
};

struct TokenCommand {
  std::filesystem::path data;
  std::string role;
  std::string name = "command line";
};

struct BackupCommand {
  std::filesystem::path data;
  std::filesystem::path copy;
};

struct InfoCommand {
  std::filesystem::path model;
};

struct ExportCommand {
  std::filesystem::path model;
  std::filesystem::path onnx;
  std::string network;  ///< a member's name; empty for the first network that the model has
};

struct DoctorCommand {};

struct BenchCommand {
  size_t signals = 30;
  size_t width = Settings().count("width");
  size_t repeats = 10;
  size_t threads = 0;
  bool live = false;
  std::filesystem::path trace;
};

void add_flags(CLI::App& app, DoctorCommand& command);
Exit run(const DoctorCommand& command, const Console& console);
void add_flags(CLI::App& app, BenchCommand& command);
Exit run(const BenchCommand& command, const Console& console);
void add_flags(CLI::App& app, SynthCommand& command);
Exit run(const SynthCommand& command, const Console& console);
void add_flags(CLI::App& app, InspectCommand& command);
Exit run(const InspectCommand& command, const Console& console);
void add_flags(CLI::App& app, TrainCommand& command);
Exit run(const TrainCommand& command, const Console& console);
void add_flags(CLI::App& app, ClassifyTrainCommand& command);
Exit run(const ClassifyTrainCommand& command, const Console& console);
void add_flags(CLI::App& app, ClassifyPredictCommand& command);
Exit run(const ClassifyPredictCommand& command, const Console& console);
void add_flags(CLI::App& app, ClassifyEvaluateCommand& command);
Exit run(const ClassifyEvaluateCommand& command, const Console& console);
void add_flags(CLI::App& app, CaptureCommand& command);
Exit run(const CaptureCommand& command, const Console& console);
void add_flags(CLI::App& app, SageMakerTrainCommand& command);
Exit run(const SageMakerTrainCommand& command, const Console& console);
void add_flags(CLI::App& app, DetectCommand& command);
Exit run(const DetectCommand& command, const Console& console);
void add_flags(CLI::App& app, EvaluateCommand& command);
Exit run(const EvaluateCommand& command, const Console& console);
void add_flags(CLI::App& app, WatchCommand& command);
Exit run(const WatchCommand& command, const Console& console);
void add_flags(CLI::App& app, ServeCommand& command);
Exit run(const ServeCommand& command, const Console& console);
void add_flags(CLI::App& app, SageMakerServeCommand& command);
Exit run(const SageMakerServeCommand& command, const Console& console);
void add_flags(CLI::App& app, TokenCommand& command);
Exit run(const TokenCommand& command, const Console& console);
void add_flags(CLI::App& app, BackupCommand& command);
Exit run(const BackupCommand& command, const Console& console);
void add_flags(CLI::App& app, InfoCommand& command);
Exit run(const InfoCommand& command, const Console& console);
void add_flags(CLI::App& app, ExportCommand& command);
Exit run(const ExportCommand& command, const Console& console);

}  // namespace mscred::cli
