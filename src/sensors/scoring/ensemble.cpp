#include "sensors/scoring/ensemble.h"

namespace mscred {

Ensemble::Ensemble(const Model& model, const StreamOptions& options,
                   std::span<const FitResult> fits)
    : model_(model),
      predictions_(model.predictors.size(), {std::vector<float>(model.signals.size())}),
      averages_(model.signals.size()),
      periods_(model.periods()) {
  streams_.reserve(model.members.size());
  for (size_t i = 0; i < model.members.size(); ++i) {
    streams_.push_back(i < fits.size() && fits[i].held_out_stream
                           ? fits[i].held_out_stream()
                           : model.members[i]->stream(model, options));
  }
}

void Ensemble::load(std::span<const float> scaled) {
  rows_left_ = standard_ = model_.scaler.standardised(scaled);
  for (const auto& stream : streams_) stream->load({scaled, standard_});
}

void Ensemble::advance(std::int64_t time, TimeKind kind, std::span<const Presence> presence,
                       std::span<const Suspicion> suspicions) {
  time_ = time;
  time_kind_ = kind;
  const TimedRow row{time,      kind,     rows_left_.first(presence.size()),
                     averages_, presence, suspicions};
  for (const Angle& angle : model_.transforms.angles) {
    if (const float period = periods_[angle.signal]; period > 0)
      averages_.unwrap(angle.signal, period, row.standard[angle.signal]);
  }
  std::span predictions = predictions_;
  for (size_t member = 0; member < streams_.size(); ++member) {
    const auto count = static_cast<size_t>(
        std::ranges::count(model_.predictors, member, &MemberPredictor::member));
    streams_[member]->predict(row, predictions.first(count));
    predictions = predictions.subspan(count);
  }
  levels_.assign(averages_.slowest().begin(), averages_.slowest().end());
  averages_.add(row.standard);
  rows_left_ = rows_left_.subspan(row.standard.size());
}

void Ensemble::restart() {
  averages_ = MovingAverages(model_.signals.size());
  for (const auto& stream : streams_) stream->restart();
}

void Ensemble::serialize(StateArchive& archive) {
  averages_.serialize(archive);
  for (const auto& stream : streams_) stream->serialize(archive);
}

}  // namespace mscred
