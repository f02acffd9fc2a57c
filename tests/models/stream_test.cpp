#include <gtest/gtest.h>

#include "models/mscred_stream.h"
#include "specimen.h"

namespace mscred::testing {
namespace {

struct Streamed {
  std::vector<size_t> ends;
  std::vector<double> rebuilt;
  std::vector<double> targets;
};

/// A specimen's stream, with a visitor that writes down what it is shown.
struct Watcher {
  Watcher(std::shared_ptr<const Backend> backend, const Specimen& specimen, size_t stride)
      : engine(std::move(backend)), stream(engine, specimen.shape, specimen.weights, stride) {}

  Streamed push(std::span<const float> series, size_t piece_rows) {
    const size_t piece = piece_rows * stream.network().shape().signals;
    Streamed seen;
    for (size_t at = 0; at < series.size(); at += piece) {
      stream.push(series.subspan(at, std::min(piece, series.size() - at)),
                  [&](std::span<const size_t> ends) { record(ends, seen); });
    }
    return seen;
  }

  void record(std::span<const size_t> ends, Streamed& seen) const {
    const MscredNetwork& network = stream.network();
    const auto append = [&](ConstView view, std::vector<double>& to) {
      std::ranges::copy(engine.download<double>(view), std::back_inserter(to));
    };
    std::ranges::copy(ends, std::back_inserter(seen.ends));
    append(network.rebuilt(), seen.rebuilt);
    for (const std::int32_t slot : engine.download<std::int32_t>(network.target_slots())) {
      append(network.frames().slice(static_cast<size_t>(slot), 1), seen.targets);
    }
  }

  Engine engine;
  MscredStream stream;
};

/// Every window that a stream should visit, each worked out from nothing by the reference.
Streamed expected_stream(const Specimen& specimen, size_t stride) {
  Streamed expected;
  for (size_t end = specimen.shape.span() - 1; end < specimen.rows(); end += stride) {
    expected.ends.push_back(end);
  }
  expected.rebuilt = specimen.unshared(make_reference_backend(), expected.ends).rebuilt;

  Engine engine(make_reference_backend());
  const View series = engine.tensor({specimen.rows(), specimen.shape.signals});
  const View frames = engine.tensor(specimen.shape.frames(expected.ends.size()));
  const std::vector<std::int32_t> ends(expected.ends.begin(), expected.ends.end());
  engine.upload(specimen.series, series);
  engine.run(Signatures{series, host_view(ends), specimen.shape.windows, frames});
  expected.targets = engine.download<double>(frames);
  return expected;
}

void expect_the_same_for_all_pieces(const Specimen& specimen, size_t stride) {
  const Streamed expected = expected_stream(specimen, stride);
  for (const auto& backend : all_backends()) {
    for (const size_t piece : {size_t{1}, size_t{7}, specimen.rows()}) {
      SCOPED_TRACE(::testing::Message() << backend->name() << ", " << specimen.shape.signals
                                        << " signals, stride " << stride << ", piece " << piece);
      Watcher watcher(backend, specimen, stride);
      const Streamed seen = watcher.push(specimen.series, piece);
      EXPECT_EQ(watcher.stream.rows_seen(), specimen.rows());
      EXPECT_EQ(seen.ends, expected.ends);
      EXPECT_LE(relative_error(seen.rebuilt, expected.rebuilt), network_tolerance(*backend));
      EXPECT_LE(relative_error(seen.targets, expected.targets), 2 * epsilon_of(*backend));
    }
  }
}

TEST(Stream, PiecesGiveTheSameReconstructions) {
  // The gap is 4 and the span 24. Forty windows take the ring of frames round more than once.
  for (const size_t stride : {1U, 2U, 3U, 4U, 6U, 8U, 24U, 25U, 101U}) {
    expect_the_same_for_all_pieces(Specimen::small(2, 24 + 40 * stride), stride);
  }
}

TEST(Stream, RunsOnAnyNumberOfSignals) {
  for (const size_t signals : kAwkwardSizes) {
    expect_the_same_for_all_pieces(Specimen::small(signals, 29), 4);
  }
}

TEST(Stream, RunsOnWindowsOfOneFrame) {
  expect_the_same_for_all_pieces(Specimen::random({2, 2, {1, 1, 1}, 1, 1}, 40), 1);
}

TEST(Stream, WaitsForAWholeSpan) {
  const Specimen specimen = Specimen::small(2, 24);
  Watcher watcher(make_cpu_backend(1), specimen, 1);
  const std::span series(specimen.series);
  EXPECT_TRUE(watcher.push(series.first(series.size() - 2), 7).ends.empty());
  EXPECT_EQ(watcher.push(series.last(2), 1).ends, std::vector<size_t>{23});
}

TEST(Stream, ResetForgetsEarlierRows) {
  const Specimen specimen = Specimen::small(2, 30);
  const auto backend = make_cpu_backend(1);
  Watcher watcher(backend, specimen, 1);
  watcher.push(std::vector(specimen.series.size(), 1.0F), 7);
  watcher.stream.reset();
  const Streamed seen = watcher.push(specimen.series, 7);
  const Streamed fresh = Watcher(backend, specimen, 1).push(specimen.series, 7);
  EXPECT_EQ(seen.ends, fresh.ends);
  EXPECT_EQ(seen.rebuilt, fresh.rebuilt);
}

}  // namespace
}  // namespace mscred::testing
