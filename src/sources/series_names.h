#pragma once

// How a series with labels finds its stream and its signal, so that no two series merge.

#include <map>
#include <string>

namespace mscred::sources {

using Labels = std::map<std::string, std::string>;

/// The first of `chosen`, stream, asset, instance, host and `last_resort` that it has; else empty.
/// The label is removed, unless its value had to be changed to name a stream.
std::string take_stream(Labels& labels, const std::string& chosen, const std::string& last_resort);

/// With _ for what a stream's name cannot hold.
std::string as_stream_name(std::string text);

/// {a="1",b="2"}, or empty if there are none.
std::string labels_text(const Labels& labels);

/// In quotes if it holds any of `marks`, or anything that the labels' text gives a meaning.
std::string name_part(const std::string& text, std::string_view marks = "");

}  // namespace mscred::sources
