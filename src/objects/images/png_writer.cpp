#include "objects/images/png_writer.h"

#include <png.h>

#include "mscred/error.h"

namespace mscred::objects {

void write_png(size_t width, size_t height,
               const std::function<void(size_t y, std::uint8_t* row)>& fill, ByteSink write) {
  struct Writer {
    ~Writer() { png_destroy_write_struct(&png, &info); }
    png_structp png = png_create_write_struct(
        PNG_LIBPNG_VER_STRING, nullptr,
        [](png_structp /*png*/, const char* fault) { throw Error(fault); }, nullptr);
    png_infop info = png_create_info_struct(png);
  };
  const Writer writer;
  if (writer.info == nullptr) throw std::bad_alloc();
  png_set_write_fn(
      writer.png, &write,
      [](png_structp png, png_bytep bytes, size_t count) {
        (*static_cast<ByteSink*>(png_get_io_ptr(png)))(
            {reinterpret_cast<const char*>(bytes), count});
      },
      [](png_structp /*png*/) {});
  // Photographs gain little from more effort.
  png_set_compression_level(writer.png, 1);
  png_set_filter(writer.png, 0, PNG_FILTER_SUB);
  png_set_IHDR(writer.png, writer.info, static_cast<png_uint_32>(width),
               static_cast<png_uint_32>(height), 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(writer.png, writer.info);
  Image line{width, 1};
  for (size_t y = 0; y < height; ++y) {
    fill(y, line.row(0));
    png_write_row(writer.png, line.row(0));
  }
  png_write_end(writer.png, nullptr);
}

}  // namespace mscred::objects
