#pragma once

#include "data/time/time_zone.h"
#include "net/endpoint.h"
#include "sources/mqtt/topic_pattern.h"
#include "sources/source.h"

namespace mscred::sources {

/// Subscribes in a session that the broker keeps, and acknowledges a message once it is stored.
class MqttSource final : public Source {
 public:
  explicit MqttSource(const Fields& settings);

  void run(SourceHost& host, StopRequest stop) override;

 private:
  class Reader;

  Endpoint broker_;
  TopicPattern topic_;
  std::string stream_;  ///< if the topic names none
  std::string client_id_;
  TimeZone zone_;
  bool is_sparkplug_;
  bool asks_for_births_;
};

}  // namespace mscred::sources
