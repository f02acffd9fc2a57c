#include "runtime/streams/record_stream.h"

#include "runtime/storage/holds.h"
#include "runtime/storage/incident_store.h"
#include "runtime/storage/record_store.h"
#include "store/judgement_forms.h"

namespace mscred::runtime {

Json RecordStream::add_records(const std::function<RecordBatch(const ClassifierModel&)>& read,
                               const BatchKey& key, StopRequest abandoned) {
  auto held = lock_.wait();
  if (!classifier_) refuse_while_loading(name_);
  const std::shared_ptr<const ClassifierModel> classifier = classifier_;
  RecordBatch batch = read(*classifier);
  std::vector<Judgement> judgements = runner_->judge(batch.table, abandoned);
  Json results = Json::array();
  for (size_t row = 0; row < judgements.size(); ++row) {
    results.push_back(judgement_json(judgements[row], *classifier));
    batch.records[row].judgement = std::move(judgements[row]);
  }
  bool repeated = came_before(key);
  if (!repeated) {
    const std::vector<Finding> findings = window_detector_.review(batch);
    const auto store = [&](Sql& sql, IncidentBook& book) {
      claim_for_records(sql, id_);
      book.close_silence(batch.records.back().time);
      store_records(sql, id_, batch.records, *classifier);
      book.record(findings);
      respond(sql, name_, findings);
    };
    restart_silence_timer();
    // Records may be stored in any order, so the next batch can share this one's sync.
    held.unlock();
    repeated = !transact(store, key);
  }
  if (!repeated) {
    for (const JudgedRecord& record : batch.records)
      ++verdicts_.at(static_cast<size_t>(record.judgement.verdict));
    tools_.live.rows(name_, batch.records.size(),
                     [&](size_t row) { return charted_record(batch.records[row], *classifier); });
  }
  return {{"accepted", repeated ? 0 : batch.records.size()},
          {"duplicates", repeated ? batch.records.size() : 0},
          {"notes", batch.notes},
          {"results", std::move(results)}};
}

bool RecordStream::follow(const ModelFolder::Entry& entry) {
  if (entry.classifier == classifier_) return classifier_ != nullptr;
  if (!entry.classifier)
    transact([](Sql& /*sql*/, IncidentBook& book) { book.close_all("The model was removed."); });
  runner_ = entry.classifier ? std::make_unique<ClassifierRunner>(*entry.classifier, tools_.backend)
                             : nullptr;
  classifier_ = entry.classifier;
  if (classifier_) window_detector_.use(*classifier_);
  return classifier_ != nullptr;
}

void RecordStream::tend(const Preferences& /*preferences*/) {
  if (tools_.database.read([&](Sql& sql) { return next_quiet_incident(sql, id_); }))
    transact([](Sql& /*sql*/, IncidentBook& book) { book.close_quiet(); });
}

std::optional<std::int64_t> RecordStream::newest() {
  return tools_.database.read([&](Sql& sql) { return newest_time(sql, id_); });
}

}  // namespace mscred::runtime
