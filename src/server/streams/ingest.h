#pragma once

// Hands a request's body to a stream, and returns the stream's receipt.

#include "core/sha256.h"
#include "runtime/records/judged_record.h"
#include "runtime/streams/streams.h"
#include "server/streams/upload.h"

namespace mscred::server {

/// With times and addresses, and not yet judged. Throws `InputError` for a batch with any fault.
RecordBatch read_record_batch(const Upload& upload, const ClassifierModel& classifier);

inline BatchKey batch_key_of(const Upload& upload) {
  return upload.key().empty() ? BatchKey() : BatchKey{sha256_of(upload.key()), upload.digest()};
}

inline Json ingest(Streams& streams, const std::string& name, const Upload& upload) {
  const auto read = [&](const ReadOptions& options) {
    return upload.read_with([&](const Document& file) { return read_samples(file, options); });
  };
  const auto progress = [&](size_t rows) {
    upload.abandoned().throw_if_requested();
    limit_rows(rows);
  };
  return streams.add_rows(name, {upload.flags(), read, batch_key_of(upload), progress}).json();
}

inline Json ingest(RecordStream& stream, const Upload& upload) {
  const auto read = [&](const ClassifierModel& model) { return read_record_batch(upload, model); };
  return stream.add_records(read, batch_key_of(upload), upload.abandoned());
}

}  // namespace mscred::server
