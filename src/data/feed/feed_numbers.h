#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/state_archive.h"

namespace mscred {

class Column;
enum class Mark : std::uint8_t;
struct Batch;

/// What settles a number such as "1,140" where one row cannot: how the feed has written numbers so
/// far, or else the signals' usual sizes.
class FeedNumbers {
 public:
  struct Range {
    double low = 0;
    double high = 0;
    std::string unit;
  };

  /// One for each signal; none where the model does not know it.
  explicit FeedNumbers(std::span<const std::optional<Range>> normal = {}) { expect(normal); }
  /// Likewise, for another model. It keeps the decimal mark.
  void expect(std::span<const std::optional<Range>> normal);

  /// Sets `table.decimal` if the table needs it, and throws if nothing tells it. `columns` start
  /// with the signals', and are null where one is absent.
  void settle(Batch& table, std::span<Column* const> columns);
  std::optional<Mark> decimal(char delimiter) const;

  /// Once the columns are known to be sound.
  void note_units(std::span<Column* const> columns);
  /// The unit that the signal's cells had first; it stands in if the model has none.
  const std::string& first_unit(std::size_t signal) const { return signals_.at(signal).unit; }

  /// Whether it has learnt anything since the last `serialize`.
  bool changed() const { return changed_; }
  void serialize(StateArchive& archive);

 private:
  struct Signal {
    std::optional<Range> normal;
    bool ungrouped = false;  ///< It has had a number such as 1140.
    std::string unit;
  };

  void note_ungrouped(std::span<Column* const> columns);
  std::optional<Mark> likely_mark(const Batch& table, std::span<Column* const> columns) const;
  void learn(char delimiter, Mark mark);

  std::vector<Signal> signals_;
  std::optional<Mark> decimal_;
  char delimiter_ = ',';  ///< With another one, it may be another sender.
  bool changed_ = false;
};

}  // namespace mscred
