#pragma once

#include "core/stop.h"
#include "formats/frames/frames.h"

namespace mscred {

/// `data` has no files, and must outlive the result.
Frames frames_of(const Data& data, StopRequest stop);

/// With no rows yet.
inline Document frame_named(std::string name) {
  return {.name = std::move(name), .format = "a frame"};
}

/// A frame, or the one file, of a small table such as ranges.
Document side_table(const Data& data, std::string name, const std::string& encoding);

/// A message about a frame's document, with the frame's rows, from 0, in place of lines.
std::string in_rows(const std::string& message);

/// Returns work(), with a frame's rows in place of lines in its errors.
template <class Work>
auto counting_rows(const Data& data, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    if (std::holds_alternative<Files>(data)) throw;
    throw InputError(in_rows(error.what()));
  }
}

/// Returns read(document), with rows in place of lines in its notes and errors.
template <class Read>
auto read_frames(const Frames& frames, const Read& read) {
  return counting_rows(frames, [&] {
    auto result = read(frames_document(frames, frame_named("the data")));
    for (std::string& note : result.notes) note = in_rows(note);
    return result;
  });
}

template <class Read>
auto read_side_table(const Data& data, const std::string& name, const std::string& encoding,
                     const Read& read) {
  return counting_rows(data, [&] { return read(side_table(data, name, encoding)); });
}

inline StopRequest stop_request(StopFlag flag) {
  return flag != nullptr ? StopRequest(*flag) : StopRequest();
}

}  // namespace mscred
