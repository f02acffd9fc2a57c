// Which model a sensor stream uses, and when it trains.

#include "runtime/learning/schedule.h"
#include "runtime/learning/training_settings.h"
#include "runtime/log.h"
#include "runtime/streams/sensor_stream.h"
#include "store/model_file.h"

namespace mscred::runtime {

namespace {

void note_lessons(Sql& sql, const Candidate& candidate, std::int64_t number) {
  const Version& version = candidate.version;
  for (const auto& [incident, lesson] : candidate.lessons) {
    if (version.promoted) store_lesson(sql, incident, lesson);
    if (!version.promoted && lesson.at("cause") != "accepted") continue;
    add_to_timeline(sql, incident, version.promoted ? "learnt" : "not_learnt",
                    version.promoted
                        ? fmt::format("Version {} takes it as {}.", number,
                                      lesson.at("cause") == "season" ? "a new season" : "normal")
                        : fmt::format("Version {} is not used. {}", number, version.reason));
  }
}

}  // namespace

bool SensorStream::follow(const ModelFolder::Entry& entry) {
  has_file_ = entry.model != nullptr;
  if (!history_ && !entry.model && !now_.in_use && has_been_loaded_) return false;
  load_history(entry.model);
  const bool is_gone = entry.classifier || (!entry.model && entry.error.empty());
  if (entry.model &&
      (entry.model->checksum != progress().file_checksum || history_->periods().empty())) {
    take_file(entry);
  } else if ((is_gone && !progress().file_checksum.empty()) ||
             (entry.classifier && progress().in_use)) {
    drop_file(entry.classifier != nullptr);
  }
  has_been_loaded_ = true;
  if (history_ && !progress().in_use) return false;
  load();
  return now_.in_use;
}

void SensorStream::take_file(const ModelFolder::Entry& entry) {
  const std::string bytes = read_model_bytes(entry.path);
  const Model& model = *entry.model;
  // If it has been replaced again, the next scan has that one.
  if (model_from(bytes, entry.path.string()).checksum != model.checksum) return;
  const RowSource before = history_->present();
  // A database of an earlier release names only the model that was in use.
  const bool was_in_use = history_->periods().empty() && progress().file_checksum == model.checksum;
  change_model(entry.model, [&](Sql& sql, IncidentBook& /*book*/) {
    Period period{.since = was_in_use ? kEarliest : progress().scored_until};
    period.version = add_version(
        sql, id_,
        {0, model.checksum, true, "It was put in the models folder.", {.from_file = true}}, bytes);
    const std::vector<StoredSignal> signals = load_signals(sql, id_);
    const bool has_signals = std::ranges::all_of(model.signals, [&](const std::string& name) {
      const std::optional<size_t> place = find_signal(signals, name);
      return place && signals[*place].first;
    });
    if (!has_signals || (before.model && before.model->alignment.step != model.alignment.step))
      period.warm_from = period.since;
    progress().file_checksum = model.checksum;
    progress().training_age = progress().training_time = std::nullopt;
    return period;
  });
}

void SensorStream::drop_file(bool is_for_records) {
  const bool ends =
      is_for_records || history_->periods().empty() || history_->present().is_from_file;
  change_model(nullptr, [&](Sql& /*sql*/, IncidentBook& book) -> std::optional<Period> {
    progress().file_checksum.clear();
    if (!ends) return std::nullopt;
    book.close_all("The model was removed.");
    progress().in_use = false;
    return Period{.since = progress().scored_until};
  });
}

void SensorStream::change_model(
    const std::shared_ptr<const Model>& model,
    const std::function<std::optional<Period>(Sql&, IncidentBook&)>& work) {
  bool has_changed = false;
  transact([&](Sql& sql, IncidentBook& book) {
    if (const std::optional<Period> period = work(sql, book)) {
      if (history_->periods().empty() && period->since > kEarliest) add_period(sql, id_, {});
      add_period(sql, id_, *period);
      has_changed = true;
    }
    if (has_changed && model) {
      std::vector<StoredSignal> signals = load_signals(sql, id_);
      add_model_signals(*model, signals);
      store_signals(sql, id_, signals);
      progress().in_use = true;
    }
    thin_versions(sql, id_, progress().final_until);
    progress().save(sql, id_);
  });
  if (!has_changed) return;
  // Loading passes into the new period, now or after a crash.
  ++changes_;
  unload();
  load_history(model);
  load();
}

void SensorStream::promote(std::int64_t number, const std::string& who) {
  const auto lock = lock_.wait();
  load();
  if (now_.source.version == number) return;
  std::shared_ptr<const Model> model;
  VersionFacts facts;
  tools_.database.read([&](Sql& sql) {
    model = load_version(sql, now_.source, number).model;
    facts = find_version(sql, id_, number).value_or(Version()).facts;
  });
  change_model(model, [&](Sql& sql, IncidentBook& /*book*/) {
    note_promotion(sql, id_, number, who);
    if (facts.from_file) progress().training_age = progress().training_time = std::nullopt;
    return Period{0, progress().scored_until, number, facts.warm_from, /*carries_events=*/true};
  });
  log_line("{} put version {} of {} in use.", who, number, quote(name_));
}

void SensorStream::measure_age() {
  const std::int64_t head = progress().head.value_or(0);
  const bool is_dated = has_dates(now_.source.kind);
  // A long history takes a while to measure.
  const double stale_ticks = is_dated ? 0.5 * kTicksPerHour : 30 * now_.usual_gap;
  if (now_.age < kHour && aged_at_ != head) aged_at_.reset();
  if (aged_at_ && std::abs(ticks_between(*aged_at_, head)) <= stale_ticks) return;
  const std::vector<ChunkSize> chunks =
      tools_.database.read([&](Sql& sql) { return Chunks(sql, id_).sizes({kEarliest, head}); });
  now_.age = history_seconds(chunks, now_.source.kind, now_.usual_gap);
  aged_at_ = head;
  show();
}

void SensorStream::schedule_training(const Preferences& preferences) {
  const Progress& own = progress();
  if (!own.head || own.rescore_from || (now_.source.is_from_file && !own.training_age)) return;
  now_.needed_age = std::min(kWeek, preferences.retention_days * kDay * 9 / 10);
  measure_age();
  if (!has_reached(now_.age, own.training_age.value_or(now_.needed_age)) &&
      *own.head < own.training_time.value_or(kLatest))
    return;
  const bool is_wanted = tools_.database.read([&](Sql& sql) {
    return !has_unfinished_job(sql, id_) &&
           TrainingSettings(training_settings_for(sql, name_)).learns();
  });
  if (is_wanted) tools_.database.write([&](Sql& sql) { queue_job(sql, id_, "schedule"); });
}

TrainingOrder SensorStream::training_order() {
  const auto lock = lock_.insist();
  load();
  // Its incidents say what is not normal, so they must be up to date.
  publish(rescore(progress().scored_until, past_before(progress().head)));
  aged_at_.reset();
  measure_age();
  return {name_,         now_.source, progress().scored_until, now_.age, now_.usual_gap,
          feed_->form(), changes_,    feed_->signals().size()};
}

void SensorStream::plan_training(Sql& sql, const TrainingOrder& order, bool has_failed) {
  // What must still be learnt is tried again soon.
  const bool retries =
      has_failed && (awaits_learning(sql, id_) ||
                     (!order.source.model && has_reached(order.age, now_.needed_age)));
  Progress& own = progress();
  own.training_age = own.training_time = std::nullopt;
  if (has_failed && !retries && (order.source.is_from_file || !order.source.model)) return;
  own.training_age =
      retries ? order.age + std::clamp(order.age, 2 * kHour, kDay) : next_training_age(order.age);
  if (has_dates(order.source.kind))
    own.training_time =
        narrowed(order.until + WideTicks{*own.training_age - order.age} * kTicksPerUnit);
}

void SensorStream::finish_training(const Job& job, const TrainingOrder& order,
                                   const Candidate& candidate) {
  const auto lock = lock_.insist();
  load();
  const Version& version = candidate.version;
  change_model(candidate.model, [&](Sql& sql, IncidentBook& /*book*/) -> std::optional<Period> {
    const auto was_learnt = [&](const Anomaly& one) {
      return one.id > candidate.last_incident && one.is_open && !one.is_provisional &&
             one.is_of_kind(EventKind::lasting) && one.onset < candidate.learnt_until;
    };
    if (order.changes != changes_ ||
        std::ranges::any_of(all_anomalies(sql, now_.source), was_learnt)) {
      requeue_job(sql, job.id);
      return std::nullopt;
    }
    const std::int64_t number = add_version(sql, id_, version, candidate.bytes);
    note_job_version(sql, job.id, number);
    log_line("version {} of {} is {}. {}", number, quote(name_),
             version.promoted ? "in use" : "not used", version.reason);
    note_lessons(sql, candidate, number);
    plan_training(sql, order, !version.promoted);
    if (!order.source.is_from_file && feed_->signals().size() > order.signals)
      progress().training_age = 0;
    if (!version.promoted) return std::nullopt;
    return Period{0, progress().scored_until, number, version.facts.warm_from,
                  /*carries_events=*/true};
  });
}

void SensorStream::fail_training(const Job& job, const TrainingOrder& order,
                                 const std::string& error) {
  const auto lock = lock_.insist();
  load();
  write([&](Sql& sql) {
    finish_job(sql, job.id, error);
    for (const Anomaly& one : all_anomalies(sql, now_.source)) {
      if (one.is_accepted && one.lesson.is_null())
        add_to_timeline(sql, one.id, "not_learnt", "The training failed: " + error);
    }
    plan_training(sql, order, /*has_failed=*/true);
    progress().save(sql, id_);
  });
}

}  // namespace mscred::runtime
