#include "server/demo.h"

#include <numbers>

#include "core/random.h"
#include "data/refuse.h"
#include "sensors/fitting/fit.h"
#include "server/streams/ingest.h"
#include "store/model_file.h"

namespace mscred::server {
namespace {

constexpr std::int64_t kDemoTrainingRows = 6000;
constexpr std::int64_t kFaultEverySeconds = 660;

/// A sensor follows the machine's load and one other hidden wave, in its own unit.
struct Sensor {
  const char* name;
  const char* unit;
  double level;
  double by_load;
  double by_other;
};

struct Machine {
  const char* name;
  std::vector<Sensor> sensors;
  /// The seconds between its rows. One that is slow has a history of days.
  std::int64_t step = 1;
  std::int64_t history_seconds = kHour;
  bool has_faults = true;
  bool wears = false;   ///< Its last sensor creeps up, ever faster.
  bool learns = false;  ///< It has no model at first.
};

const std::vector<Machine>& demo_machines() {
  static const std::vector<Machine> machines{{"pump",
                                              {{"speed", "rpm", 1480, 60, 0},
                                               {"flow", "m³/h", 120, 14, 2},
                                               {"inlet pressure", "bar", 1.8, -0.1, 0.15},
                                               {"outlet pressure", "bar", 6.4, 0.5, 0.2},
                                               {"motor current", "A", 42, 5, 0},
                                               {"vibration", "mm/s", 2.1, 0.3, 0.1},
                                               {"bearing temperature", "°C", 61, 1, 3},
                                               {"water temperature", "°C", 18, 0, 1.5}}},
                                             {"compressor",
                                              {{"power", "kW", 75, 11, 1},
                                               {"air flow", "m³/min", 12, 2, 0},
                                               {"discharge pressure", "bar", 7.5, 0.4, 0},
                                               {"oil pressure", "bar", 3.1, 0.1, -0.2},
                                               {"oil temperature", "°C", 78, 2, 4},
                                               {"discharge temperature", "°C", 88, 5, 3},
                                               {"intake temperature", "°C", 22, 0, 3},
                                               {"dew point", "°C", 3, 0, 0.8},
                                               {"filter drop", "mbar", 210, 3, 0}}},
                                             {"web-servers",
                                              {{"requests", "1/s", 900, 300, 0},
                                               {"cpu", "%", 48, 16, 4},
                                               {"latency", "ms", 85, 12, 8},
                                               {"network out", "Mbit/s", 310, 100, 0},
                                               {"connections", "", 1200, 380, 30},
                                               {"queries", "1/s", 2400, 700, 300},
                                               {"cache hits", "%", 91, 0, -3},
                                               {"disk writes", "MB/s", 22, 2, 8},
                                               {"memory", "GB", 11, 0.3, 1},
                                               {"errors", "1/s", 3, 0.7, 0.3}}},
                                             {.name = "gearbox",
                                              .sensors = {{"torque", "kN·m", 14, 3, 0},
                                                          {"speed", "rpm", 960, 40, 10},
                                                          {"oil temperature", "°C", 58, 2, 3},
                                                          {"hall temperature", "°C", 21, 0, 2},
                                                          {"vibration", "mm/s", 1.6, 0.25, 0.05}},
                                              .step = 10 * kMinute,
                                              .history_seconds = 60 * kDay,
                                              .has_faults = false,
                                              .wears = true},
                                             {.name = "new fan",
                                              .sensors = {{"speed", "rpm", 1150, 90, 0},
                                                          {"air flow", "m³/s", 8, 0.7, 0.1},
                                                          {"motor current", "A", 17, 2, 0.2},
                                                          {"air temperature", "°C", 24, 0, 2}},
                                              .step = kMinute,
                                              .history_seconds = 5 * kDay,
                                              .has_faults = false,
                                              .learns = true}};
  return machines;
}

/// It depends on the second alone, so that a demo goes on after a restart. `age` is the share of
/// its history that has passed.
std::vector<double> demo_row(size_t index, std::int64_t second, double age, bool in_training) {
  const Machine& machine = demo_machines()[index];
  const std::int64_t tick = second / machine.step;
  const auto wave = [&](double period) {
    return std::sin(2 * std::numbers::pi * static_cast<double>(tick) /
                    (period * (1 + 0.17 * static_cast<double>(index))));
  };
  const double load = 0.7 * wave(190) + 0.3 * wave(67);
  const double other = 0.8 * wave(283) + 0.2 * wave(109);

  const std::int64_t shifted = second + static_cast<std::int64_t>(index) * kFaultEverySeconds / 3;
  Random fault(static_cast<std::uint64_t>(shifted / kFaultEverySeconds), index);
  const bool faulty = !in_training && machine.has_faults &&
                      static_cast<double>(shifted % kFaultEverySeconds) < fault.uniform(10, 150);
  const std::array struck{fault.below(machine.sensors.size() - 1),
                          fault.below(machine.sensors.size() - 1)};
  const double harm = faulty ? fault.uniform(0.25, 1) : 0;

  Random noise(static_cast<std::uint64_t>(second), index + demo_machines().size());
  std::vector<double> row;
  for (const Sensor& sensor : machine.sensors) {
    const double swing = std::hypot(sensor.by_load, sensor.by_other);
    const bool is_worn = machine.wears && &sensor == &machine.sensors.back();
    const double fault_shift = std::ranges::count(struck, row.size()) > 0 ? harm : 0;
    const double scatter = 0.06 * noise.normal() + (is_worn ? 0.25 * std::pow(age, 4) : 0);
    row.push_back(sensor.level + sensor.by_load * load + sensor.by_other * other +
                  swing * (scatter + fault_shift));
  }
  return row;
}

/// To five significant digits.
double as_measured(double value) {
  const double parts = std::pow(10, 4 - std::floor(std::log10(std::max(std::abs(value), 1e-9))));
  return std::round(value * parts) / parts;
}

Series demo_history(size_t index) {
  const Machine& machine = demo_machines()[index];
  Series series{.source = machine.name,
                .times = {.kind = TimeKind::utc},
                .alignment = {.kind = TimeKind::utc}};
  for (const Sensor& sensor : machine.sensors) {
    series.names.emplace_back(sensor.name);
    series.units.emplace_back(sensor.unit);
  }
  series.alignment.step = machine.step * kTicksPerUnit;
  for (std::int64_t second = 0; second < kDemoTrainingRows * machine.step; second += machine.step) {
    series.times.ticks.push_back(second * kTicksPerUnit);
    std::ranges::copy(demo_row(index, second, 0, true), std::back_inserter(series.values));
  }
  return series;
}

}  // namespace

void train_demo_models(const std::filesystem::path& folder,
                       const std::shared_ptr<const Backend>& backend) {
  create_directories(folder);
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    const auto is_its = [&](const Machine& machine) { return file.stem() == machine.name; };
    if (file.extension() != ".mscred" || file.stem() == kDemoGateway ||
        std::ranges::any_of(demo_machines(), is_its))
      continue;
    refuse(
        "--demo would mix its streams with {}. Leave --models and --data out, or name empty "
        "folders.",
        printable(file.string()));
  }
  const std::filesystem::path gateway = folder / (std::string(kDemoGateway) + ".mscred");
  if (!exists(gateway)) train_demo_gateway(gateway, backend);
  for (size_t index = 0; index < demo_machines().size(); ++index) {
    const std::filesystem::path file =
        folder / (std::string(demo_machines()[index].name) + ".mscred");
    if (demo_machines()[index].learns || exists(file)) continue;
    const Series series = demo_history(index);
    TrainingRun run = TrainingRun::start(series, Settings().set("epochs", {3}));
    save_model(fit(series, run, backend), file);
  }
}

void feed_demo(Streams& streams, Database& database) {
  feed_demo_gateway(streams, database);
  const std::int64_t now = seconds_now();
  for (size_t index = 0; index < demo_machines().size(); ++index) {
    const Machine& machine = demo_machines()[index];
    const SensorStream* const stream = streams.find<SensorStream>(machine.name);
    const auto snapshot =
        stream != nullptr ? stream->snapshot() : std::make_shared<StreamSnapshot>();
    const std::int64_t first = std::max(bucket_of(now - machine.history_seconds, machine.step),
                                        snapshot->head.value_or(0) / kTicksPerUnit + machine.step);
    if (first > now) continue;
    // The wear goes on from where it stood before a restart.
    std::int64_t row_number = snapshot->rows;
    const auto cells = std::make_shared<Cells>(machine.name, 0);
    cells->add_row(1, {Field("time")});
    for (const Sensor& sensor : machine.sensors) cells->extend_first_row(Field(sensor.name));
    for (std::int64_t second = first; second <= now; second += machine.step) {
      const double age = std::min(static_cast<double>(row_number++ * machine.step) /
                                      static_cast<double>(machine.history_seconds),
                                  2.0);
      std::vector row{Field(second * kTicksPerUnit, Field::Type::utc_time)};
      for (const double value : demo_row(index, second, age, false))
        row.emplace_back(as_measured(value));
      cells->add_row(cells->rows().size() + 1, std::move(row));
    }
    ingest(streams, machine.name, Upload(demo_table(machine.name, cells)));
  }
}

}  // namespace mscred::server
