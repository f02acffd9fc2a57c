#pragma once

#include "sinks/alert_text.h"

namespace mscred::sinks {

class WebhookSink final : public Sink {
 public:
  Outcome send(const Alert& alert, const Fields& destination, StopRequest stop) const override {
    return post_json(alert_json(alert), alert, destination, stop);
  }
};

}  // namespace mscred::sinks
