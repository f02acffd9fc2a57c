#include "objects/training/augmentation.h"

#include "objects/images/image_reader.h"

namespace mscred::objects {
namespace {

/// Two neighbours in a line of an image, and the share of the second.
struct Between {
  size_t first = 0;
  size_t second = 0;
  float share = 0;
};

/// For the square's pixels from `first` to `end`, in an image of `length` that lies from `from` to
/// `to`, which may be backwards.
std::vector<Between> samples_along(size_t first, size_t end, double from, double to,
                                   size_t length) {
  const auto pixels = static_cast<double>(length);
  std::vector<Between> samples;
  for (size_t i = first; i < end; ++i) {
    const double place = std::clamp(
        (static_cast<double>(i) + 0.5 - from) / (to - from) * pixels - 0.5, 0.0, pixels - 1);
    const auto below = static_cast<size_t>(place);
    samples.push_back({below, std::min(below + 1, length - 1),
                       static_cast<float>(place - static_cast<double>(below))});
  }
  return samples;
}

/// With left and right, or top and bottom, in order again after a flip.
Box unflipped(const Box& box) {
  return box.hull({box.right, box.bottom, box.left, box.top});
}

void add_visible(const std::vector<Object>& placed, const Box& visible,
                 std::vector<Object>& objects) {
  for (const Object& object : placed) {
    const Box whole = unflipped(object.box);
    const Box box = whole.within(visible);
    if (box.width() > 2 && box.height() > 2 && box.area() > 0.1 * whole.area())
      objects.push_back({object.label, box});
  }
}

using ColourMatrix = std::array<std::array<float, kColours>, kColours>;

/// Changes the brightness, the saturation and the hue, and takes bytes to fractions.
ColourMatrix random_colours(Random& random) {
  const double brightness = random.uniform(0.6, 1.4) / 255;
  const double saturation = random.uniform(0.3, 1.7);
  const double turn = random.uniform(-0.1, 0.1);
  ColourMatrix matrix{};
  for (size_t i = 0; i < kColours; ++i) {
    for (size_t step = 0; step < kColours; ++step) {
      const double angle = turn + 2 * std::numbers::pi * static_cast<double>(step) / kColours;
      matrix[i][(i + step) % kColours] =
          static_cast<float>(brightness * (1 + 2 * saturation * std::cos(angle)) / kColours);
    }
  }
  return matrix;
}

void paint(const Image& image, const Box& place, const Box& visible, const ColourMatrix& colours,
           size_t side, std::span<float> square) {
  if (visible.area() <= 0) return;
  const auto edge = [](double value) { return static_cast<size_t>(std::lround(value)); };
  const std::vector<Between> across =
      samples_along(edge(visible.left), edge(visible.right), place.left, place.right, image.width);
  size_t y = edge(visible.top);
  std::vector<float> line(image.width * kColours);
  for (const Between& down :
       samples_along(y, edge(visible.bottom), place.top, place.bottom, image.height)) {
    std::transform(
        image.row(down.first), image.row(down.first + 1), image.row(down.second), line.begin(),
        [share = down.share](float upper, float lower) { return upper + share * (lower - upper); });
    float* to = square.data() + (y++ * side + edge(visible.left)) * kColours;
    for (const auto& [first, second, share] : across) {
      std::array<float, kColours> pixel{};
      for (size_t i = 0; i < kColours; ++i)
        pixel[i] = line[first * kColours + i] +
                   share * (line[second * kColours + i] - line[first * kColours + i]);
      for (const auto& mix : colours)
        *to++ = std::clamp(mix[0] * pixel[0] + mix[1] * pixel[1] + mix[2] * pixel[2], 0.0F, 1.0F);
    }
  }
}

}  // namespace

Augmenter::Augmenter(std::vector<LabelledImage> images, const Settings& settings,
                     size_t cache_bytes, const Threads& threads, StopRequest stop)
    : images_(std::move(images)),
      cached_(std::min(images_.size(), cache_bytes / (settings.size * settings.size * kColours))),
      side_(settings.size),
      flips_(settings.flips),
      white_(settings.white) {
  threads.for_each(images_.size(), [&](size_t index, size_t) {
    stop.throw_if_requested();
    Image image = read(index);
    if (index < cached_.size()) cached_[index] = std::move(image);
  });
}

Image Augmenter::read(size_t index) const {
  return ImageReader(images_[index].path, white_).read_scaled(side_);
}

std::vector<Object> Augmenter::draw(size_t index, bool mosaic, Random random,
                                    std::span<float> square) const {
  const auto side = static_cast<double>(side_);
  const double zoom = random.uniform(0.5, 1.5);
  const double shift = 0.1 + (mosaic ? zoom / 2 : 0);
  const double x = side * (0.5 + random.uniform(-shift, shift));
  const double y = side * (0.5 + random.uniform(-shift, shift));
  const ColourMatrix colours = random_colours(random);
  std::ranges::fill(
      square, std::min(kBackground * 255 * (colours[0][0] + colours[0][1] + colours[0][2]), 1.0F));
  const size_t own_corner = random.below(4);
  std::vector<Object> objects;
  for (size_t corner = 0; corner < 4; ++corner) {
    if (!mosaic && corner != own_corner) continue;
    const size_t chosen = corner == own_corner ? index : random.below(images_.size());
    const Image uncached = chosen < cached_.size() ? Image() : read(chosen);
    const Image& image = chosen < cached_.size() ? cached_[chosen] : uncached;
    const Box extent = Box::sized(image.width, image.height).scaled(zoom, zoom);
    Box place = Box::around(x, y, extent.right, extent.bottom);
    if (mosaic)
      place = place.moved(extent.right * (corner % 2 == 0 ? -0.5 : 0.5),
                          extent.bottom * (corner < 2 ? -0.5 : 0.5));
    const Box visible = place.within(Box::sized(side_, side_));
    if (flips_ != Flips::none && random.below(2) == 0) std::swap(place.left, place.right);
    if (flips_ == Flips::both && random.below(2) == 0) std::swap(place.top, place.bottom);
    paint(image, place, visible, colours, side_, square);
    add_visible(images_[chosen].objects_in(place), visible, objects);
  }
  return objects;
}

}  // namespace mscred::objects
