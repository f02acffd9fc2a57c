#include "formats/frames/frames.h"

#include <limits>

#include "core/ascii.h"
#include "core/lists.h"
#include "core/refuse.h"
#include "core/text.h"

namespace mscred {
namespace {

constexpr size_t kPieceCells = 100'000;
constexpr size_t kFewestPieceRows = 64;
// A piece repeats this share of the one before, which in a long layout must cover a few times.
constexpr size_t kRepeatedRowsShare = 16;

template <class Values>
auto& items_of(Values& values) {
  if constexpr (std::is_same_v<std::remove_const_t<Values>, Frame::Times>) {
    return values.nanoseconds;
  } else {
    return values;
  }
}

size_t length_of(const Frame::Column& column) {
  return std::visit([](const auto& values) { return items_of(values).size(); }, column.values);
}

Frame rows_between(const Frame& frame, size_t first, size_t end) {
  const auto cut = [&]<class Values>(const Values& values) -> decltype(Frame::Column::values) {
    const auto& all = items_of(values);
    const auto at = [&](size_t row) {
      return all.begin() + static_cast<std::ptrdiff_t>(std::min(row, all.size()));
    };
    Values part;
    items_of(part).assign(at(first), at(end));
    if constexpr (std::is_same_v<Values, Frame::Times>) part.utc = values.utc;
    return part;
  };
  return {mapped(frame.columns, [&](const Frame::Column& column) {
    return Frame::Column{column.name, std::visit(cut, column.values)};
  })};
}

Field field_at(const std::vector<std::string>& texts, size_t row, Cells& cells) {
  const Field text = cells.keep(texts[row]);
  // Classifiers know a missing category by this word.
  return text.empty() ? Field("NaN") : text;
}

Field field_at(const std::vector<double>& numbers, size_t row, Cells& /*cells*/) {
  return Field(numbers[row]);
}

Field field_at(const Frame::Times& times, size_t row, Cells& /*cells*/) {
  // NumPy's "not a time".
  if (times.nanoseconds[row] == std::numeric_limits<std::int64_t>::min()) return {};
  return Field(times.nanoseconds[row], times.utc ? Field::Type::utc_time : Field::Type::local_time);
}

void require_table(const Frame& frame, const std::string& name) {
  if (frame.columns.empty()) refuse("{} has no columns.", name);
  const size_t rows = length_of(frame.columns[0]);
  for (const Frame::Column& column : frame.columns) {
    if (length_of(column) != rows) {
      refuse("in {}, column {} has {}, but {} has {}.", name, quote(column.name),
             counted(length_of(column), "row"), quote(frame.columns[0].name),
             fmt::group_digits(rows));
    }
    if (column.name.find_first_not_of(" \t\r\n") == kNowhere)
      refuse("{} has a column with no name.", name);
  }
}

/// As `frames.open()`, but each piece is a table with the columns of the first.
Frames::Next open_checked(const Frames& frames, const std::string& name) {
  return [next = frames.open(), name, names = std::vector<std::string>()]() mutable {
    std::optional<Frame> piece = next();
    if (!piece && names.empty()) refuse("{} has no columns.", name);
    if (!piece) return piece;
    require_table(*piece, name);
    const auto own = mapped(piece->columns, [](const Frame::Column& one) { return one.name; });
    if (names.empty()) names = own;
    if (own != names) refuse("the pieces of {} differ in their columns.", name);
    return piece;
  };
}

void add_rows(const Frame& frame, size_t first_line, Cells& cells) {
  for (size_t row = 0, rows = row_count(frame); row < rows; ++row) {
    std::vector<Field> fields;
    fields.reserve(frame.columns.size());
    for (const Frame::Column& column : frame.columns) {
      fields.push_back(std::visit([&](const auto& values) { return field_at(values, row, cells); },
                                  column.values));
    }
    cells.add_row(first_line + row, std::move(fields));
  }
}

std::shared_ptr<Cells> cells_for(const Frame& frame, const std::string& name) {
  return std::make_shared<Cells>(name, row_count(frame) * frame.columns.size() * sizeof(double));
}

Document document_of(const Frame& repeated, const Frame& frame, Document blank) {
  const std::shared_ptr<Cells> cells = cells_for(frame, blank.name);
  cells->add_row(0, {});
  for (const Frame::Column& column : frame.columns)
    cells->extend_first_row(cells->keep(column.name));
  add_rows(repeated, 1, *cells);
  add_rows(frame, 1 + row_count(repeated), *cells);
  blank.cells = cells;
  blank.is_plain = true;
  return blank;
}

Document::NextCells open_later_cells(const Frames& frames, const std::string& name) {
  const Frames::Next next = open_checked(frames, name);
  size_t rows = row_count(next().value_or(Frame()));
  return [next, name, rows]() mutable -> std::shared_ptr<const Cells> {
    const std::optional<Frame> piece = next();
    if (!piece) return nullptr;
    const std::shared_ptr<Cells> cells = cells_for(*piece, name);
    add_rows(*piece, 1 + rows, *cells);
    rows += row_count(*piece);
    return cells;
  };
}

}  // namespace

size_t row_count(const Frame& frame) {
  size_t rows = 0;
  for (const Frame::Column& column : frame.columns) rows = std::max(rows, length_of(column));
  return rows;
}

Frames in_pieces(const Frame& frame) {
  const size_t rows = row_count(frame);
  const size_t size = std::max(kFewestPieceRows, kPieceCells / (frame.columns.size() + 1));
  const auto open = [&frame, rows, size]() -> Frames::Next {
    return [&frame, rows, size, end = size_t{0}]() mutable -> std::optional<Frame> {
      if (end > 0 && end >= rows) return std::nullopt;
      end += size;
      return rows_between(frame, end - size, end);
    };
  };
  return {rows, open};
}

Document frames_document(const Frames& frames, Document blank) {
  const Frames::Next next = open_checked(frames, blank.name);
  const Frame first = next().value_or(Frame());
  // Not by `frames.rows`, so that a wrong count loses no row.
  if (next()) {
    blank.later_rows = frames.rows - std::min(frames.rows, row_count(first));
    blank.later_cells = [frames, name = blank.name] { return open_later_cells(frames, name); };
  }
  return document_of({}, first, std::move(blank));
}

void FramePieces::rewind() {
  next_ = open_checked(frames_, blank_.name);
  repeated_ = {};
  rows_ = 0;
}

std::optional<Pieces::Piece> FramePieces::next() {
  std::optional<Frame> frame = next_();
  if (!frame) return std::nullopt;
  const size_t rows = row_count(*frame);
  const Place place{rows_ - row_count(repeated_), row_count(repeated_), rows_ + rows};
  rows_ += rows;
  Frame before =
      std::exchange(repeated_, rows_between(*frame, rows - rows / kRepeatedRowsShare, rows));
  return Piece{[before = std::move(before), own = std::move(*frame), blank = blank_] {
                 return document_of(before, own, blank);
               },
               place};
}

}  // namespace mscred
