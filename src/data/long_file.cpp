#include "data/long_file.h"

#include <deque>
#include <future>

#include "core/ascii.h"
#include "core/path_name.h"
#include "core/text.h"
#include "core/threads.h"
#include "data/align/align.h"
#include "data/refuse.h"
#include "data/table/layout.h"
#include "formats/format.h"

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
      return fmt::format("{} That is in {}{}.", kind.note, kind.lines,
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

}  // namespace

LongFile::LongFile(std::filesystem::path path, ReadOptions options, TextPieces pieces)
    : path_(std::move(path)), options_(std::move(options)), pieces_(std::move(pieces)) {}

std::optional<LongFile> LongFile::open(std::span<const std::filesystem::path> paths,
                                       const ReadOptions& options, size_t piece_bytes) {
  if (paths.size() != 1 || !options.from.empty() || !options.to.empty()) return std::nullopt;
  try {
    std::optional<TextPieces> pieces = TextPieces::open(paths[0], piece_bytes);
    if (!pieces) return std::nullopt;
    LongFile file(paths[0], options, std::move(*pieces));
    file.survey();
    return file;
  } catch (const InputError&) {
    // The whole file may settle it, or else gives the message that names the right line.
    return std::nullopt;
  }
}

Document LongFile::document_of(std::string bytes) const {
  return read_document(RawFile{printable(path_name(path_), 1000), std::move(bytes), path_},
                       options_.format());
}

LongFile::Stretch LongFile::read(TextPieces::Piece piece, bool plans) const {
  ReadOptions options = options_;
  options.threads = 1;
  Stretch stretch{read_file(document_of(std::move(piece.bytes)), options)};
  // A late row may belong to a piece that has been passed on.
  if (!stretch.readings.was_in_order) refuse("{} is out of order.", stretch.readings.source);
  if (plans) stretch.alignment = plan_alignment(stretch.readings, options);
  stretch.place = std::move(piece);
  return stretch;
}

void LongFile::for_each_stretch(bool plans, const std::function<void(Stretch&)>& visit) {
  const size_t at_once = std::min(Threads(options_.threads).count(), kMostPiecesAtOnce);
  std::deque<std::future<Stretch>> coming;
  std::optional<Stretch> held;
  std::int64_t from = std::numeric_limits<std::int64_t>::min();
  const auto release = [&](std::int64_t until) {
    held->readings.keep_between(from, until);
    visit(*held);
  };
  for (pieces_.rewind(header_lines_);;) {
    for (std::optional<TextPieces::Piece> piece;
         coming.size() < at_once && (piece = pieces_.next());) {
      coming.push_back(std::async(at_once > 1 ? std::launch::async : std::launch::deferred,
                                  &LongFile::read, this, std::move(*piece), plans));
    }
    if (coming.empty()) break;
    Stretch next = coming.front().get();
    coming.pop_front();
    if (held) {
      const std::int64_t last = held->readings.last();
      if (next.readings.kind == TimeKind::row_number) {
        const auto repeated = static_cast<std::int64_t>(next.place.repeated_lines);
        for (std::int64_t& tick : next.readings.clocks.at(0))
          tick += last - (repeated - 1) * kTicksPerUnit;
      }
      if (!agree(held->readings, next.readings) || held->alignment.step != next.alignment.step)
        refuse("{} has changed while it was read.", held->readings.source);
      release(last - 1);
      from = last;
    }
    held = std::move(next);
  }
  if (held) release(std::numeric_limits<std::int64_t>::max());
}

void LongFile::survey() {
  pieces_.rewind(0);
  const Document start = document_of(pieces_.next().value_or(TextPieces::Piece()).bytes);
  header_lines_ = find_layout(start, options_.wanted).first_rows[0].line - 1;
  PieceNotes notes;
  size_t count = 0;
  for_each_stretch(/*plans=*/true, [&](const Stretch& stretch) {
    if (count++ == 0) outline_ = empty_series(stretch.readings, stretch.alignment);
    const size_t skipped = stretch.place.skipped_lines;
    const auto in_file = [&](size_t line) {
      return fmt::format("line {}", line + (line > header_lines_ ? skipped : 0));
    };
    const std::string& source = stretch.readings.source;
    for (const std::string& note : stretch.readings.notes) {
      const size_t named = note.starts_with(source) ? source.size() : 0;
      notes.add(
          gist_of(note.substr(named), outline_.names),
          note.substr(0, named) + renumber_lines(note.substr(named), in_file),
          fmt::format("lines {} to {}", header_lines_ + skipped + 1, stretch.place.last_line));
    }
    lines_ = stretch.place.last_line - header_lines_;
  });
  outline_.notes = notes.texts(count);
}

void LongFile::for_each_part(const std::function<void(const Series&)>& visit) {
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
  size_t times = 0;
  for_each_stretch(/*plans=*/false, [&](const Stretch& stretch) {
    const Readings& readings = stretch.readings;
    if (!aligner)
      aligner.emplace(outline_.alignment, choose_grid(readings, outline_.alignment.step), add_row);
    lines_read_ = stretch.place.skipped_lines;
    feed_readings(readings, *aligner);
    notes.add_switches(readings);
    times += std::ranges::max(mapped(readings.clocks, [](const auto& one) { return one.size(); }));
  });
  if (aligner) aligner->finish();
  flush();
  std::ranges::move(notes.texts(/*is_as_read=*/times == notes.rows()),
                    std::back_inserter(outline_.notes));
}

}  // namespace mscred
