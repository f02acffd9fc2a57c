// What a stream of records does only as a network.

#include "capture/columns.h"
#include "core/refuse.h"
#include "runtime/storage/job_store.h"
#include "runtime/storage/network_store.h"
#include "runtime/storage/version_store.h"
#include "runtime/streams/record_stream.h"
#include "store/classifier_file.h"

namespace mscred::runtime {
namespace {

constexpr std::int64_t kWeekHours = std::int64_t{7} * 24;
// For a fair threshold of novelty.
constexpr std::int64_t kFewestConnectionsToLearn = 500;

capture::Columns columns_for(const ClassifierModel& classifier, const std::string& name) {
  const auto set = capture::feature_set_with(classifier.features.names());
  if (!set) {
    refuse(
        "the classifier {} needs columns that packets do not give. Train it on those of mscred "
        "capture, or capture under another name.",
        quote(name));
  }
  return capture::columns_of(*set);
}

ClassifierInUse stored_version(Sql& sql, std::int64_t stream, std::int64_t number) {
  return {std::make_shared<const ClassifierModel>(classifier_from(
              model_file_of(sql, kept_version(sql, stream, number).checksum), "in the database")),
          number};
}

}  // namespace

std::optional<sources::Signals> RecordStream::add_traffic(const capture::Traffic& traffic,
                                                          const ModelFolder::Entry& entry,
                                                          const BatchKey& key) {
  auto held = lock_.wait();
  if (came_before(key)) return std::nullopt;
  if (entry.classifier) columns_for(*entry.classifier, name_);
  if (!is_network_) {
    tools_.database.write([&](Sql& sql) {
      if (Progress::load(sql, id_).head || !load_periods(sql, id_).empty())
        throw Conflict(quote(name_) + " is a stream of sensor readings. Choose another name.");
      NetworkAge().save(sql, id_);
    });
    is_network_ = true;
  }
  follow(entry);
  const std::vector<capture::Connection>& connections = traffic.connections;
  RecordBatch batch{.records = mapped(connections, [](const capture::Connection& one) {
                      return JudgedRecord{one.start,
                                          capture::address_text(one.ends.source),
                                          capture::address_text(one.ends.destination),
                                          {},
                                          Contact::of(one)};
                    })};
  if (runner_ && !connections.empty()) {
    const std::shared_ptr<const ClassifierModel> classifier = in_use().model;
    const Document table =
        capture::table_of(connections, columns_for(*classifier, name_), "the connections");
    batch.table = read_records({&table, 1}, classifier->features.columns());
    judge(batch, {});
  }
  sources::Signals readings = totals_.add(traffic);
  // On a plant's network, the same few connections may carry everything for days.
  if (std::ranges::any_of(traffic.totals,
                          [](const auto& item) { return item.second != capture::Totals(); }))
    restart_silence_timer();
  if (!connections.empty() && !store(batch, std::move(held), key,
                                     [&](Sql& sql) { sample_connections(sql, id_, connections); }))
    return std::nullopt;
  return readings;
}

ClassifierInUse RecordStream::own_classifier() const {
  return tools_.database.read([&](Sql& sql) -> ClassifierInUse {
    if (const std::vector<Period> periods = load_periods(sql, id_); !periods.empty())
      return stored_version(sql, id_, periods.back().version.value_or(0));
    return {.model =
                std::make_shared<const ClassifierModel>(ClassifierModel{.classes = {"not judged"}}),
            .is_learning = true};
  });
}

void RecordStream::schedule_training() {
  if (const ClassifierInUse now = in_use(); !now.version && !now.is_learning) return;
  const auto due = [&](Sql& sql) {
    const std::optional<NetworkAge> age = NetworkAge::load(sql, id_);
    return age && age->hours >= age->training_hours &&
                   sampled_connections(sql, id_) >= kFewestConnectionsToLearn
               ? age
               : std::nullopt;
  };
  if (!tools_.database.read(due)) return;
  tools_.database.write([&](Sql& sql) {
    std::optional<NetworkAge> age = due(sql);
    if (!age) return;
    age->training_hours = age->hours + std::min(age->hours, kWeekHours);
    age->save(sql, id_);
    queue_job(sql, id_, "schedule");
  });
}

void RecordStream::finish_training(std::int64_t job, const std::string& bytes) {
  const auto model =
      std::make_shared<const ClassifierModel>(classifier_from(bytes, "just trained"));
  const auto held = lock_.insist();
  if (!is_network_) return;
  const std::int64_t number = tools_.database.write([&](Sql& sql) {
    const std::int64_t hours = NetworkAge::load(sql, id_).value_or(NetworkAge()).hours;
    const std::int64_t added =
        add_version(sql, id_,
                    {.checksum = model->checksum,
                     .promoted = true,
                     .reason = fmt::format("It learnt from {} outside incidents.",
                                           counted(model->record.rows, "connection")),
                     .facts = {.history_seconds = hours * kHour, .is_young = hours < kWeekHours}},
                    bytes);
    add_period(sql, id_, {.since = newest_time(sql, id_).value_or(kEarliest), .version = added});
    thin_versions(sql, id_, INT64_MAX);
    note_job_version(sql, job, added);
    finish_job(sql, job);
    return added;
  });
  if (const ClassifierInUse now = in_use(); now.version || now.is_learning) use({model, number});
}

void RecordStream::promote(std::int64_t version) {
  const auto held = lock_.wait();
  if (!in_use().version)
    throw Conflict(
        "the stream uses no version of its own: it is learning, or has a file in the folder.");
  use(tools_.database.write([&](Sql& sql) {
    ClassifierInUse chosen = stored_version(sql, id_, version);
    add_period(sql, id_, {.since = newest_time(sql, id_).value_or(kEarliest), .version = version});
    return chosen;
  }));
}

void RecordStream::remove() {
  const auto held = lock_.wait();
  transact([&](Sql& sql, IncidentBook& book) {
    book.close_all("The stream was deleted.");
    delete_network(sql, id_);
    delete_versions(sql, id_);
    delete_jobs(sql, id_);
    delete_batch_keys(sql, id_);
  });
  is_network_ = has_unsaved_windows_ = false;
  window_detector_ = {};
  totals_ = {};
  use({});
}

}  // namespace mscred::runtime
