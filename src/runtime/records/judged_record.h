#pragma once

#include "capture/connection.h"
#include "records/classifier_runner.h"

namespace mscred::runtime {

/// How a connection went.
struct Contact {
  std::uint16_t port = 0;
  bool is_unanswered = false;
  bool is_reply = false;     ///< It says nothing of its source.
  bool is_reversed = false;  ///< What is called its destination began it.

  static Contact of(const capture::Connection& connection) {
    // A scan may come from a server's port, and so look like a stray answer. Those go to high
    // ports.
    constexpr std::uint16_t kFirstClientPort = 32'768;
    const capture::Endpoints& ends = connection.ends;
    const bool is_one_way = connection.source.is_silent();
    if (is_one_way && ends.protocol == capture::kUdp && ends.source_port < kFirstClientPort)
      return {.port = ends.source_port, .is_unanswered = true, .is_reversed = true};
    return {ends.destination_port, connection.is_unanswered(),
            is_one_way || connection.is_error_message()};
  }
};

struct JudgedRecord {
  std::int64_t time = 0;
  std::string source;  ///< Either address may be empty.
  std::string destination;
  Judgement judgement;
  std::optional<Contact> contact;

  /// With the end that began it as the source.
  JudgedRecord from_initiator() const {
    return contact && contact->is_reversed
               ? JudgedRecord{time, destination, source, judgement, contact}
               : *this;
  }
  bool flagged() const { return judgement.verdict != Verdict::pass; }
};

struct RecordBatch {
  RecordTable table;
  std::vector<JudgedRecord> records;
  std::vector<std::string> notes;
};

}  // namespace mscred::runtime
