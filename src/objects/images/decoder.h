#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "objects/images/image.h"

namespace mscred::objects {

inline constexpr size_t kMostImageSide = 100'000;
inline constexpr size_t kMostImagePixels = 1'000'000'000;
/// Of an image, or the part of one, that must be in memory at once.
inline constexpr size_t kMostHeldPixels = 150'000'000;

/// A format's library at work on one file, which must stay open. All throw `InputError`.
class Decoder {
 public:
  explicit Decoder(std::string name) : name_(std::move(name)) {}
  virtual ~Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  /// Reads the header, and unpacks nothing.
  virtual void open(std::FILE* file) = 0;
  /// The next row's red, green and blue.
  virtual void read_row(std::uint8_t* row) = 0;

  [[noreturn]] void fail(std::string_view fault) const;

  size_t width = 0;
  size_t height = 0;
  size_t sample_bytes = 1;
  unsigned orientation = 1;  ///< as Exif numbers it
  size_t held_pixels = 0;    ///< that it unpacks at once, if that is more than a row

 private:
  std::string name_;
};

std::unique_ptr<Decoder> make_jpeg_decoder(const std::string& name);
std::unique_ptr<Decoder> make_png_decoder(const std::string& name);
std::unique_ptr<Decoder> make_tiff_decoder(const std::string& name);

}  // namespace mscred::objects
