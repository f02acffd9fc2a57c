#pragma once

#include "capture/connection.h"
#include "records/classifier_runner.h"

namespace mscred::runtime {

/// How a connection went.
struct Contact {
  std::uint16_t port = 0;
  bool is_unanswered = false;
  bool is_error_message = false;

  static Contact of(const capture::Connection& connection) {
    return {connection.ends.destination_port, connection.is_unanswered(),
            connection.is_error_message()};
  }
};

struct JudgedRecord {
  std::int64_t time = 0;
  std::string source;  ///< Either address may be empty.
  std::string destination;
  Judgement judgement;
  std::optional<Contact> contact;

  bool flagged() const { return judgement.verdict != Verdict::pass; }
};

struct RecordBatch {
  RecordTable table;
  std::vector<JudgedRecord> records;
  std::vector<std::string> notes;
};

}  // namespace mscred::runtime
