#pragma once

#include <boost/algorithm/string/replace.hpp>

#include "sinks/sink.h"

namespace mscred::sinks {

/// Posts the text to an incoming webhook of Slack, which takes one message a second.
class SlackSink final : public Sink {
 public:
  Outcome send(const Alert& alert, const Fields& destination, StopRequest stop) const override {
    std::string text = alert.text;
    boost::replace_all(text, "&", "&amp;");
    boost::replace_all(text, "<", "&lt;");
    boost::replace_all(text, ">", "&gt;");
    return post_json({{"text", text + " " + alert.link}}, alert, destination, stop);
  }

  std::chrono::milliseconds pause() const override { return std::chrono::seconds(1); }
};

}  // namespace mscred::sinks
