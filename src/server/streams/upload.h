#pragma once

#include "core/text.h"
#include "data/read_options.h"
#include "formats/document.h"
#include "runtime/streams/incoming_rows.h"
#include "server/call.h"

namespace mscred::server {

/// The rows in a request's body.
class Upload {
 public:
  /// Takes the body. Throws `InputError` for one that is in no known format.
  explicit Upload(Call& call);
  explicit Upload(Document file) : file_(std::move(file)) {}

  bool is_json() const { return is_json_; }
  bool is_text() const { return !file_.cells; }
  /// Those that the query gave.
  const ReadOptions& flags() const { return flags_; }
  /// The Idempotency-Key; it may be empty.
  const std::string& key() const { return key_; }

  /// Puts these names above CSV whose first line has none of them. Returns whether it did.
  bool supply_header(const std::vector<std::string>& names);

  std::string digest() const;
  StopRequest abandoned() const { return abandoned_; }

  /// Returns read(file), with its messages about the body as the sender wrote it.
  template <class Read>
  auto read_with(const Read& read) const {
    try {
      auto result = read(file_);
      for (std::string& note : result.notes) note = for_sender(note);
      return result;
    } catch (const InputError& error) {
      throw InputError(for_sender(error.what()) + advice_on_sending());
    }
  }

 private:
  std::string for_sender(std::string message) const;
  std::string advice_on_sending() const;

  Document file_;
  ReadOptions flags_;
  std::string key_;
  std::string digest_;  ///< of the bytes, if there is a key
  StopRequest abandoned_;
  bool is_json_ = false;
  bool has_own_header_ = true;
};

}  // namespace mscred::server
