#include "runtime/records/window_detector.h"

#include <fmt/format.h>

#include <numeric>

#include "core/text.h"

namespace mscred::runtime {
namespace {

// No address is spelt so.
constexpr const char* kNewSources = "new sources";

}  // namespace

void WindowDetector::use(const ClassifierModel& classifier) {
  classifier_ = &classifier;
  mixes_.clear();
  mixed_ = 0;
  for (const CategoricalFeature& feature : classifier.features.categorical)
    mixes_.emplace_back(feature.usual_shares);
}

std::vector<Finding> WindowDetector::review(const RecordBatch& batch) {
  std::vector<size_t> rows(batch.records.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](size_t row) { return std::pair(batch.records[row].time, row); });
  for (const size_t row : rows) {
    const JudgedRecord record = batch.records[row].from_initiator();
    if (record.contact && classifier_->detects_novelty_only()) {
      review_connection(record, *record.contact);
      continue;
    }
    HostBaselines::Host& host = hosts_.add(record.time, record.source, record.destination);
    review_verdict(record, host);
    if (record.contact) review_probes(record, *record.contact, host.probes);
    if (record.flagged()) continue;
    if (host.late_in_a_row == 0) review_host(record, host.window);
    review_mix(batch, row);
  }
  latest_.clear();
  return std::exchange(findings_, {});
}

// Opening a web page makes a burst of connections to new hosts, and changes the mix. So where it is
// known how connections went, the windows count only those that failed.
void WindowDetector::review_connection(const JudgedRecord& record, const Contact& contact) {
  if (contact.is_reply) return;
  HostBaselines::Host& host =
      hosts_.add(record.time, record.source, record.destination, contact.is_unanswered);
  const auto [is_probe, excess] = review_probes(record, contact, host.probes);
  const bool is_flood = host.window.records.excess() > 1;
  review_verdict(record, host, is_probe || excess > 1 || is_flood);
  if (!contact.is_unanswered) return;
  if (is_flood && excess <= 1) review_host(record, {host.window.start, host.window.records});
  if (!host.is_new) return;
  // A flood with forged sources has a new one each time.
  const HostBaselines::Window& crowd = hosts_.add(record.time, kNewSources, "").window;
  review_host({.time = record.time}, crowd);
}

ProbeWindow::Outcome WindowDetector::review_probes(const JudgedRecord& record,
                                                   const Contact& contact, ProbeWindow& probes) {
  const ProbeWindow::Outcome outcome =
      probes.add(record.time, stable_hash(fmt::format("{} {}", record.destination, contact.port)),
                 contact.is_unanswered);
  if (!outcome.is_probe || outcome.excess <= 1) return outcome;
  add({.kind = "host",
       .source = record.source,
       .start = std::min(probes.first_probe(), record.time),
       .end = record.time,
       .peak = record.time,
       .peak_score = static_cast<float>(outcome.excess),
       .detail =
           fmt::format("{} may be scanning: within {} hours it tried {} in vain, where {:.0f} "
                       "would be usual, and {} answered.",
                       record.source, ProbeWindow::kHours, counted(probes.unanswered(), "port"),
                       probes.usual(), probes.answered())});
  return outcome;
}

void WindowDetector::review_verdict(const JudgedRecord& record, HostBaselines::Host& host,
                                    bool is_explained) {
  const Judgement& judgement = record.judgement;
  // An uncertain attack is `suspect`, and yet no less alarming than a `known` one.
  const bool suspect = record.flagged() &&
                       classifier_->classes[judgement.class_index] == classifier_->settings.normal;
  const size_t count = host.attacks.add(record.flagged() && !suspect, 1) +
                       host.suspects.add(suspect && !is_explained, 5);
  if (count == 0) return;
  Finding finding{.kind = suspect ? "suspect" : "attack",
                  .source = record.source,
                  .start = record.time,
                  .end = record.time,
                  .peak = record.time,
                  .peak_score = judgement.novelty.value_or(0),
                  .records = count,
                  .classes = {{classifier_->classes[judgement.class_index], 1}}};
  if (!suspect)
    finding.severity = judgement.verdict == Verdict::block ? Severity::high : Severity::low;
  size_t weight = judgement.causes.size();
  for (const size_t feature : judgement.causes)
    finding.features[classifier_->features.name(feature)] = weight--;
  add(std::move(finding));
}

void WindowDetector::review_host(const JudgedRecord& record, const HostBaselines::Window& window) {
  const bool wide = window.destinations.excess() >= window.records.excess();
  const HostBaselines::Measure& measure = wide ? window.destinations : window.records;
  if (measure.excess() <= 1) return;
  add({.kind = "host",
       .source = record.source,
       .start = std::min(window.start, record.time),
       .end = record.time,
       .peak = record.time,
       .peak_score = static_cast<float>(measure.excess()),
       .detail = fmt::format(
           "{} {} {} within ten minutes, where {:.0f} would be usual.",
           record.source.empty() ? "New sources" : record.source, wide ? "reached" : "sent",
           counted(measure.count, wide ? "destination" : "record"), measure.usual.value_or(0))});
}

void WindowDetector::review_mix(const RecordBatch& batch, size_t row) {
  const std::int64_t time = batch.records[row].time;
  if (mixed_++ % CategoryMix::kWindow == 0) mix_start_ = time;
  for (size_t i = 0; i < mixes_.size(); ++i) {
    const CategoricalFeature& feature = classifier_->features.categorical[i];
    const auto shift = mixes_[i].add(feature.input_of(batch.table.texts[i].at(row)));
    if (!shift) continue;
    const auto names = mapped(shift->risen, [&](size_t input) {
      return input < feature.categories.size() ? feature.categories[input] : "(new)";
    });
    add({.kind = "mix",
         .start = std::min(mix_start_, time),
         .end = time,
         .peak = time,
         .peak_score = static_cast<float>(shift->excess),
         .records = shift->seen,
         .features = {{feature.name, shift->seen}},
         .detail = fmt::format(
             "In {} records that passed, {} was {} {} times, where {:.0f} would be usual "
             "(chi-squared {:.0f}, with {} of freedom).",
             CategoryMix::kWindow, quote(feature.name), name_list(names), shift->seen,
             shift->expected, shift->statistic, counted(shift->degrees, "degree"))});
  }
}

void WindowDetector::serialize(StateArchive& archive) {
  hosts_.serialize(archive);
  std::uint32_t model = stable_hash(classifier_->checksum);
  archive.keep("model", model);
  if (model != stable_hash(classifier_->checksum)) return;
  archive.keep("mix.start", mix_start_);
  archive.keep("mix.mixed", mixed_);
  for (CategoryMix& mix : mixes_) mix.serialize(archive);
}

std::string WindowDetector::state() {
  StateArchive archive;
  serialize(archive);
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(archive.lists()), bytes);
  return bytes;
}

void WindowDetector::restore(const std::string& state) {
  StateArchive archive(nlohmann::json::from_cbor(state).get<StateArchive::Lists>());
  WindowDetector restored;
  restored.use(*classifier_);
  restored.serialize(archive);
  *this = std::move(restored);
}

void WindowDetector::add(Finding finding) {
  const auto [latest, is_first] = latest_.try_emplace({finding.kind, finding.source});
  if (!is_first && !findings_[latest->second].is_long_before(finding))
    return findings_[latest->second].absorb(finding);
  latest->second = findings_.size();
  findings_.push_back(std::move(finding));
}

}  // namespace mscred::runtime
