#pragma once

#include <optional>

#include "models/autoencoder_shape.h"
#include "records/calibration.h"
#include "records/classifier_settings.h"
#include "records/features.h"

namespace mscred {

/// How a classifier was made. It holds no date, so that the same run gives the same bytes.
struct ClassifierRecord {
  std::string program_version;
  std::string backend;
  std::string data_hash;  ///< SHA-256 of the inputs and the classes
  size_t rows = 0;
  size_t held_out_rows = 0;
  std::vector<size_t> class_rows;
  std::vector<double> training_losses;
  std::vector<double> held_out_losses;
  size_t best_epoch = 0;  ///< from 1: the one whose weights were kept
  double held_out_accuracy = 0;
  double held_out_macro_f1 = 0;
};

/// A network that names a record's class, and an autoencoder that knows the normal class alone.
struct ClassifierModel {
  static constexpr size_t kMostClasses = 1000;
  static constexpr int kFileVersion = 2;  ///< docs/model-file.md describes the format.

  ClassifierSettings settings;
  Features features;
  std::vector<std::string> classes;  ///< sorted
  std::vector<float> weights;
  Calibration calibration;
  std::vector<float> autoencoder;  ///< empty without a normal class
  double threshold = 1;            ///< the mean squared error that makes a novelty of 1
  ClassifierRecord record;
  /// The training file's, in order, without the label. One that had no name is empty.
  std::vector<std::string> columns;
  std::optional<size_t> label_place;  ///< How many of them stood before it. Early files do not say.
  std::string checksum;               ///< of the file that it was loaded from
  int file_version = kFileVersion;    ///< likewise

  std::optional<size_t> class_named(const std::string& name) const {
    const auto found = std::ranges::find(classes, name);
    return found == classes.end() ? std::nullopt : std::optional<size_t>(found - classes.begin());
  }
  bool has_autoencoder() const { return !settings.normal.empty(); }
  /// It learnt from normal records alone, and its network is a stub that names that class.
  bool detects_novelty_only() const { return classes.size() == 1; }
  /// The autoencoder's weights grow with the square of the inputs.
  size_t most_inputs() const { return has_autoencoder() ? 4000 : 50'000; }

  Perceptron network() const {
    Perceptron spec{.inputs = features.inputs(), .ramps = features.ramps()};
    for (size_t i = 0; i < settings.hidden.size() && !detects_novelty_only(); ++i)
      spec.layers.push_back({settings.hidden[i]});
    spec.layers.push_back({classes.size()});
    return spec;
  }
  /// Roughly, in floating-point operations.
  double judging_work(size_t records) const {
    return 2 * static_cast<double>(weights.size() + autoencoder.size()) *
           static_cast<double>(records);
  }
  AutoencoderShape autoencoder_shape() const { return {features.inputs()}; }
};

}  // namespace mscred
