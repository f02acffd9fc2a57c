#pragma once

#include "sinks/sink.h"

namespace mscred::sinks {

/// An incident is one alert, which fires until the incident closes. Alertmanager forgets its alerts
/// when it restarts, so the open ones are sent again and again.
class AlertmanagerSink final : public Sink {
 public:
  Outcome send(const Alert& alert, const Fields& destination, StopRequest stop) const override;
  void check(const Fields& destination) const override;

  std::optional<std::chrono::seconds> refresh_period() const override {
    return std::chrono::seconds(10);
  }
  std::optional<Outcome> refresh(const Standing& standing, const Fields& destination,
                                 StopRequest stop) const override;
};

}  // namespace mscred::sinks
