#pragma once

#include <set>

#include "sources/mqtt/payload.h"
#include "sources/source.h"

namespace mscred::sources {

inline constexpr std::string_view kSparkplugRoot = "spBv1.0/";

/// Reads the messages of Sparkplug B over one connection. Only a birth names its metrics, so what
/// it says is kept as a cursor.
class Sparkplug {
 public:
  struct Reading {
    std::string stream;  ///< GROUP.NODE, or GROUP.NODE.DEVICE
    std::vector<PayloadRow> rows;
    std::size_t unknown = 0;           ///< metrics that no birth has named
    std::vector<std::string> senders;  ///< its node, and any device
  };

  explicit Sparkplug(SourceHost& host) : host_(host) {}

  /// Commands, deaths and states give no rows. Throws `InputError`.
  Reading read(const std::string& topic, std::string_view payload);
  /// Before the messages are acknowledged.
  void save();

  /// The topics on which to send `rebirth_request`, to the nodes whose births may have been missed.
  std::vector<std::string> take_rebirth_topics();
  static std::string rebirth_request(std::int64_t now);

 private:
  struct Metric;

  struct Birth {
    std::map<std::uint64_t, std::string> names;  ///< by alias
    std::map<std::string, std::uint32_t> types;  ///< by name

    std::size_t size() const { return 1 + names.size() + types.size(); }
  };

  static Metric read_metric(std::string_view bytes);
  /// Those without a time of their own get the message's.
  static std::vector<Metric> read_metrics(std::string_view payload);
  const Birth& birth_of(const std::string& sender);
  void note_birth(const std::string& sender, std::span<const Metric> metrics);
  void ask_for_birth(const std::string& command_topic);

  SourceHost& host_;
  std::map<std::string, Birth> births_;  ///< by GROUP/NODE/DEVICE
  std::size_t held_ = 0;                 ///< the sum of their sizes
  std::set<std::string> unsaved_;
  /// By the topic of its commands: when a node was last born or asked to be.
  std::map<std::string, std::chrono::steady_clock::time_point> asked_;
  std::vector<std::string> to_ask_;
};

}  // namespace mscred::sources
