#pragma once

#include "sensors/retraining/regression.h"

namespace mscred {

/// How a signal differs between earlier and later rows, in its own unit.
struct SignalMove {
  double level = 0;
  double unexplained = 0;      ///< the part that the other signals do not account for
  bool has_relations = false;  ///< They explained most of it on the earlier rows.
  bool is_gradual = false;  ///< It was no faster than weather is, and no one day made half of it.
  bool keeps_relations = false;  ///< The later rows fit them about as well as the earlier.
  /// Before, it had a daily rhythm and wandered from day to day. With relations, one of the two
  /// will do, in any signal that has moved.
  bool follows_weather = false;

  bool is_explained() const;
  /// Whether it moved as the weather does, or as the signals that explain it did.
  bool is_seasonal() const;
};

/// The move is that of the last third of `later`. The signals `left_out` explain nothing. Both
/// lists are in order.
SignalMove move_of(const Series& series, std::size_t signal, const RowList& earlier,
                   const RowList& later, std::span<const std::size_t> left_out = {});

/// Gives a new signal values on the rows before its first, from the other signals and its own later
/// errors, so that the others keep their whole history. `known` are its normal rows.
void fill_past(Series& series, std::size_t signal, const RowList& known,
               std::span<const std::size_t> left_out);

}  // namespace mscred
