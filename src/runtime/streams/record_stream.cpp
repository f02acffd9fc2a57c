#include "runtime/streams/record_stream.h"

#include "runtime/log.h"
#include "runtime/storage/holds.h"
#include "runtime/storage/incident_store.h"
#include "runtime/storage/network_store.h"
#include "runtime/storage/record_store.h"
#include "store/judgement_forms.h"

namespace mscred::runtime {

RecordStream::RecordStream(std::string name, StreamTools tools)
    : Stream(std::move(name), std::move(tools)),
      is_network_(
          tools_.database.read([&](Sql& sql) { return NetworkAge::load(sql, id_).has_value(); })) {}

Json RecordStream::add_records(const std::function<RecordBatch(const ClassifierModel&)>& read,
                               const BatchKey& key, StopRequest abandoned) {
  auto held = lock_.wait();
  const ClassifierInUse classifier = in_use();
  if (!classifier.model) refuse_while_loading(name_);
  if (classifier.is_learning)
    throw Conflict(quote(name_) + " is still learning, from what is sent to its /capture.");
  RecordBatch batch = read(*classifier.model);
  judge(batch, abandoned);
  const bool repeated = came_before(key) || !store(batch, std::move(held), key);
  return {{"accepted", repeated ? 0 : batch.records.size()},
          {"duplicates", repeated ? batch.records.size() : 0},
          {"notes", batch.notes},
          {"results", mapped(batch.records, [&](const JudgedRecord& one) {
             return judgement_json(one.judgement, *classifier.model);
           })}};
}

void RecordStream::judge(RecordBatch& batch, StopRequest abandoned) {
  std::vector<Judgement> judgements = runner_->judge(batch.table, abandoned);
  for (size_t row = 0; row < judgements.size(); ++row)
    batch.records[row].judgement = std::move(judgements[row]);
}

bool RecordStream::store(const RecordBatch& batch, StreamLock::Held held, const BatchKey& key,
                         const std::function<void(Sql&)>& also) {
  const std::shared_ptr<const ClassifierModel> classifier = in_use().model;
  const std::vector<Finding> findings = window_detector_.review(batch);
  has_unsaved_windows_ = true;
  restart_silence_timer();
  // Records may be stored in any order, so the next batch can share this one's sync.
  held.unlock();
  const auto work = [&](Sql& sql, IncidentBook& book) {
    claim_for_records(sql, id_);
    book.close_silence(batch.records.back().time);
    store_records(sql, id_, batch.records, *classifier);
    book.record(findings);
    respond(sql, name_, findings);
    if (also) also(sql);
  };
  if (!transact(work, key)) return false;
  for (const JudgedRecord& record : batch.records)
    ++verdicts_.at(static_cast<size_t>(record.judgement.verdict));
  tools_.live.rows(name_, batch.records.size(),
                   [&](size_t row) { return charted_record(batch.records[row], *classifier); });
  return true;
}

bool RecordStream::follow(const ModelFolder::Entry& entry) {
  const ClassifierInUse now = in_use();
  const bool is_own = now.version || now.is_learning;
  if (!entry.classifier && is_network_) {
    if (!is_own) use(own_classifier());
  } else if (entry.classifier != now.model) {
    if (!entry.classifier)
      transact([](Sql& /*sql*/, IncidentBook& book) { book.close_all("The model was removed."); });
    use({entry.classifier});
  }
  return in_use().model != nullptr;
}

void RecordStream::use(ClassifierInUse next) {
  const bool judges = next.model && !next.is_learning;
  runner_ = judges ? std::make_unique<ClassifierRunner>(*next.model, tools_.backend) : nullptr;
  if (next.model) window_detector_.use(*next.model);
  if (next.model && !std::exchange(has_restored_windows_, true)) {
    log_failure_of("restoring the windows of " + quote(name_), [&] {
      const std::string state =
          tools_.database.read([&](Sql& sql) { return load_window_state(sql, id_); });
      if (!state.empty()) window_detector_.restore(state);
    });
  }
  in_use_ = std::make_shared<const ClassifierInUse>(std::move(next));
}

void RecordStream::tend(const Preferences& /*preferences*/) {
  if (tools_.database.read([&](Sql& sql) { return next_quiet_incident(sql, id_); }))
    transact([](Sql& /*sql*/, IncidentBook& book) { book.close_quiet(); });
  if (Clock::now() >= next_save_) save_windows();
  schedule_training();
}

void RecordStream::save() {
  const auto held = lock_.insist();
  if (in_use().model) save_windows();
}

void RecordStream::save_windows() {
  // A few hosts are saved each second, and a hundred thousand every few minutes.
  constexpr int kPauseOverWork = 200;
  if (!has_unsaved_windows_) return;
  const Clock::time_point start = Clock::now();
  const std::string state = window_detector_.state();
  next_save_ = Clock::now() + kPauseOverWork * (Clock::now() - start);
  tools_.database.write([&](Sql& sql) { store_window_state(sql, id_, state); });
  has_unsaved_windows_ = false;
}

std::optional<std::int64_t> RecordStream::newest() {
  return tools_.database.read([&](Sql& sql) { return newest_time(sql, id_); });
}

}  // namespace mscred::runtime
