#include "sensors/members/context/spread_curve.h"

#include <numeric>

#include "core/moments.h"

namespace mscred {
namespace {

constexpr size_t kSamplesPerKnot = 200;
// Of the spread of all rows, lest a regime that happened to be calm get none.
constexpr float kLeastKnotSpread = 0.3F;
// Beyond the last knot a relation is a guess, whose spread grows by this share of the distance.
constexpr float kGuessSpread = 0.1F;

}  // namespace

std::vector<float> SpreadCurve::fit(std::span<const float> values, std::span<const float> fitted,
                                    std::span<const float> held_out, float least_spread) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(fitted[i], i); });
  const bool varies = fitted[order.back()] - fitted[order.front()] > least_spread;
  const size_t knots = varies ? std::clamp<size_t>(order.size() / kSamplesPerKnot, 1, kKnots) : 1;
  const auto own_samples = [&](size_t knot, const auto& value_of) {
    std::vector<float> own;
    for (size_t i = order.size() * knot / knots; i < order.size() * (knot + 1) / knots; ++i)
      own.push_back(value_of(order[i]));
    return own;
  };
  std::vector<float> numbers(kNumbers);
  const auto set = [&](size_t part, size_t knot, float value) {
    std::ranges::fill(std::span(numbers).subspan(part * kKnots, kKnots).subspan(knot), value);
  };
  for (size_t knot = 0; knot < knots; ++knot) {
    set(0, knot, quantile(own_samples(knot, [&](size_t i) { return fitted[i]; }), 0.5));
    set(1, knot, quantile(own_samples(knot, [&](size_t i) { return values[i] - fitted[i]; }), 0.5));
  }
  const SpreadCurve curve{std::span(numbers).first<kNumbers>()};
  std::vector<float> errors(values.size());
  for (size_t i = 0; i < errors.size(); ++i)
    errors[i] = std::abs(values[i] - curve.at(held_out[i]).mean);
  const float least = std::max(least_spread, kLeastKnotSpread * robust_deviation(errors));
  for (size_t knot = 0; knot < knots; ++knot)
    set(2, knot,
        std::max(least, robust_deviation(own_samples(knot, [&](size_t i) { return errors[i]; }))));
  return numbers;
}

Estimate SpreadCurve::at(float predicted) const {
  const auto places = numbers.first<kKnots>();
  const float within =
      std::clamp(predicted, places.front(), std::max(places.front(), places.back()));
  size_t next = 1;
  for (size_t knot = 1; knot + 1 < kKnots; ++knot) next += places[knot] < within ? 1U : 0U;
  const float width = places[next] - places[next - 1];
  const float share = width > 0 ? (within - places[next - 1]) / width : 0;
  const auto between = [&](size_t part) {
    const float before = numbers[part * kKnots + next - 1];
    return before + share * (numbers[part * kKnots + next] - before);
  };
  return {predicted + between(1), between(2) + kGuessSpread * std::abs(predicted - within)};
}

}  // namespace mscred
