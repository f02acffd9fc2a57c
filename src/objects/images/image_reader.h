#pragma once

#include <filesystem>

#include "objects/images/decoder.h"

namespace mscred::objects {

/// Gives an image's rows in order, upright and in 8 bits, and holds as few as its format allows.
class ImageReader {
 public:
  /// Reads the header alone. All methods throw `InputError`, which names the file. `white` is the
  /// 16-bit value that becomes 255; with 0, it is the largest of the bits that the image uses.
  explicit ImageReader(std::filesystem::path path, size_t white = 0);
  explicit ImageReader(Image image)
      : width_(image.width), height_(image.height), whole_(std::move(image)) {}

  size_t width() const { return width_; }
  size_t height() const { return height_; }
  size_t longer_side() const { return std::max(width_, height_); }

  /// Before any row is read. 0 for an image of 8 bits.
  size_t usual_white();
  void read_row(std::uint8_t* row);
  /// All rows, scaled to this longer side.
  Image read_scaled(size_t side);

 private:
  void open();
  void decode_row(std::uint8_t* row);
  void read_upright();

  std::filesystem::path path_;
  size_t white_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::unique_ptr<Decoder> decoder_;  ///< null once `whole_` has the image
  std::vector<std::uint16_t> wide_row_;
  size_t width_ = 0;
  size_t height_ = 0;
  Image whole_;
  size_t next_row_ = 0;
};

}  // namespace mscred::objects
