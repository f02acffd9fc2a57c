#pragma once

#include "data/align/aligner.h"
#include "data/align/alignment_notes.h"
#include "data/read_options.h"
#include "data/readings.h"
#include "data/series.h"

namespace mscred {

/// A model's alignment with the flags applied, or else the one that suits the readings. Adds to
/// their notes, and throws if the rows would be far too many.
Alignment plan_alignment(Readings& readings, const ReadOptions& options);

/// For training. In a mean, an error code or a wild spike no longer looks like one, so those of the
/// signals that are averaged become missing first, with a note.
void drop_wild_readings(Readings& readings, const Alignment& alignment);

/// Feeds all readings to an `Aligner` in the order of their times, as a stream would.
Series align(const Readings& readings, const Alignment& alignment);
/// The same, but the readings shrink as the series grows, so that both take the memory of one.
Series align(Readings&& readings, const Alignment& alignment);

// Its steps, for readings that come in parts.

/// With the readings' names and notes, and no rows.
Series empty_series(const Readings& readings, const Alignment& alignment);
Grid choose_grid(const Readings& readings, std::int64_t step);
/// Throws if the rows would be far too many.
void require_room(const Readings& readings, const Alignment& alignment);
/// Hears now and then that the first `rows` of a clock have been taken.
using RowsTaken = std::function<void(std::size_t clock, std::size_t rows)>;
/// Leaves the last step open.
void feed_readings(const Readings& readings, Aligner& aligner, const RowsTaken& taken = {});

}  // namespace mscred
