#pragma once

#include "sinks/sink.h"

namespace mscred::sinks {

/// A line for each blamed signal: "flow: 131.2, expected 118 (74% of the blame)".
std::string blame_lines(const Alert& alert);

/// All that is known, for a program to read.
Json alert_json(const Alert& alert);

}  // namespace mscred::sinks
