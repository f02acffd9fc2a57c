#pragma once

#include "api/device.h"
#include "data/read_options.h"
#include "mscred/data.h"
#include "store/model_json.h"

namespace mscred {

/// Takes options one by one. Each method throws `InputError` for a value of the wrong type.
class OptionReader {
 public:
  explicit OptionReader(Options options) : options_(std::move(options)) {}

  /// Leaves `target` alone if there is no such option.
  template <class Value>
  void take(const std::string& name, Value& target) {
    Json value = target;
    take_as(name, value);
    value.get_to(target);
  }
  /// For each key of the object.
  void take_each(Json& settings);
  /// The flags that say how a table is written.
  ReadOptions take_form();
  /// Those, and the ones for choosing and aligning rows.
  ReadOptions take_reading();
  Device take_device();

  /// Throws for any that nothing has asked for.
  void finish() const;

 private:
  void take_as(const std::string& name, Json& target);

  Options options_;
  std::vector<std::string> asked_;
};

}  // namespace mscred
