#pragma once

#include <string>

#include "objects/box.h"
#include "objects/images/image_reader.h"
#include "objects/images/png_writer.h"

namespace mscred::objects {

/// Writes the image as PNG. `found` get a frame, their class and their confidence, and `labelled`
/// a thin white frame.
void draw_boxes(ImageReader& image, std::span<const Object> found,
                std::span<const std::string> classes, const ByteSink& write,
                std::span<const Object> labelled = {});

}  // namespace mscred::objects
