#include <png.h>

#include "objects/images/decoder.h"

namespace mscred::objects {
namespace {

class PngDecoder final : public Decoder {
 public:
  using Decoder::Decoder;
  ~PngDecoder() override { png_destroy_read_struct(&png_, &info_, nullptr); }

  void open(std::FILE* file) override {
    png_ = png_create_read_struct(
        PNG_LIBPNG_VER_STRING, this,
        [](png_structp png, const char* fault) {
          static_cast<PngDecoder*>(png_get_error_ptr(png))->fail(fault);
        },
        [](png_structp /*png*/, const char* /*warning*/) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_init_io(png_, file);
    png_read_info(png_, info_);
    width = png_get_image_width(png_, info_);
    height = png_get_image_height(png_, info_);
    sample_bytes = png_get_bit_depth(png_, info_) == 16 ? 2 : 1;
    png_set_expand(png_);
    png_set_strip_alpha(png_);
    png_set_gray_to_rgb(png_);
    png_set_swap(png_);
    passes_ = png_set_interlace_handling(png_);
    if (passes_ > 1) held_pixels = width * height;
    png_read_update_info(png_, info_);
  }

  void read_row(std::uint8_t* row) override {
    if (passes_ == 1) return png_read_row(png_, row, nullptr);
    const size_t bytes = width * kColours * sample_bytes;
    if (whole_.empty()) {
      whole_.resize(height * bytes);
      for (size_t y = 0; y < height * static_cast<size_t>(passes_); ++y)
        png_read_row(png_, &whole_[y % height * bytes], nullptr);
    }
    std::copy_n(&whole_[next_row_++ * bytes], bytes, row);
  }

 private:
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  int passes_ = 1;
  std::vector<std::uint8_t> whole_;  ///< if it is interlaced
  size_t next_row_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> make_png_decoder(const std::string& name) {
  return std::make_unique<PngDecoder>(name);
}

}  // namespace mscred::objects
