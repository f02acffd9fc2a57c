#pragma once

#include "core/stop.h"
#include "objects/images/image_reader.h"
#include "objects/model.h"

namespace mscred::objects {

struct SearchOptions {
  double confidence = 0.25;
  double iou = 0.7;  ///< Of two boxes of a class that overlap more, the less confident goes.
  /// A tile's side, in the image's pixels; 0 for no tiles. By default, a large image is
  /// searched both whole and in tiles like the training images.
  std::optional<size_t> tile;
  size_t white = 0;  ///< as for `ImageReader`; 0 for the model's

  /// Throws `InputError`.
  void validate() const;
};

/// Non-maximum suppression. The most confident come first.
std::vector<Object> suppress_overlaps(std::vector<Object> objects, double most_iou);

/// Chooses the back end for about that many floating-point operations.
using OpenDevice = std::function<std::shared_ptr<const Backend>(double work)>;

/// A model at work, with its norms folded.
class Finder {
 public:
  Finder(const Model& model, std::shared_ptr<const Backend> backend)
      : Finder(model, std::move(backend), model.architecture().graph(Norms::folded)) {}
  Finder(const Model& model, size_t images, const OpenDevice& open_device)
      : Finder(model, open_device(model.architecture().work() * static_cast<double>(images))) {}

  void set_weights(std::span<const float> weights) {
    network_.set_weights(architecture_.folded(weights));
  }

  ImageReader open(const std::filesystem::path& image, const SearchOptions& options) const {
    return ImageReader(image, options.white != 0 ? options.white : white_);
  }
  /// For images that were also cut into tiles unasked, or none.
  std::vector<std::string> notes() const;

  /// In the image's pixels, the most confident first. It reads all rows.
  std::vector<Object> find(ImageReader& image, const SearchOptions& options, StopRequest stop = {});
  /// The network alone. `pixels` are [size, size, colours], from 0 to 1.
  const Heads& apply(std::span<const float> pixels);

 private:
  Finder(const Model& model, std::shared_ptr<const Backend> backend, YoloGraph yolo);

  /// `scaled` fits the network's square, and shows `area` of the image.
  std::vector<Object> find_in(const Image& scaled, const Box& area, const SearchOptions& options);
  std::vector<Object> find_in_tiles(ImageReader& image, size_t tile, const SearchOptions& options,
                                    StopRequest stop);

  Architecture architecture_;
  size_t image_side_;
  size_t whole_side_;
  size_t white_;
  size_t tiled_unasked_ = 0;
  Engine engine_;
  Levels<nn::Tensor> outputs_;
  View input_;
  std::vector<float> pixels_;
  nn::Network network_;
  Heads heads_;
};

}  // namespace mscred::objects
