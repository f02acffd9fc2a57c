#pragma once

#include "data/read_options.h"
#include "sensors/model.h"
#include "store/result_json.h"

namespace mscred::runtime {

/// How a stream trains. Each field is named and written as the flag of `train` is.
class TrainingSettings {
 public:
  /// Throws `InputError` for a field that is unknown or wrong.
  explicit TrainingSettings(Json fields);
  /// Throws `FieldError`, in words for a person who wrote the fields.
  static void check(const Json& fields);
  /// What a person chose for a model that came from a file, as far as the model shows it.
  static Json of(const Model& model);

  /// Whether it trains unasked.
  bool learns() const { return fields_.value("learn", true); }
  std::vector<std::string> list(const char* name) const;

  // A pattern fits many streams, so both leave out the names that are not among `signals`.
  Settings settings(std::span<const std::string> signals) const;
  ReadOptions reading(std::span<const std::string> signals) const;

 private:
  Json fields_;
};

}  // namespace mscred::runtime
