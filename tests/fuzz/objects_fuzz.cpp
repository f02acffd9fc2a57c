// Any bytes become labels, weights or an image, or are refused with an InputError.

#include <cstdint>

#include "mscred/error.h"
#include "objects/images/image_reader.h"
#include "objects/labels/annotations.h"
#include "objects/network/start_weights.h"
#include "scratch_file.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mscred::objects;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const mscred::ScratchFile file(bytes);
  const auto attempt = [](const auto& read) {
    try {
      read();
    } catch (const mscred::InputError&) {
      return;
    }
  };
  Annotations annotations;
  for (const auto read : {read_coco, read_voc, read_corners})
    attempt([&] { read(file.path(), annotations); });
  attempt([&] { read_yolo_lines(file.path(), 3); });
  attempt([&] { const StartWeights weights(read_named_tensors(bytes, "bytes"), "bytes"); });
  attempt([&] {
    ImageReader image(file.path());
    if (image.width() * image.height() < 100'000) image.read_scaled(8);
  });
  return 0;
}
