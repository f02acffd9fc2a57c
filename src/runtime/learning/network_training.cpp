#include "runtime/learning/network_training.h"

#include "core/refuse.h"
#include "core/text.h"
#include "records/classifier_fit.h"
#include "runtime/storage/network_store.h"
#include "store/classifier_file.h"

namespace mscred::runtime {

std::string train_network(Database& database, std::int64_t stream,
                          const std::shared_ptr<const Backend>& backend,
                          const std::function<void(double)>& progress, StopRequest stop) {
  constexpr size_t kFewestConnections = 100;
  const Document sample{.name = "the sample", .text = database.read([&](Sql& sql) {
                          return normal_connections(sql, stream);
                        })};
  if (const auto count = static_cast<size_t>(std::ranges::count(sample.text, '\n')) - 1;
      count < kFewestConnections)
    refuse("it has {} outside incidents, and needs {}.", counted(count, "connection"),
           kFewestConnections);
  RecordTable records = read_labelled_records({&sample, 1}, {});
  const auto report = [&](std::string_view /*network*/, const TrainingProgress& now) {
    progress(static_cast<double>(now.steps_done) / static_cast<double>(now.steps));
  };
  return classifier_bytes(fit_classifier(records, {}, backend, report, stop));
}

}  // namespace mscred::runtime
