#include <tiffio.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "core/text.h"
#include "objects/images/decoder.h"

namespace mscred::objects {
namespace {

/// Unpacks a band of rows at a time: one line, one strip, or a row of tiles.
class TiffDecoder final : public Decoder {
 public:
  using Decoder::Decoder;
  ~TiffDecoder() override {
    TIFFRGBAImageEnd(&converter_);
    if (tiff_ != nullptr) TIFFCleanup(tiff_);
  }

  void open(std::FILE* file) override {
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_fault, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options, heed_warning, this);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, kMostBlockBytes);
    lseek(fileno(file), 0, SEEK_SET);
    // Unmapped, so that the rows which are done take no memory.
    tiff_ = TIFFFdOpenExt(fileno(file), "", "rm", options);
    TIFFOpenOptionsFree(options);
    require(tiff_ != nullptr);
    width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    const auto bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const auto colours = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    signed_ = format == SAMPLEFORMAT_INT;
    if (bits > 16 || (format != SAMPLEFORMAT_UINT && (!signed_ || bits != 16)))
      fail(
          "its samples are not whole numbers of 8 or 16 bits. Convert it, for example with "
          "gdal_translate -ot UInt16 -scale");
    bands_ = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    in_planes_ = bands_ > 1 && field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    plain_ = bits % 8 == 0 && (colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_RGB);
    tiled_ = TIFFIsTiled(tiff_) != 0;
    by_lines_ = plain_ && !tiled_ && !in_planes_;
    sample_bytes = plain_ ? bits / 8U : 1;
    block_width_ = tiled_ ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
    block_rows_ =
        by_lines_ ? 1
                  : std::min<size_t>(height, field<std::uint32_t>(tiled_ ? TIFFTAG_TILELENGTH
                                                                         : TIFFTAG_ROWSPERSTRIP));
    require(block_width_ > 0 && block_rows_ > 0);
    held_pixels = block_rows_ * width;
    if (sample_bytes == 2) no_data_ = std::bit_cast<std::array<std::uint8_t, 2>>(no_data_value());
    if (plain_) return;
    std::array<char, 1024> fault{};
    if (TIFFRGBAImageBegin(&converter_, tiff_, 1, fault.data()) == 0) fail(fault.data());
    converter_.req_orientation = converter_.orientation;
  }

  void read_row(std::uint8_t* row) override {
    const size_t bytes = width * kColours * sample_bytes;
    if (next_row_ % block_rows_ == 0) {
      const size_t rows = std::min(block_rows_, height - next_row_);
      band_.resize(rows * bytes);
      plain_ ? read_band(rows) : convert_band(rows);
    }
    std::copy_n(&band_[next_row_++ % block_rows_ * bytes], bytes, row);
  }

 private:
  static constexpr tmsize_t kMostBlockBytes = tmsize_t{1} << 30U;

  static int keep_fault(TIFF* /*tiff*/, void* decoder, const char* /*module*/, const char* format,
                        va_list arguments) {
    std::array<char, 300>& fault = static_cast<TiffDecoder*>(decoder)->fault_;
    std::vsnprintf(fault.data(), fault.size(), format, arguments);
    return 1;
  }

  /// Most warnings are about tags. The JPEG library's say that it has made up pixels.
  static int heed_warning(TIFF* tiff, void* decoder, const char* module, const char* format,
                          va_list arguments) {
    if (module == nullptr || std::strcmp(module, "JPEGLib") != 0) return 1;
    static_cast<TiffDecoder*>(decoder)->damaged_ = true;
    return keep_fault(tiff, decoder, module, format, arguments);
  }

  /// GDAL's value for where there is no image; 0 if there is none. Some versions of the library
  /// know its tag.
  std::uint16_t no_data_value() const {
    const TIFFField* field = TIFFFindField(tiff_, TIFFTAG_GDAL_NODATA, TIFF_ASCII);
    const char* text = nullptr;
    if (std::uint32_t count = 0; field != nullptr && TIFFFieldPassCount(field) != 0) {
      TIFFGetField(tiff_, TIFFTAG_GDAL_NODATA, &count, &text);
    } else if (field != nullptr) {
      TIFFGetField(tiff_, TIFFTAG_GDAL_NODATA, &text);
    }
    return text == nullptr ? 0 : number_in<std::uint16_t>(text).value_or(0);
  }

  void require(bool sound) const {
    if (!sound || damaged_) fail(fault_[0] == 0 ? "its layout makes no sense" : fault_.data());
  }

  template <class Value>
  Value field(ttag_t tag) const {
    Value value = 0;
    TIFFGetFieldDefaulted(tiff_, tag, &value);
    return value;
  }

  /// Palettes, YCbCr and the like are the library's to convert.
  void convert_band(size_t rows) {
    std::vector<std::uint32_t> packed(rows * width);
    converter_.row_offset = static_cast<int>(next_row_);
    require(TIFFRGBAImageGet(&converter_, packed.data(), static_cast<std::uint32_t>(width),
                             static_cast<std::uint32_t>(rows)) != 0);
    for (size_t i = 0; i < packed.size(); ++i)
      std::memcpy(&band_[i * kColours], &packed[i], kColours);
  }

  void read_block(size_t left, size_t rows, size_t band) {
    const auto x = static_cast<std::uint32_t>(left);
    const auto y = static_cast<std::uint32_t>(next_row_);
    const auto plane = static_cast<std::uint16_t>(band);
    const size_t bytes = rows * block_width_ * (in_planes_ ? 1 : bands_) * sample_bytes;
    require(bytes <= kMostBlockBytes);
    block_.resize(bytes);
    const tmsize_t size = std::ssize(block_);
    if (by_lines_) {
      require(TIFFScanlineSize(tiff_) == size && TIFFReadScanline(tiff_, block_.data(), y, 0) > 0);
    } else if (tiled_) {
      require(TIFFReadEncodedTile(tiff_, TIFFComputeTile(tiff_, x, y, 0, plane), block_.data(),
                                  size) == size);
    } else {
      require(TIFFReadEncodedStrip(tiff_, TIFFComputeStrip(tiff_, y, plane), block_.data(), size) ==
              size);
    }
  }

  /// The first three bands are the colours. With fewer, the first is grey.
  void read_band(size_t rows) {
    const size_t step = (in_planes_ ? 1 : bands_) * sample_bytes;
    for (size_t left = 0; left < width; left += block_width_) {
      for (size_t colour = 0; colour < kColours; ++colour) {
        const size_t band = bands_ >= kColours ? colour : 0;
        if (band == colour && (in_planes_ || band == 0)) read_block(left, rows, band);
        for (size_t y = 0; y < rows; ++y) {
          copy_samples(&block_[y * block_width_ * step + (in_planes_ ? 0 : band * sample_bytes)],
                       step, &band_[((y * width + left) * kColours + colour) * sample_bytes],
                       std::min(block_width_, width - left));
        }
      }
    }
  }

  void copy_samples(const std::uint8_t* from, size_t step, std::uint8_t* to, size_t count) const {
    const size_t last = sample_bytes - 1;
    for (; count > 0; --count, from += step, to += kColours * (last + 1)) {
      const bool is_black = (signed_ && from[last] > INT8_MAX) ||
                            (from[0] == no_data_[0] && from[last] == no_data_[1]);
      to[0] = is_black ? 0 : from[0];
      to[last] = is_black ? 0 : from[last];
    }
  }

  TIFF* tiff_ = nullptr;
  TIFFRGBAImage converter_{};
  std::array<char, 300> fault_{};
  size_t bands_ = 1;
  size_t block_width_ = 0;
  size_t block_rows_ = 0;
  size_t next_row_ = 0;
  bool plain_ = true;  ///< Its samples are the colours as they stand.
  bool signed_ = false;
  bool damaged_ = false;
  std::array<std::uint8_t, 2> no_data_{};
  bool in_planes_ = false;
  bool tiled_ = false;
  bool by_lines_ = false;
  std::vector<std::uint8_t> block_;
  std::vector<std::uint8_t> band_;
};

}  // namespace

std::unique_ptr<Decoder> make_tiff_decoder(const std::string& name) {
  return std::make_unique<TiffDecoder>(name);
}

}  // namespace mscred::objects
