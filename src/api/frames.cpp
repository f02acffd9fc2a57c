#include "api/frames.h"

#include "core/text.h"
#include "data/refuse.h"

namespace mscred {

Frames frames_of(const Data& data, StopRequest stop) {
  const auto* const whole = std::get_if<Frame>(&data);
  Frames frames = whole != nullptr ? in_pieces(*whole) : std::get<Frames>(data);
  frames.open = [open = frames.open, stop]() -> Frames::Next {
    return [next = open(), stop] {
      stop.throw_if_requested();
      return next();
    };
  };
  return frames;
}

Document side_table(const Data& data, std::string name, const std::string& encoding) {
  const auto* const files = std::get_if<Files>(&data);
  if (files == nullptr) return frames_document(frames_of(data, {}), frame_named(std::move(name)));
  if (files->paths.size() != 1) refuse("{} must be one file.", name);
  return read_document(files->paths[0], encoding);
}

std::string in_rows(const std::string& message) {
  return renumber_lines(message, [](size_t line) {
    return line == 0 ? "the names" : fmt::format("row {}", line - 1);
  });
}

}  // namespace mscred
