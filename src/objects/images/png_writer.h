#pragma once

#include <functional>
#include <string_view>

#include "objects/images/image.h"

namespace mscred::objects {

using ByteSink = std::function<void(std::string_view)>;

/// Asks for one row at a time.
void write_png(size_t width, size_t height,
               const std::function<void(size_t y, std::uint8_t* row)>& fill, ByteSink write);

}  // namespace mscred::objects
