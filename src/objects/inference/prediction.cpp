#include "objects/inference/prediction.h"

#include "core/atomic_file.h"
#include "core/refuse.h"
#include "objects/files.h"
#include "objects/images/drawing.h"

namespace mscred::objects {

namespace fs = std::filesystem;

Prediction::Prediction(const std::vector<fs::path>& paths, const fs::path& drawn_folder,
                       const SearchOptions& options)
    : options_(options), images_(list_images(paths)) {
  options.validate();
  std::set<fs::path> folders;
  for (const fs::path& image : images_) {
    const ImageReader header(image);
    folders.insert(
        {fs::canonical(image).parent_path(), fs::canonical(fs::absolute(image).parent_path())});
  }
  if (drawn_folder.empty()) return;
  std::error_code error;
  fs::create_directories(drawn_folder, error);
  if (error) refuse("cannot make the folder {}: {}.", shown(drawn_folder), error.message());
  if (folders.contains(fs::canonical(drawn_folder)))
    refuse(
        "{} holds images to search, which the drawings could replace. Choose another folder for "
        "`draw`.",
        shown(drawn_folder));
  DistinctStems stem_of;
  for (const fs::path& image : images_)
    drawings_.push_back(drawn_folder / (stem_of(image) + ".png"));
}

std::vector<Object> Prediction::run(size_t image, Finder& finder,
                                    std::span<const std::string> classes, StopRequest stop) const {
  ImageReader reader = finder.open(images_[image], options_);
  std::vector<Object> found = finder.find(reader, options_, stop);
  if (drawings_.empty()) return found;
  ImageReader again = finder.open(images_[image], options_);
  AtomicFile file(drawings_[image]);
  draw_boxes(again, found, classes, [&](std::string_view bytes) {
    stop.throw_if_requested();
    file.write(bytes);
  });
  file.commit();
  return found;
}

}  // namespace mscred::objects
