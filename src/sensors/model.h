#pragma once

#include <string>
#include <vector>

#include "sensors/alarm_rule.h"
#include "sensors/distribution.h"
#include "sensors/member.h"
#include "sensors/relations.h"
#include "sensors/scaler.h"
#include "sensors/transforms.h"

namespace mscred {

/// How a model was made. It holds no date, so that the same run gives the same bytes.
struct TrainingRecord {
  std::string program_version;
  std::string backend;
  std::string data_hash;  ///< SHA-256 of the signals' names and values
  size_t rows = 0;
  size_t held_out_rows = 0;  ///< from the networks
  double step_seconds = 0;   ///< 0 if the rows had no dates
  /// One per epoch of the first network; none without one.
  std::vector<double> training_losses;
  std::vector<double> held_out_losses;
  size_t best_epoch = 0;  ///< from 1: the one whose weights were kept
};

struct MemberPredictor : Predictor {
  size_t member = 0;
};

/// Everything that scoring needs.
struct Model {
  /// With members that are yet to be fitted or loaded.
  explicit Model(Settings chosen = Settings());

  Settings settings;
  std::vector<std::shared_ptr<Member>> members;  ///< as `settings` lists them
  std::vector<MemberPredictor> predictors;
  MemberNeeds needs;
  Conventions conventions;

  std::vector<std::string> signals;
  std::vector<std::string> units;  ///< one for each signal; empty where none was stated
  Alignment alignment;
  std::vector<size_t> conditions;  ///< the signals that explain the others, and are never blamed
  Transforms transforms;
  Scaler scaler;
  /// Each signal's normal range in its own unit: the middle 99% of its training values.
  std::vector<double> normal_low;
  std::vector<double> normal_high;
  Distribution distribution;
  Relations relations;
  std::vector<Group> groups;  ///< Each signal is in one.

  std::vector<Statistic> statistics;
  double score_unit = 1;  ///< the statistics' geometric mean that makes a score of 1
  size_t stride = 1;      ///< rows between two scores, unless the user asks otherwise
  ScoreTail tail;
  /// Forecasts are poor after a break, unless training had so many that they were calibrated on it.
  size_t settling_rows = 0;
  std::vector<EvidenceChannel> evidence;
  float evidence_unit = 1;  ///< what widens the tolerances, to keep the budget
  ScoreTail evidence_tail;
  std::int64_t last_time = 0;            ///< of the training rows
  std::vector<Band> bands;               ///< only with evidence
  std::vector<Sensitivity> sensitivity;  ///< likewise; for each signal
  AlarmRule alarm;
  TrainingRecord record;
  std::string checksum;  ///< of the file that it was loaded from
  int file_version = 0;  ///< likewise

  /// Otherwise its one member scores by itself.
  bool is_fused() const { return !statistics.empty(); }
  /// The rows before the first score.
  size_t warm_up_rows() const { return needs.judges_signals ? 0 : needs.warm_up_rows; }
  /// The rows before the statistics have their full part in it.
  size_t statistics_warm_up_rows() const { return std::max(needs.warm_up_rows, settling_rows); }
  bool is_condition(size_t signal) const { return std::ranges::count(conditions, signal) > 0; }
  bool is_beyond_training(size_t signal, double value) const;
  /// Each signal's turn in standard deviations; 0 unless it is an angle.
  std::vector<float> periods() const;
  /// The fewest rows that leave enough both to fit and to hold out.
  size_t rows_needed() const;
  /// Among the predictors; their count if it is none of them.
  size_t place_of(std::string_view predictor) const;
  size_t place_of(const Statistic& statistic) const { return place_of(statistic.source); }
  const MemberPredictor& predictor_of(const Statistic& statistic) const {
    return predictors.at(place_of(statistic));
  }
  /// A member's part in the score.
  double weight_of(size_t member) const;
  /// For a series of this size. The model need not be fitted.
  NetworkWork work(size_t signal_count, size_t rows) const;
  /// What the names of a group's tensors start with.
  std::string group_prefix(size_t group) const;
  /// Null if it has no such member.
  template <class Kind>
  const Kind* find() const {
    for (const auto& member : members) {
      if (const auto* found = dynamic_cast<const Kind*>(member.get())) return found;
    }
    return nullptr;
  }
  double threshold() const { return alarm.threshold; }
};

}  // namespace mscred
