#include "runtime/history/row_source.h"

#include "core/ascii.h"
#include "core/lists.h"
#include "data/align/condition.h"
#include "data/align/grid.h"
#include "data/table/quantity.h"

namespace mscred::runtime {

std::optional<size_t> find_switch(std::span<const StoredSignal> signals, const std::string& name) {
  const std::optional<size_t> whole = find_signal(signals, name);
  return whole ? whole : find_signal(signals, name.substr(name.rfind('\\') + 1));
}

std::optional<size_t> find_signal(std::span<const StoredSignal> signals, const std::string& name) {
  auto found = std::ranges::find(signals, name, &StoredSignal::name);
  if (found == signals.end()) {
    found = std::ranges::find(signals, lower_case(name),
                              [](const StoredSignal& one) { return lower_case(one.name); });
  }
  return found == signals.end() ? std::nullopt : std::optional<size_t>(found - signals.begin());
}

void add_model_signals(const Model& model, std::vector<StoredSignal>& signals) {
  for (size_t signal = 0; signal < model.signals.size(); ++signal) {
    const std::string& name = model.signals[signal];
    std::optional<size_t> place = find_signal(signals, name);
    // Letter case may be all that tells two of a model's signals apart.
    if (!place || (signals[*place].name != name &&
                   std::ranges::count(model.signals, signals[*place].name) > 0)) {
      place = signals.size();
      signals.push_back({name});
    }
    if (signals[*place].unit.empty()) signals[*place].unit = unit_of_readings(model.units[signal]);
  }
  for (const std::string& text : model.alignment.off_when) {
    const std::string name = Condition(text).column();
    const auto has_component = [](const std::string& one) { return one.find('\\') != kNowhere; };
    if (find_switch(signals, name)) continue;
    signals.push_back({std::ranges::any_of(model.signals, has_component)
                           ? name
                           : name.substr(name.rfind('\\') + 1)});
  }
}

ModelInputs::ModelInputs(const Model& model, std::span<const StoredSignal> signals)
    : uses_(signals.size()) {
  const auto use = [&](std::optional<size_t> place, std::string_view unit) {
    if (!place) throw std::logic_error("a model's signals are added before it is used");
    uses_[*place].push_back({places_.size(), unit_factor(signals[*place].unit, unit).value_or(1)});
    places_.push_back(*place);
  };
  for (size_t signal = 0; signal < model.signals.size(); ++signal)
    use(find_signal(signals, model.signals[signal]), unit_of_readings(model.units[signal]));
  for (const std::string& text : model.alignment.off_when) {
    const std::optional<size_t> place = find_switch(signals, Condition(text).column());
    const size_t own = place_in(places_, place);
    use(place, own < model.signals.size() ? unit_of_readings(model.units[own]) : "");
  }
}

std::vector<Sample> ModelInputs::translate(std::span<const Sample> stored) const {
  std::vector<Sample> samples;
  samples.reserve(stored.size());
  for (const Sample& sample : stored) {
    std::vector<Sample::Reading>& readings = samples.emplace_back(sample.time).readings;
    readings.reserve(sample.readings.size());
    for (const auto& [place, value] : sample.readings) {
      if (place >= uses_.size()) continue;
      for (const auto& [input, factor] : uses_[place]) readings.push_back({input, factor * value});
    }
  }
  return samples;
}

std::int64_t RowSource::steps_after(std::int64_t time, std::int64_t steps) const {
  return narrowed(time + WideTicks{steps} * step());
}

}  // namespace mscred::runtime
