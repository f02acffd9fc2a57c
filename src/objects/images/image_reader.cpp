#include "objects/images/image_reader.h"

#include <bit>
#include <cmath>

#include "core/refuse.h"
#include "objects/files.h"
#include "objects/images/scaler.h"

namespace mscred::objects {
namespace {

bool swaps_axes(unsigned orientation) {
  return orientation >= 5;
}

}  // namespace

void Decoder::fail(std::string_view fault) const {
  refuse("cannot read the image {}: {}.", name_, printable(fault));
}

ImageReader::ImageReader(std::filesystem::path path, size_t white)
    : path_(std::move(path)), white_(white) {
  open();
}

void ImageReader::open() {
  decoder_.reset();
  file_.reset(std::fopen(path_.c_str(), "rbe"));
  std::string start(2, '\0');
  if (!file_ ||
      (std::fread(start.data(), 1, start.size(), file_.get()) == 0 &&
       std::ferror(file_.get()) != 0) ||
      std::fseek(file_.get(), 0, SEEK_SET) != 0)
    refuse("cannot read the image {}: {}.", shown(path_), std::generic_category().message(errno));
  if (start == "\xFF\xD8") {
    decoder_ = make_jpeg_decoder(shown(path_));
  } else if (start == "\x89P") {
    decoder_ = make_png_decoder(shown(path_));
  } else if (start == "II" || start == "MM") {
    decoder_ = make_tiff_decoder(shown(path_));
  } else {
    refuse("{} is not a JPEG, PNG or TIFF image.", shown(path_));
  }
  decoder_->open(file_.get());
  width_ = decoder_->width;
  height_ = decoder_->height;
  if (longer_side() > kMostImageSide || width_ * height_ > kMostImagePixels) {
    refuse("{} is too large: it has {} x {} pixels, and the limit is {} a side and {} in all.",
           shown(path_), width_, height_, fmt::group_digits(kMostImageSide),
           fmt::group_digits(kMostImagePixels));
  }
  if ((decoder_->orientation == 1 ? decoder_->held_pixels : width_ * height_) > kMostHeldPixels) {
    refuse(
        "{} is too large for the way it was saved: over {} pixels would be in memory at once. Save "
        "it as a tiled TIFF.",
        shown(path_), fmt::group_digits(kMostHeldPixels));
  }
  if (swaps_axes(decoder_->orientation)) std::swap(width_, height_);
}

// Most 16-bit sensors fill 10 to 14 bits, and radar has a few returns far above all the others.
size_t ImageReader::usual_white() {
  constexpr size_t kSamplesPerOutlier = 10'000;
  if (decoder_->sample_bytes == 1) return 0;
  wide_row_.resize(width_ * kColours);
  std::array<size_t, 17> by_bits{};
  for (size_t y = 0; y < height_; ++y) {
    decoder_->read_row(reinterpret_cast<std::uint8_t*>(wide_row_.data()));
    for (const std::uint16_t sample : wide_row_)
      ++by_bits[static_cast<size_t>(std::bit_width(sample))];
  }
  open();
  size_t bits = 16;
  for (size_t above = by_bits[bits];
       bits > 8 && above <= wide_row_.size() * height_ / kSamplesPerOutlier;)
    above += by_bits[--bits];
  return (size_t{1} << bits) - 1;
}

void ImageReader::decode_row(std::uint8_t* row) {
  if (decoder_->sample_bytes == 1) return decoder_->read_row(row);
  wide_row_.resize(width_ * kColours);
  if (white_ == 0) white_ = usual_white();
  decoder_->read_row(reinterpret_cast<std::uint8_t*>(wide_row_.data()));
  const float scale = 255 / static_cast<float>(white_);
  std::ranges::transform(wide_row_, row, [scale](std::uint16_t sample) {
    return static_cast<std::uint8_t>(std::min(static_cast<float>(sample) * scale + 0.5F, 255.0F));
  });
}

void ImageReader::read_upright() {
  const unsigned orientation = decoder_->orientation;
  const bool from_right = orientation % 4 >= 2;
  const bool from_bottom = (orientation - 1) % 4 >= 2;
  Image stored{decoder_->width, 1};
  whole_ = {width_, height_};
  for (size_t row = 0; row < decoder_->height; ++row) {
    decode_row(stored.row(0));
    for (size_t column = 0; column < stored.width; ++column) {
      const auto [x, y] = swaps_axes(orientation) ? std::pair(row, column) : std::pair(column, row);
      std::copy_n(stored.row(0) + column * kColours, kColours,
                  whole_.row(from_bottom ? height_ - 1 - y : y) +
                      (from_right ? width_ - 1 - x : x) * kColours);
    }
  }
  decoder_.reset();
}

void ImageReader::read_row(std::uint8_t* row) {
  if (decoder_ && decoder_->orientation != 1) read_upright();
  if (decoder_) return decode_row(row);
  std::copy_n(whole_.row(next_row_++), width_ * kColours, row);
}

Image ImageReader::read_scaled(size_t side) {
  Scaler scaler(width_, height_, longer_side(), side);
  Image line{width_, 1};
  for (size_t y = 0; y < height_; ++y) {
    read_row(line.row(0));
    scaler.add_row(line.row(0));
  }
  return scaler.result();
}

}  // namespace mscred::objects
