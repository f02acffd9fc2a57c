#include "data/long_table.h"

#include <deque>
#include <future>

#include "core/ascii.h"
#include "core/text.h"
#include "core/threads.h"
#include "data/align/align.h"
#include "data/refuse.h"
#include "data/table/layout.h"
#include "formats/delimited/text_pieces.h"
#include "formats/parquet/parquet_format.h"

namespace mscred {
namespace {

constexpr size_t kMostPiecesAtOnce = 3;
constexpr size_t kCellsPerPart = 120'000;
constexpr size_t kMostNotes = 40;

using TimedValues = std::vector<std::pair<std::int64_t, double>>;

/// Without both ends.
TimedValues readings_between(const Readings& readings, const Channel& channel, std::int64_t after,
                             std::int64_t before) {
  TimedValues found;
  for (const auto& [clock, values] : channel.pieces) {
    const std::vector<std::int64_t>& ticks = readings.clocks[clock];
    auto row = static_cast<size_t>(std::ranges::upper_bound(ticks, after) - ticks.begin());
    for (; row < ticks.size() && ticks[row] < before; ++row) {
      if (!std::isnan(values[row])) found.emplace_back(ticks[row], values[row]);
    }
  }
  return found;
}

bool agree(const Readings& one, const Readings& next) {
  const std::int64_t first = next.first();
  const std::int64_t last = one.last();
  const auto is_alike = [&](const Channel& own, const Channel& other) {
    return own.unit == other.unit &&
           readings_between(one, own, first, last) == readings_between(next, other, first, last);
  };
  const auto has_last = [&](const auto& clock) { return std::ranges::binary_search(clock, last); };
  return one.first() < first && first < last && std::ranges::any_of(next.clocks, has_last) &&
         one.forms == next.forms && one.good_codes == next.good_codes &&
         std::ranges::equal(one.signals, next.signals, is_alike) &&
         std::ranges::equal(one.switches, next.switches, is_alike);
}

/// What notes of one kind have in common: their first words, without numbers or plurals, and the
/// columns that they name.
std::string gist_of(std::string_view note, std::span<const std::string> columns) {
  std::string gist(note.substr(0, note.find_first_of("\"(")));
  std::erase_if(gist, [](char c) { return !is_letter(c) || c == 's'; });
  for (const std::string& column : columns) {
    if (note.find(quote(column)) != kNowhere) gist += quote(column);
  }
  return gist;
}

/// Gathers the pieces' notes, each kind once.
class PieceNotes {
 public:
  void add(const std::string& gist, const std::string& note, const std::string& lines) {
    auto kind = std::ranges::find(kinds_, gist, &Kind::gist);
    if (kind == kinds_.end() && kinds_.size() == kMostNotes) return;
    if (kind == kinds_.end()) kind = kinds_.insert(kind, {gist, note, lines});
    ++kind->pieces;
    kind->varies = kind->varies || note != kind->note;
  }

  std::vector<std::string> texts(size_t pieces) const {
    return mapped(kinds_, [&](const Kind& kind) {
      if (kind.pieces == pieces && !kind.varies) return kind.note;
      return fmt::format("{} That is {}{}.", kind.note, kind.lines,
                         kind.pieces > 1 ? ", and later ones have the like" : "");
    });
  }

 private:
  struct Kind {
    std::string gist;
    std::string note;
    std::string lines;
    size_t pieces = 0;
    bool varies = false;
  };

  std::vector<Kind> kinds_;
};

std::unique_ptr<Pieces> open_text_pieces(const std::filesystem::path& path,
                                         const ReadOptions& options, size_t piece_bytes) {
  std::optional<TextPieces> pieces = TextPieces::open(path, options.format(), piece_bytes);
  if (!pieces) return nullptr;
  pieces->rewind();
  const std::optional<Pieces::Piece> start = pieces->next();
  if (!start) return nullptr;
  pieces->set_header_lines(find_layout(start->take(), options.wanted).first_rows[0].line - 1);
  return std::make_unique<TextPieces>(std::move(*pieces));
}

/// A piece without times counts its rows from 0. `last` is that of the piece before.
void number_rows_on(std::int64_t last, const Pieces::Place& place, Readings& readings) {
  if (readings.kind != TimeKind::row_number) return;
  const auto repeated = static_cast<std::int64_t>(place.repeated_lines);
  for (std::int64_t& tick : readings.clocks.at(0)) tick += last - (repeated - 1) * kTicksPerUnit;
}

bool lie_on(const Grid& grid, const Readings& readings) {
  return std::ranges::all_of(readings.clocks, [&](const auto& clock) {
    return std::ranges::all_of(clock,
                               [&](std::int64_t time) { return grid.row_time(time) == time; });
  });
}

}  // namespace

LongTable::LongTable(std::unique_ptr<Pieces> pieces, ReadOptions options)
    : options_(std::move(options)), pieces_(std::move(pieces)) {}

LongTable::LongTable(Readings readings, const ReadOptions& options)
    : whole_{std::move(readings)}, lines_(whole_.readings.lines) {
  const Alignment alignment = plan_alignment(whole_.readings, options);
  require_room(whole_.readings, alignment);
  outline_ = empty_series(whole_.readings, alignment);
}

std::optional<LongTable> LongTable::open(std::unique_ptr<Pieces> pieces,
                                         const ReadOptions& options) {
  try {
    LongTable table(std::move(pieces), options);
    table.survey();
    return table;
  } catch (const InputError&) {
    // The whole table may settle it, or else gives the message that names the right line.
    return std::nullopt;
  }
}

std::optional<LongTable> LongTable::open(std::span<const std::filesystem::path> paths,
                                         const ReadOptions& options, size_t piece_bytes) {
  if (paths.size() != 1 || !options.from.empty() || !options.to.empty()) return std::nullopt;
  std::unique_ptr<Pieces> pieces = ParquetFormat::open_pieces(paths[0]);
  try {
    if (!pieces) pieces = open_text_pieces(paths[0], options, piece_bytes);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return pieces ? open(std::move(pieces), options) : std::nullopt;
}

LongTable::Stretch LongTable::read(Pieces::Piece piece, bool plans) const {
  ReadOptions options = options_;
  options.threads = 1;
  const Document table = std::exchange(piece.take, nullptr)();
  Stretch stretch{read_file(table, options), {}, piece.place, table.counts_rows};
  // A late row may belong to a piece that has been passed on.
  if (!stretch.readings.was_in_order) refuse("{} is out of order.", stretch.readings.source);
  if (!plans) return stretch;
  stretch.alignment = plan_alignment(stretch.readings, options);
  require_room(stretch.readings, stretch.alignment);
  return stretch;
}

void LongTable::for_each_stretch(bool plans, const std::function<void(Stretch&)>& visit) {
  if (!pieces_) return visit(whole_);
  const size_t at_once = std::min(Threads(options_.threads).count(), kMostPiecesAtOnce);
  std::deque<std::future<Stretch>> coming;
  std::optional<Stretch> held;
  std::int64_t from = std::numeric_limits<std::int64_t>::min();
  const auto release = [&](std::int64_t until) {
    held->readings.keep_between(from, until);
    visit(*held);
  };
  pieces_->rewind();
  for (bool has_more = true;;) {
    while (has_more && coming.size() < at_once) {
      std::optional<Pieces::Piece> piece = pieces_->next();
      has_more = piece.has_value();
      if (!piece) break;
      coming.push_back(std::async(at_once > 1 ? std::launch::async : std::launch::deferred,
                                  &LongTable::read, this, std::move(*piece), plans));
    }
    if (coming.empty()) break;
    Stretch next = coming.front().get();
    coming.pop_front();
    if (held) {
      const std::int64_t last = held->readings.last();
      number_rows_on(last, next.place, next.readings);
      if (!agree(held->readings, next.readings) || held->alignment.step != next.alignment.step)
        refuse("{} has changed while it was read.", held->readings.source);
      release(last - 1);
      from = last;
    }
    held = std::move(next);
  }
  if (held) release(std::numeric_limits<std::int64_t>::max());
}

void LongTable::survey() {
  const size_t header_lines = pieces_->header_lines();
  std::vector<std::string> counting_rows;
  PieceNotes notes;
  size_t count = 0;
  for_each_stretch(/*plans=*/true, [&](const Stretch& stretch) {
    if (count++ == 0) outline_ = empty_series(stretch.readings, stretch.alignment);
    const size_t skipped = stretch.place.skipped_lines;
    const auto in_file = [&](size_t line) {
      return fmt::format("line {}", line + (line > header_lines ? skipped : 0));
    };
    const std::string& source = stretch.readings.source;
    if (stretch.counts_rows) counting_rows = {source};
    for (const std::string& note : stretch.readings.notes) {
      const size_t named = note.starts_with(source) ? source.size() : 0;
      notes.add(gist_of(note.substr(named), outline_.names),
                note.substr(0, named) + renumber_lines(note.substr(named), in_file),
                fmt::format("from line {} to line {}", header_lines + skipped + 1,
                            stretch.place.last_line));
    }
    lines_ = stretch.place.last_line - header_lines;
  });
  outline_.notes = mapped(notes.texts(count),
                          [&](const std::string& note) { return with_rows(note, counting_rows); });
}

void LongTable::for_each_part(const std::function<void(const Series&)>& visit) {
  Series part = outline_;
  AlignmentNotes notes(outline_);
  const auto flush = [&] {
    visit(part);
    part.values.clear();
    part.states.clear();
    part.times.ticks.clear();
  };
  const auto add_row = [&](std::int64_t time, std::span<const double> values, RowState state) {
    outline_.times.extend(time, outline_.alignment.step);
    notes.add_row(time, state);
    part.times.ticks.push_back(time);
    part.values.insert(part.values.end(), values.begin(), values.end());
    part.states.push_back(state);
    // Only the next row shows how long an outage is.
    if (part.values.size() >= kCellsPerPart && state != RowState::outage) flush();
  };
  std::optional<Aligner> aligner;
  Grid grid;
  bool is_on_grid = true;
  size_t times = 0;
  for_each_stretch(/*plans=*/false, [&](const Stretch& stretch) {
    const Readings& readings = stretch.readings;
    if (!aligner) {
      grid = choose_grid(readings, outline_.alignment.step);
      aligner.emplace(outline_.alignment, grid, add_row);
    }
    is_on_grid = is_on_grid && lie_on(grid, readings);
    lines_read_ = stretch.place.skipped_lines;
    feed_readings(readings, *aligner);
    notes.add_switches(readings);
    times += std::ranges::max(mapped(readings.clocks, [](const auto& one) { return one.size(); }));
  });
  if (aligner) aligner->finish();
  flush();
  std::ranges::move(notes.texts(/*is_as_read=*/is_on_grid && times == notes.rows()),
                    std::back_inserter(outline_.notes));
}

}  // namespace mscred
