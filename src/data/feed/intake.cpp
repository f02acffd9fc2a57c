#include "data/feed/intake.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "data/feed/leap_filter.h"
#include "data/refuse.h"

namespace mscred {
namespace {

constexpr std::int64_t kMostUnsetClockRows = 10;
constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::min();

}  // namespace

Intake::Intake(const Alignment& learnt, Aligner::Sink sink)
    : learnt_(learnt),
      sink_(std::move(sink)),
      seen_(learnt.holds.size() + learnt.off_when.size(), kNever) {}

std::optional<std::int64_t> Intake::next_time() const {
  if (!newest_ || counts_rows()) return newest_;
  // A first row in the future says less about the next one's date than today does.
  if (opening_.size() == 1 &&
      *newest_ > LeapFilter::latest_possible(kind_.value_or(TimeKind::number)))
    return std::nullopt;
  return narrowed(WideTicks{*newest_} + learnt_.step);
}

bool Intake::has_clock_been_set(const SampleBatch& batch) const {
  return kind_ == TimeKind::number && counts_rows() && counted_rows_ > 0 &&
         counted_rows_ <= kMostUnsetClockRows && has_dates(batch.kind) && !batch.samples.empty();
}

void Intake::require_fit(const SampleBatch& batch) const {
  if (batch.samples.empty() || !kind_ || *kind_ == batch.kind || has_clock_been_set(batch)) return;
  refuse("these rows have {}, but the stream has had {}. Write all times in one way.",
         describe(batch.kind), describe(*kind_));
}

void Intake::start_aligner() {
  aligner_.emplace(learnt_, grid_,
                   [this](std::int64_t time, std::span<const double> values, RowState state) {
                     sink_(counts_rows() ? newest_.value_or(0) : time, values, state);
                   });
}

void Intake::choose_grid(const SampleBatch& batch, const std::function<void()>& restart) {
  if (settled_ || batch.samples.empty()) return;
  kind_ = batch.kind;
  if (counts_rows() || batch.kind == TimeKind::row_number) {
    grid_ = {0, counts_rows() ? 1 : learnt_.step};
    settled_ = true;
    return start_aligner();
  }
  std::vector<std::int64_t> times;
  for (const auto* samples : {&std::as_const(opening_), &batch.samples}) {
    for (const Sample& sample : *samples) {
      if (times.size() == kTimesThatShowAGrid) break;
      if (times.empty() || sample.time > times.back()) times.push_back(sample.time);
    }
  }
  const Grid chosen = Grid::through(times, learnt_.step);
  if (!aligner_ || chosen.row_time(grid_.origin) != grid_.origin) {
    if (aligner_) restart();
    grid_ = chosen;
    start_aligner();
    for (const Sample& sample : opening_) align(sample);
  }
  settled_ = times.size() == kTimesThatShowAGrid;
  if (settled_) opening_ = {};
}

bool Intake::is_late(const Sample& sample) const {
  if (twin_is_due_ && sample.time == newest_) return false;
  if (sample.time <= closed_ || (sample.readings.empty() && sample.time <= newest_)) return true;
  return std::ranges::any_of(sample.readings, [&](const Sample::Reading& reading) {
    return sample.time <= seen_.at(reading.input);
  });
}

bool Intake::add(Sample& sample) {
  if (kind_ == TimeKind::row_number) sample.time = newest_ ? *newest_ + kTicksPerUnit : 0;
  if (is_late(sample)) return false;
  twin_is_due_ = sample.has_twin;
  newest_ = std::max(newest_.value_or(kNever), sample.time);
  for (const Sample::Reading& reading : sample.readings) seen_.at(reading.input) = sample.time;
  if (!settled_) opening_.push_back(sample);
  align(sample);
  return true;
}

void Intake::align(const Sample& sample) {
  if (!aligner_) throw std::logic_error("a batch chooses the grid before it is added");
  const std::int64_t time = counts_rows() ? counted_rows_ : sample.time;
  const std::int64_t end = aligner_->move_to(time);
  for (const auto& [input, value] : sample.readings) aligner_->add(input, time, value);
  const bool whole = !sample.partial || counts_rows() ||
                     std::ranges::count(seen_, sample.time) == std::ssize(seen_);
  if (time == end && whole && !sample.has_twin) {
    aligner_->close();
    closed_ = sample.time;
    ++counted_rows_;
  } else if (!counts_rows()) {
    closed_ = narrowed(aligner_->closed_until());
  }
}

void Intake::close() {
  if (!aligner_ || !newest_ || counts_rows()) return;
  aligner_->close();
  closed_ = std::max(closed_.value_or(kNever), narrowed(aligner_->closed_until()));
}

void Intake::finish() {
  if (aligner_ && newest_ && !counts_rows()) aligner_->finish();
  close();
}

void Intake::resume(TimeKind kind, std::int64_t last_row) {
  kind_ = kind;
  grid_ = counts_rows() ? Grid{} : Grid{last_row, learnt_.step};
  settled_ = counts_rows() || kind == TimeKind::row_number;
  newest_ = closed_ = last_row;
  start_aligner();
  if (aligner_ && !counts_rows()) aligner_->skip_to(last_row);
}

void Intake::reset() {
  settled_ = twin_is_due_ = false;
  opening_.clear();
  aligner_.reset();
  newest_ = closed_ = std::nullopt;
  std::ranges::fill(seen_, kNever);
  counted_rows_ = 0;
}

void Intake::serialize(StateArchive& archive) {
  archive.keep("intake.kind", kind_);
  archive.keep("intake.origin", grid_.origin);
  archive.keep("intake.step", grid_.step);
  archive.keep("intake.settled", settled_);
  archive.keep("intake.newest", newest_);
  archive.keep("intake.closed", closed_);
  archive.keep("intake.seen", seen_);
  archive.keep("intake.counted_rows", counted_rows_);
  if (grid_.step <= 0) StateArchive::misfit("intake.step");
  serialize_samples(archive, "intake.opening", opening_, seen_.size());
  if (archive.restoring() && kind_) start_aligner();
  if (aligner_) aligner_->serialize(archive);
}

}  // namespace mscred
