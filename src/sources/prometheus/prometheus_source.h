#pragma once

#include "net/endpoint.h"
#include "sources/prometheus/range_answer.h"
#include "sources/source.h"

namespace mscred::sources {

/// Asks Prometheus for each step of each query once: first for the history, in pages, and then as
/// time goes by. A query that fails holds up no other, and catches up later.
class PrometheusSource final : public Source {
 public:
  explicit PrometheusSource(const Fields& settings);

  void run(SourceHost& host, StopRequest stop) override;

 private:
  class Poller;

  Endpoint server_;
  std::vector<Query> queries_;
  std::int64_t step_;  ///< These are nanoseconds.
  std::int64_t backfill_;
  std::int64_t delay_;
};

}  // namespace mscred::sources
