#include "objects/inference/finder.h"

#include "core/refuse.h"
#include "core/text.h"
#include "objects/images/scaler.h"
#include "objects/inference/tiles.h"
#include "objects/ranking.h"

namespace mscred::objects {
namespace {

/// Keeps the band's last rows and reads the rest, which also go to `whole` unless that is null.
void move_down(Image& band, size_t kept, ImageReader& image, Scaler* whole) {
  std::copy(band.row(band.height - kept), band.row(band.height), band.row(0));
  for (size_t y = kept; y < band.height; ++y) {
    image.read_row(band.row(y));
    if (whole != nullptr) whole->add_row(band.row(y));
  }
}

}  // namespace

void SearchOptions::validate() const {
  if (!(confidence > 0) || confidence > 1) refuse("`confidence` must be above 0, and at most 1.");
  if (!(iou > 0) || iou > 1) refuse("`iou` must be above 0, and at most 1.");
  if (tile && *tile != 0 && (*tile < 32 || *tile > 10'000))
    refuse("`tile_size` must be 0, or from 32 to 10,000.");
  if (white > UINT16_MAX) refuse("`white` must be at most 65,535.");
}

std::vector<Object> suppress_overlaps(std::vector<Object> objects, double most_iou) {
  rank_by(objects, &Object::confidence);
  std::vector<Object> kept;
  for (const Object& object : objects) {
    const auto covers = [&](const Object& other) {
      return other.label == object.label && iou(other.box, object.box) > most_iou;
    };
    if (std::ranges::none_of(kept, covers)) kept.push_back(object);
  }
  return kept;
}

Finder::Finder(const Model& model, std::shared_ptr<const Backend> backend, YoloGraph yolo)
    : architecture_(model.architecture()),
      image_side_(model.image_side),
      whole_side_(model.whole_side),
      white_(model.settings.white),
      engine_(std::move(backend)),
      outputs_(yolo.outputs),
      input_(engine_.tensor(yolo.graph.entries().front().tensor.shape(1))),
      pixels_(input_.size()),
      network_(engine_, std::move(yolo.graph), {1}, nn::Phase::inference),
      heads_(architecture_, 1) {
  set_weights(model.weights);
}

std::vector<std::string> Finder::notes() const {
  if (tiled_unasked_ == 0) return {};
  return {fmt::format(
      "searched {0} both whole and in tiles of {1} pixels, the size of the training images. "
      "For fewer false boxes, give `tile_size` {1} if they show a wider view than those, or 0 if "
      "they only have more pixels.",
      counted(tiled_unasked_, "large image"), image_side_)};
}

const Heads& Finder::apply(std::span<const float> pixels) {
  engine_.upload(pixels, input_);
  network_.forward(input_, nn::Phase::inference);
  heads_.download(engine_, network_, outputs_);
  return heads_;
}

std::vector<Object> Finder::find_in(const Image& scaled, const Box& area,
                                    const SearchOptions& options) {
  const size_t size = architecture_.size;
  const size_t left = (size - scaled.width) / 2;
  const size_t top = (size - scaled.height) / 2;
  std::ranges::fill(pixels_, kBackground);
  for (size_t y = 0; y < scaled.height; ++y) {
    std::transform(scaled.row(y), scaled.row(y + 1), &pixels_[((top + y) * size + left) * kColours],
                   [](std::uint8_t value) { return static_cast<float>(value) * (1.0F / 255); });
  }
  apply(pixels_);

  const Box frame = Box::sized(scaled.width, scaled.height);
  const double least_logit = std::log(options.confidence / (1 - options.confidence));
  std::vector<Object> found;
  for (const Anchor& anchor : heads_.anchors()) {
    const float* logits = heads_.logits(0, anchor);
    const float* best = std::max_element(logits, logits + heads_.classes());
    if (*best < least_logit) continue;
    const Box box = heads_.box(0, anchor)
                        .moved(-static_cast<double>(left), -static_cast<double>(top))
                        .within(frame);
    if (box.area() > 0)
      found.push_back({static_cast<size_t>(best - logits),
                       box.scaled(1 / frame.right, 1 / frame.bottom).placed_in(area),
                       sigmoid(*best)});
  }
  return suppress_overlaps(std::move(found), options.iou);
}

std::vector<Object> Finder::find_in_tiles(ImageReader& image, size_t tile,
                                          const SearchOptions& options, StopRequest stop) {
  const std::vector<size_t> lefts = tile_starts(image.width(), tile);
  const std::vector<size_t> tops = tile_starts(image.height(), tile);
  const size_t columns = std::min(tile, image.width());
  Image band{image.width(), std::min(tile, image.height())};
  const auto area_of = [&](size_t row, size_t column) {
    return Box::sized(columns, band.height)
        .moved(static_cast<double>(lefts[column]), static_cast<double>(tops[row]));
  };
  TileMerger merger;
  Scaler whole(image.width(), image.height(), image.longer_side(), architecture_.size);
  for (size_t row = 0; row < tops.size(); ++row) {
    const size_t kept = row == 0 ? 0 : tops[row - 1] + band.height - tops[row];
    move_down(band, kept, image, options.tile ? nullptr : &whole);
    for (size_t column = 0; column < lefts.size(); ++column) {
      stop.throw_if_requested();
      const Box area = area_of(row, column);
      const Box alone{column > 0 ? area_of(row, column - 1).right : area.left,
                      row > 0 ? area_of(row - 1, column).bottom : area.top,
                      column + 1 < lefts.size() ? area_of(row, column + 1).left : area.right,
                      row + 1 < tops.size() ? area_of(row + 1, column).top : area.bottom};
      Scaler part(columns, band.height, tile, architecture_.size);
      for (size_t y = 0; y < band.height; ++y) part.add_row(band.row(y) + lefts[column] * kColours);
      merger.add(area, alone, find_in(part.result(), area, options));
    }
  }
  // Its size cannot tell a wider view from the same view with more pixels.
  const Box frame = Box::sized(image.width(), image.height());
  return merge_scales(merger.objects(), options.tile ? std::vector<Object>()
                                                     : find_in(whole.result(), frame, options));
}

std::vector<Object> Finder::find(ImageReader& image, const SearchOptions& options,
                                 StopRequest stop) {
  stop.throw_if_requested();
  const size_t tile = options.tile.value_or(image.longer_side() > whole_side_ ? image_side_ : 0);
  if (tile != 0 && !options.tile) ++tiled_unasked_;
  if (tile != 0) return find_in_tiles(image, tile, options, stop);
  return find_in(image.read_scaled(architecture_.size), Box::sized(image.width(), image.height()),
                 options);
}

}  // namespace mscred::objects
