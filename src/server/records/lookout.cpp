#include "server/records/lookout.h"

#include <fmt/format.h>

namespace mscred::server {

void Lookout::use(const Classifier& classifier) {
  classifier_ = &classifier;
  mixes_.clear();
  mixed_ = 0;
  for (const CategoricalFeature& feature : classifier.features.categorical)
    mixes_.emplace_back(feature.usual_shares);
}

std::vector<Finding> Lookout::review(const RecordBatch& batch) {
  for (size_t row = 0; row < batch.records.size(); ++row) {
    const JudgedRecord& record = batch.records[row];
    const HostBaselines::Window window = hosts_.add(record.time, record.source, record.destination,
                                                    record.judgement.verdict == Verdict::suspect);
    if (record.flagged()) {
      review_verdict(record, window);
    } else {
      review_host(record, window);
      review_mix(batch, row);
    }
  }
  latest_.clear();
  return std::exchange(findings_, {});
}

void Lookout::review_verdict(const JudgedRecord& record, const HostBaselines::Window& window) {
  const Judgement& judgement = record.judgement;
  const bool suspect = judgement.verdict == Verdict::suspect;
  if (suspect && !window.has_many_suspects()) return;
  Finding finding{.kind = suspect ? "suspect" : "attack",
                  .source = record.source,
                  .start = record.time,
                  .end = record.time,
                  .peak = record.time,
                  .peak_score = judgement.novelty.value_or(0),
                  .classes = {{classifier_->classes[judgement.class_index], 1}}};
  if (!suspect)
    finding.severity = judgement.verdict == Verdict::block ? Severity::high : Severity::low;
  size_t weight = judgement.causes.size();
  for (const size_t feature : judgement.causes)
    finding.features[classifier_->features.name(feature)] = weight--;
  add(std::move(finding));
}

void Lookout::review_host(const JudgedRecord& record, const HostBaselines::Window& window) {
  const bool wide = window.destinations.excess() >= window.records.excess();
  const HostBaselines::Measure& measure = wide ? window.destinations : window.records;
  if (measure.excess() <= 1) return;
  add({.kind = "host",
       .source = record.source,
       .start = std::min(window.start, record.time),
       .end = record.time,
       .peak = record.time,
       .peak_score = static_cast<float>(measure.excess()),
       .detail = fmt::format("{} {} {} within ten minutes, where {:.0f} would be usual.",
                             record.source, wide ? "reached" : "sent",
                             counted(measure.count, wide ? "destination" : "record"),
                             measure.usual.value_or(0))});
}

void Lookout::review_mix(const RecordBatch& batch, size_t row) {
  const std::int64_t time = batch.records[row].time;
  if (mixed_++ % CategoryMix::kWindow == 0) mix_start_ = time;
  for (size_t i = 0; i < mixes_.size(); ++i) {
    const CategoricalFeature& feature = classifier_->features.categorical[i];
    const auto shift = mixes_[i].add(feature.input_of(batch.table.texts[i].at(row)));
    if (!shift) continue;
    std::vector<std::string> names;
    names.reserve(shift->risen.size());
    for (const size_t input : shift->risen)
      names.push_back(input < feature.categories.size() ? feature.categories[input] : "(new)");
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

void Lookout::add(Finding finding) {
  const auto [latest, is_first] = latest_.try_emplace({finding.kind, finding.source});
  if (!is_first && !findings_[latest->second].is_long_before(finding))
    return findings_[latest->second].absorb(finding);
  latest->second = findings_.size();
  findings_.push_back(std::move(finding));
}

}  // namespace mscred::server
