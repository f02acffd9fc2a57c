#include "objects/images/decoder.h"

// These need <cstdio> first, and this order.
#include <jpeglib.h>

#include <jerror.h>

namespace mscred::objects {
namespace {

/// How a camera was held. Labelling tools show an image turned upright.
unsigned exif_orientation(std::string_view exif) {
  constexpr std::string_view kExifStart("Exif\0\0", 6);
  constexpr size_t kOrientationTag = 0x112;
  constexpr size_t kEntryBytes = 12;
  if (!exif.starts_with(kExifStart)) return 0;
  exif.remove_prefix(kExifStart.size());
  const auto number = [&](size_t at, size_t bytes) {
    size_t value = 0;
    for (size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i)
      value =
          value << 8U | static_cast<std::uint8_t>(exif[at + (exif[0] == 'I' ? bytes - 1 - i : i)]);
    return value;
  };
  const size_t directory = number(4, 4);
  for (size_t entry = 0; entry < number(directory, 2); ++entry) {
    const size_t at = directory + 2 + entry * kEntryBytes;
    if (number(at, 2) == kOrientationTag) return static_cast<unsigned>(number(at + 8, 2));
  }
  return 0;
}

class JpegDecoder final : public Decoder {
 public:
  using Decoder::Decoder;
  ~JpegDecoder() override { jpeg_destroy_decompress(&jpeg_); }

  void open(std::FILE* file) override {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = give_up;
    // The library would fill what is lost with grey, in which nothing is found.
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      const int code = jpeg->err->msg_code;
      if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
          code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        give_up(jpeg);
    };
    jpeg_.client_data = this;
    jpeg_create_decompress(&jpeg_);
    jpeg_stdio_src(&jpeg_, file);
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&jpeg_, TRUE);
    jpeg_.out_color_space = JCS_RGB;
    width = jpeg_.image_width;
    height = jpeg_.image_height;
    if (jpeg_has_multiple_scans(&jpeg_) != 0) held_pixels = width * height;
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const unsigned found =
          exif_orientation({reinterpret_cast<const char*>(marker->data), marker->data_length});
      if (found >= 1 && found <= 8) orientation = found;
    }
  }

  void read_row(std::uint8_t* row) override {
    if (jpeg_.output_scanline == 0) jpeg_start_decompress(&jpeg_);
    jpeg_read_scanlines(&jpeg_, &row, 1);
  }

 private:
  static void give_up(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    static_cast<JpegDecoder*>(jpeg->client_data)->fail(message.data());
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
};

}  // namespace

std::unique_ptr<Decoder> make_jpeg_decoder(const std::string& name) {
  return std::make_unique<JpegDecoder>(name);
}

}  // namespace mscred::objects
