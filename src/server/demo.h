#pragma once

#include <filesystem>

#include "formats/document.h"
#include "runtime/streams/streams.h"
#include "server/http_error.h"

namespace mscred::server {

/// Trains the demo's models that the folder lacks. No file is replaced.
void train_demo_models(const std::filesystem::path& folder,
                       const std::shared_ptr<const Backend>& backend);

/// Posts the simulated machines' rows up to now, from no further back than their histories.
void feed_demo(Streams& streams, Database& database);

/// A table whose first row holds the names.
inline Document demo_table(const std::string& name, std::shared_ptr<const Cells> cells) {
  return {.name = name, .cells = std::move(cells), .is_plain = true};
}

// The demo's network gateway: its classifier, and the connections that it sees.

inline constexpr const char* kDemoGateway = "gateway";

void train_demo_gateway(const std::filesystem::path& file,
                        const std::shared_ptr<const Backend>& backend);
/// Sends the records from the last one up to now, and at most an hour of them.
void feed_demo_gateway(Streams& streams, Database& database);

}  // namespace mscred::server
