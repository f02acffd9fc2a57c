#pragma once

// The steps that detect and evaluate share.

#include <list>

#include "cli/commands.h"
#include "core/atomic_file.h"
#include "data/long_table.h"
#include "sensors/evaluation/evaluation.h"
#include "sensors/scoring/expectation.h"
#include "store/csv_files.h"

namespace mscred::cli {

/// Fails first if an output cannot be written, or would replace an input or one of `other_inputs`.
Model load_model_for(const DetectCommand& command,
                     std::vector<std::filesystem::path> other_inputs = {});

/// None if the input must be read whole.
std::optional<LongTable> open_long_input(const Model& model, const DetectCommand& command);

Series read_input(const Model& model, const DetectCommand& command,
                  const std::string& label_column = {});

/// Scores a series, and writes the command's outputs. The arguments must outlive it.
class DetectionRun {
 public:
  /// `each_row`, if given, sees every row's result.
  DetectionRun(const DetectCommand& command, const Model& model, const Series& series,
               const Console& console, const Scorer::Sink& each_row = {});

  /// For a command with no report. It announces the notes that only come with the rows.
  DetectionRun(const DetectCommand& command, const Model& model, LongTable& file,
               const Console& console);

  const Detection& detection() const { return detection_; }

  /// Prints the result, and replaces the output files once all are written.
  Exit finish(const nlohmann::ordered_json& document, std::string_view text,
              const Evaluation* evaluation = nullptr);

 private:
  void open_writers();
  void write_row(const Series& part, size_t row, const RowScore& score);

  const DetectCommand& command_;
  const Model& model_;
  const Series& series_;
  const Console& console_;
  std::shared_ptr<const Backend> backend_;
  std::list<AtomicFile> outputs_;
  std::optional<ScoresWriter> scores_;
  std::optional<ExpectedWriter> expected_;
  Detection detection_;
  std::vector<Expectation> expectations_;  ///< for the report
};

}  // namespace mscred::cli
