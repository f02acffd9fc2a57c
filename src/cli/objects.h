#pragma once

// `mscred objects`, and what the other commands need of it. A build may leave all of it out.

#include "cli/commands.h"
#include "export/onnx_graph.h"

namespace mscred::cli {

inline constexpr bool kWithObjects = MSCRED_OBJECTS != 0;

void add_objects_commands(CLI::App& program, Exit& exit);

/// These two do nothing for bytes that are not an object detector.
bool show_object_detector(const std::string& bytes, const std::string& source,
                          const Console& console);
std::optional<OnnxGraph> object_detector_graph(const std::string& bytes, const std::string& source);

}  // namespace mscred::cli
