#include "objects/images/drawing.h"

#include <fmt/format.h>
#include <stb_easy_font.h>

#include <cmath>

namespace mscred::objects {
namespace {

using Colour = std::array<std::uint8_t, kColours>;

/// Bright enough for black letters.
constexpr std::array<Colour, 8> kClassColours{{{255, 214, 0},
                                               {64, 224, 255},
                                               {255, 128, 128},
                                               {128, 255, 96},
                                               {255, 150, 255},
                                               {255, 165, 64},
                                               {160, 176, 255},
                                               {64, 255, 200}}};
constexpr double kTagHeight = 11;

struct Patch {
  Box area;
  Colour colour;
};

/// Around the box, so that a small object stays visible.
void add_frame(const Box& box, double line, Colour colour, std::vector<Patch>& patches) {
  const Box outer{box.left - line, box.top - line, box.right + line, box.bottom + line};
  for (const Box& side : {Box{outer.left, outer.top, outer.right, box.top},
                          Box{outer.left, box.bottom, outer.right, outer.bottom},
                          Box{outer.left, outer.top, box.left, outer.bottom},
                          Box{box.right, outer.top, outer.right, outer.bottom}})
    patches.push_back({side, colour});
}

void add_tag(std::string text, const Box& box, double zoom, const Box& image, Colour colour,
             std::vector<Patch>& patches) {
  struct Vertex {
    float x, y, z, tint;
  };
  constexpr size_t kMostLetterStrokes = 16;
  std::vector<std::array<Vertex, 4>> strokes(text.size() * kMostLetterStrokes);
  strokes.resize(
      static_cast<size_t>(stb_easy_font_print(2, 2, text.data(), nullptr, strokes.data(),
                                              static_cast<int>(std::span(strokes).size_bytes()))));
  const Box tag = Box{0, 0, stb_easy_font_width(text.data()) + 3.0, kTagHeight}.scaled(zoom, zoom);
  const double left =
      std::round(std::max(0.0, std::min(box.left - 2 * zoom, image.right - tag.right)));
  const double above = box.top - 2 * zoom - tag.bottom;
  const double top =
      std::round(above >= 0 ? above : std::min(box.bottom + 2 * zoom, image.bottom - tag.bottom));
  patches.push_back({tag.moved(left, top), colour});
  for (const auto& corners : strokes)
    patches.push_back({Box{corners[0].x, corners[0].y, corners[2].x, corners[2].y}
                           .scaled(zoom, zoom)
                           .moved(left, top),
                       {}});
}

/// The font has ASCII alone.
std::string tag_text(const Object& object, const std::string& name) {
  const bool has_letters = std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
  return fmt::format("{:.40} {:.2f}", has_letters ? name : fmt::format("class {}", object.label),
                     object.confidence);
}

size_t nearest_edge(double place) {
  return static_cast<size_t>(std::lround(std::max(place, 0.0)));
}

}  // namespace

void draw_boxes(ImageReader& image, std::span<const Object> found,
                std::span<const std::string> classes, const ByteSink& write,
                std::span<const Object> labelled) {
  const Box whole = Box::sized(image.width(), image.height());
  const double zoom = image.longer_side() > 1200 ? 2 : 1;
  std::vector<Patch> patches;
  for (const Object& object : labelled) add_frame(object.box, zoom, {255, 255, 255}, patches);
  const auto colour = [](const Object& object) {
    return kClassColours[object.label % kClassColours.size()];
  };
  for (const Object& object : found) add_frame(object.box, 2 * zoom, colour(object), patches);
  for (const Object& object : found)
    add_tag(tag_text(object, classes[object.label]), object.box, zoom, whole, colour(object),
            patches);

  std::vector<std::vector<const Patch*>> by_row(image.height());
  for (Patch& patch : patches) {
    patch.area = patch.area.within(whole);
    for (size_t y = nearest_edge(patch.area.top); y < nearest_edge(patch.area.bottom); ++y)
      by_row[y].push_back(&patch);
  }
  const auto fill = [&](size_t y, std::uint8_t* row) {
    image.read_row(row);
    for (const Patch* patch : by_row[y]) {
      for (size_t x = nearest_edge(patch->area.left); x < nearest_edge(patch->area.right); ++x)
        std::ranges::copy(patch->colour, row + x * kColours);
    }
  };
  write_png(image.width(), image.height(), fill, write);
}

}  // namespace mscred::objects
