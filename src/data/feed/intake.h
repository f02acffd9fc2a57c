#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/align/aligner.h"
#include "data/feed/sample_batch.h"

namespace mscred {

/// Aligns a feed's samples as they arrive, and turns away those that come too late.
class Intake {
 public:
  /// `learnt` is the model's, and must outlive it.
  Intake(const Alignment& learnt, Aligner::Sink sink);

  /// Whether dates follow a few rows with times such as 0, which a device sends as it starts.
  bool has_clock_been_set(const SampleBatch& batch) const;
  /// Throws `InputError` for a batch with another kind of time than the feed has had.
  void require_fit(const SampleBatch& batch) const;
  /// A file's first four times choose its grid, but a feed's first row cannot wait for them. So
  /// this looks at each batch before it is added, and may change its mind. It then calls `restart`,
  /// and gives the sink the rows so far again.
  void choose_grid(const SampleBatch& batch, const std::function<void()>& restart);
  /// Returns false, and changes nothing, for a late one. One without a time gets its row's number.
  bool add(Sample& sample);
  /// Ends a step that is still waiting for readings.
  void close();
  /// Likewise, as `Aligner::finish` does.
  void finish();
  /// Goes on after a row that another intake made.
  void resume(TimeKind kind, std::int64_t last_row);
  /// Forgets all that came, and the grid.
  void reset();
  void serialize(StateArchive& archive);

  std::optional<TimeKind> kind() const { return kind_; }
  bool settled() const { return settled_; }
  std::optional<std::int64_t> newest() const { return newest_; }
  std::optional<std::int64_t> next_time() const;

 private:
  /// Where the model's step does not apply to the feed's times, each sample is a row.
  bool counts_rows() const { return kind_ && !steps_compare(learnt_.kind, *kind_); }
  void start_aligner();
  bool is_late(const Sample& sample) const;
  void align(const Sample& sample);

  const Alignment& learnt_;
  Aligner::Sink sink_;
  std::optional<TimeKind> kind_;
  Grid grid_;
  bool settled_ = false;
  std::vector<Sample> opening_;  ///< all samples, until the grid is settled
  std::optional<Aligner> aligner_;
  std::optional<std::int64_t> newest_;
  std::optional<std::int64_t> closed_;  ///< No step that ends by then takes more readings.
  std::vector<std::int64_t> seen_;      ///< the time of each input's last reading
  std::int64_t counted_rows_ = 0;
  bool twin_is_due_ = false;
};

}  // namespace mscred
