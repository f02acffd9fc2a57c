#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/read_options.h"
#include "data/time/time_text.h"
#include "data/time/timeline.h"
#include "formats/cells.h"

namespace mscred {

/// Reads a column of times, cell by cell, in every way that has fitted all cells so far.
class TimeParser {
 public:
  struct Source {
    std::string file;
    std::string column;
    std::string format;    ///< as for strptime; if it is empty, one reading only must fit
    bool numeric = false;  ///< The cells may be plain numbers.
    std::size_t expected_rows = 0;
    std::optional<FeedContext> feed;
    const Alignment* learnt = nullptr;      ///< the model's, if there is one
    std::vector<std::int64_t> title_dates;  ///< as in `TimeColumns`
  };

  explicit TimeParser(Source source);
  void add(std::string_view text, std::size_t line) { add(Field(text), line); }
  void add(Field field, std::size_t line);

  /// Call once, after at least one cell. `numbers` are the cells' values, or empty unless the
  /// source is numeric and they are numbers.
  Timeline finish(std::span<const double> numbers, std::vector<std::string>& notes);

 private:
  struct Place {
    std::string text;
    std::size_t line = 0;
  };
  struct Reading {
    std::optional<DateOrder> order;  ///< none for a named format, and for times with no date
    Timeline times;
    std::optional<Place> misfit;  ///< the cell that ended this reading
    std::string last_date;        ///< as written, since most rows repeat it
    std::int64_t midnight = 0;
  };

  static std::optional<Instant> typed_time(const Field& field, const Reading& reading);
  std::optional<Instant> parse(std::string_view text, Reading& reading) const;
  std::optional<Instant> parse_without_date(std::string_view text, Reading& reading) const;
  std::optional<Instant> parse_without_year(std::string_view text, const Reading& reading) const;
  /// The times that a first row may be expected near, the likeliest first.
  std::vector<std::int64_t> expected_times() const;
  Timeline count_from_midnight(Reading& reading, std::vector<std::string>& notes) const;
  Timeline choose_order(std::vector<Reading> readings, std::vector<std::string>& notes) const;
  /// Times of day, on the day that goes on from the feed's last row.
  void continue_feed(std::vector<std::int64_t>& ticks) const;
  Timeline read_numbers(std::span<const double> numbers) const;
  bool counts_days(double step) const;
  void convert_serial_dates(std::span<const double> numbers, Timeline& times,
                            std::vector<std::string>& notes) const;
  [[noreturn]] void refuse_cell(const Place& cell, std::string_view fault) const;

  Source source_;
  DateParts parts_;
  std::vector<Reading> readings_;
  std::vector<Place> cells_;  ///< all of a numeric source, and otherwise the first
};

}  // namespace mscred
