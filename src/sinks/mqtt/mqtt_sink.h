#pragma once

#include "sinks/sink.h"

namespace mscred::sinks {

/// Publishes on TOPIC/STREAM/incident and TOPIC/STREAM/health. Nothing is retained, as a broker
/// would go on saying "ok" after this server had died.
class MqttSink final : public Sink {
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
