#include "data/row_order.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "data/refuse.h"

namespace mscred {
namespace {

using std::size_t;

constexpr double kHour = 3600e9;
// A step of more than this many usual ones is a gap; a dropped row or two only makes steps uneven.
constexpr double kGapSteps = 5;

double step_to(const Timeline& times, size_t row) {
  return ticks_between(times.ticks[row - 1], times.ticks[row]);
}

template <typename Predicate>
std::vector<size_t> rows_whose_step(const Timeline& times, Predicate matches) {
  std::vector<size_t> rows;
  for (size_t row = 1; row < times.ticks.size(); ++row) {
    if (matches(step_to(times, row))) rows.push_back(row);
  }
  return rows;
}

std::string duration_text(double ticks, TimeKind kind) {
  if (kind == TimeKind::number) return fmt::format("{:g}", ticks / 1e9);
  if (ticks >= 48 * kHour) return fmt::format("{:.4g} days", ticks / (24 * kHour));
  if (ticks >= 2 * kHour) return fmt::format("{:.3g} h", ticks / kHour);
  if (ticks >= 120e9) return fmt::format("{:.3g} min", ticks / 60e9);
  return fmt::format("{:.3g} s", ticks / 1e9);
}

bool most_times_repeat(const Timeline& times) {
  std::vector<std::int64_t> ticks = times.ticks;
  std::ranges::sort(ticks);
  const size_t repeats = std::ranges::unique(ticks).size();
  return repeats > 2 && 2 * repeats >= ticks.size();
}

// A clock that is set back loses an hour at most, or a small part of what the file spans.
std::vector<size_t> rows_far_back(const Timeline& times) {
  const double usual = median_step(times.ticks);
  const auto [first, last] = std::ranges::minmax(times.ticks);
  const double hour = times.kind == TimeKind::number ? 0 : kHour;
  const double slip = std::min(std::max(hour, 10 * usual), ticks_between(first, last) / 3);
  return rows_whose_step(times, [&](double step) {
    const bool clock_change =
        times.kind == TimeKind::local && std::abs(usual - step - kHour) < kHour / 20;
    return -step > slip && !clock_change;
  });
}

std::string way_out(const Table& table) {
  const auto label = std::ranges::find_if(table.columns, &Column::text_varies);
  if (label != table.columns.end() && most_times_repeat(table.times)) {
    return fmt::format(" If column {} tells machines apart, give each its own file.",
                       quote(label->name()));
  }
  if (table.time_name.empty()) return "";
  return fmt::format(" To take the rows as they stand, add --ignore {}.", quote(table.time_name));
}

}  // namespace

void refuse_long_layout(const Table& table) {
  const auto numeric = std::ranges::count_if(table.columns, &Column::holds_numbers);
  const bool one_value =
      numeric == 1 || std::ranges::any_of(table.columns, [](const Column& column) {
        return is_one_of(column.name(), "|value|_value|reading|wert|");
      });
  const Column* naming = nullptr;
  for (const Column& column : table.columns) {
    if (!column.text_varies() || column.holds_numbers()) continue;
    std::string name = lower_case(column.name());
    std::erase_if(name, [](char c) { return c == ' ' || c == '_'; });
    const bool named_so = is_one_of(name,
                                    "|tag|tagname|tagid|series|name|sensor|sensorid|sensorname|"
                                    "signal|metric|variable|parameter|channel|register|field|"
                                    "entityid|point|");
    if (named_so && one_value) {
      naming = &column;
      break;
    }
    if (naming == nullptr && numeric == 1 && most_times_repeat(table.times)) naming = &column;
  }
  if (naming == nullptr) return;
  refuse(
      "{} seems to be in long layout, with one reading in each row and column {} naming its "
      "signal, such as {}. Pivot it to one row for each time and one column for each signal.",
      table.file, quote(naming->name()), naming->text().first());
}

bool order_rows(Table& table) {
  Timeline& times = table.times;
  if (times.ticks.empty()) return false;
  const bool newest_first = rows_whose_step(times, [](double step) { return step < 0; }).size() >
                            rows_whose_step(times, [](double step) { return step > 0; }).size();
  if (newest_first) {
    std::ranges::reverse(times.ticks);
    std::ranges::reverse(table.lines);
    table.notes.emplace_back("the newest row comes first, so the rows were reversed.");
  }
  const auto stalled = rows_whose_step(times, [](double step) { return step <= 0; });
  if (stalled.empty()) return newest_first;

  const auto describe = [&](size_t row) {
    return step_to(times, row) == 0
               ? fmt::format("line {} repeats {}", table.lines[row], times.format(row))
               : fmt::format("line {} goes back from {} to {}", table.lines[row],
                             times.format(row - 1), times.format(row));
  };
  const auto far_back = rows_far_back(times);
  const std::string fault = fmt::format(
      "the time repeats or goes back in {} of {}: {}", fmt::group_digits(stalled.size()),
      counted(times.ticks.size(), "row"), describe(far_back.empty() ? stalled[0] : far_back[0]));
  if (!far_back.empty() || stalled.size() > std::max<size_t>(2, times.ticks.size() / 100)) {
    refuse(
        "{}: {}. The file needs one row for each time, in order, and one column for each signal.{}",
        table.file, fault, way_out(table));
  }
  table.notes.push_back(fault + ", perhaps as a clock was changed. The rows keep their order.");
  return newest_first;
}

std::vector<std::string> describe_steps(const Timeline& times) {
  std::vector<std::string> notes;
  const double usual = median_step(times.ticks);
  const auto gaps = rows_whose_step(times, [&](double step) { return step > kGapSteps * usual; });
  const auto uneven = rows_whose_step(times, [&](double step) {
    return step > 0 && step <= kGapSteps * usual && std::abs(step - usual) > usual / 4;
  });
  if (!uneven.empty()) {
    notes.push_back(fmt::format(
        "the step is not the usual {} in {} of {}, first at {}. Rows are taken as equally spaced.",
        duration_text(usual, times.kind), fmt::group_digits(uneven.size()),
        counted(times.ticks.size(), "row"), times.format(uneven[0])));
  }
  if (!gaps.empty()) {
    const size_t row = std::ranges::max(gaps, {}, [&](size_t gap) { return step_to(times, gap); });
    notes.push_back(fmt::format(
        "the times have {}, of up to {} (after {}). Rows are taken as equally spaced, so a jump "
        "across a gap can look like an anomaly.",
        counted(gaps.size(), "gap"), duration_text(step_to(times, row), times.kind),
        times.format(row - 1)));
  }
  return notes;
}

}  // namespace mscred
