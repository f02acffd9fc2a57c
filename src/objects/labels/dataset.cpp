#include "objects/labels/dataset.h"

#include <map>
#include <ranges>

#include "core/ascii.h"
#include "core/refuse.h"
#include "core/sha256.h"
#include "objects/files.h"
#include "objects/images/image_reader.h"

namespace mscred::objects {
namespace {

void add_boxes(const AnnotatedImage& given, LabelledImage& image, Problems& problems) {
  const Box pixels = Box::sized(image.width, image.height);
  const Box frame =
      given.width > 0 && given.height > 0 ? Box{0, 0, given.width, given.height} : pixels;
  if (frame != pixels && frame != Box::sized(1, 1))
    problems.add(Problem::other_size, shown(image.path));
  for (const Annotation& annotation : given.boxes) {
    const auto note = [&](Problem problem) {
      problems.add(problem, shown(given.label_file) + ", " + annotation.place);
    };
    const Box box = annotation.box.scaled(1 / frame.right, 1 / frame.bottom);
    const Object object{annotation.label, box.within(Box::sized(1, 1))};
    if (box.area() <= 0) {
      note(Problem::empty_box);
    } else if (!(object.box.area() > 0)) {
      note(Problem::out_of_frame);
    } else if (is_listed(image.objects, object)) {
      note(Problem::repeated_box);
    } else {
      // Less than that is rounding.
      if ((box.width() - object.box.width()) * pixels.right > 0.5 ||
          (box.height() - object.box.height()) * pixels.bottom > 0.5)
        note(Problem::clipped_box);
      image.objects.push_back(object);
    }
  }
}

/// By content, whatever their names. A model would be judged on what it has learnt by heart.
void drop_copies_of_training_images(Dataset& dataset) {
  std::multimap<size_t, std::filesystem::path> training;
  for (const LabelledImage& image : dataset.images) {
    if (image.part == Part::train) training.emplace(file_size(image.path), image.path);
  }
  std::map<std::filesystem::path, std::string> digests;
  const auto digest = [&](const std::filesystem::path& file) {
    if (!digests.contains(file)) digests[file] = sha256_of(file_bytes(file));
    return digests[file];
  };
  std::erase_if(dataset.images, [&](const LabelledImage& image) {
    if (image.part == Part::train) return false;
    const auto [first, end] = training.equal_range(file_size(image.path));
    const bool is_copy = std::any_of(
        first, end, [&](const auto& other) { return digest(other.second) == digest(image.path); });
    if (is_copy) dataset.problems.add(Problem::in_both_parts, shown(image.path));
    return is_copy;
  });
}

bool are_numbered(const std::vector<std::string>& classes) {
  return std::ranges::all_of(
      classes, [](const std::string& name) { return number_in<size_t>(name).has_value(); });
}

/// `labels` has each old class's new number, which is beyond `classes` to drop it.
size_t renumber(Dataset& dataset, const std::vector<size_t>& labels,
                std::vector<std::string> classes) {
  size_t dropped = 0;
  for (LabelledImage& image : dataset.images) {
    for (Object& object : image.objects) object.label = labels[object.label];
    dropped += std::erase_if(image.objects,
                             [&](const Object& object) { return object.label >= classes.size(); });
  }
  dataset.has_names = !are_numbered(classes);
  dataset.classes = std::move(classes);
  return dropped;
}

}  // namespace

std::vector<Object> LabelledImage::objects_in(const Box& frame) const {
  return mapped(objects, [&](const Object& object) {
    return Object{object.label, object.box.placed_in(frame)};
  });
}

Dataset::Dataset(Annotations annotations)
    : classes(std::move(annotations.classes)),
      has_names(!are_numbered(classes)),
      problems(std::move(annotations.problems)) {
  std::map<std::pair<std::filesystem::path, Part>, size_t> places;
  for (const AnnotatedImage& given : annotations.images) {
    if (!exists(given.image)) {
      problems.add(Problem::missing_image, shown(given.image));
      continue;
    }
    const ImageReader header(given.image);
    const Part own_part = given.part.value_or(Part::train);
    const auto [place, is_new] = places.try_emplace({given.image, own_part}, images.size());
    if (is_new) images.push_back({given.image, header.width(), header.height(), own_part});
    add_boxes(given, images[place->second], problems);
  }
  if (images.empty()) refuse("all of the images are missing.");
  if (part(images[0].part).size() == images.size()) {
    for (LabelledImage& image : images) image.part = Part::train;
  }
  drop_copies_of_training_images(*this);
  if (has_names) return;
  std::vector<std::string> sorted = classes;
  std::ranges::sort(sorted, {}, number_in<size_t>);
  renumber(*this, mapped(classes, [&](const std::string& name) { return place_in(sorted, name); }),
           sorted);
}

std::vector<LabelledImage> Dataset::part(Part which) const {
  std::vector<LabelledImage> chosen;
  std::ranges::copy_if(images, std::back_inserter(chosen),
                       [&](const LabelledImage& image) { return image.part == which; });
  return chosen;
}

std::vector<size_t> Dataset::object_counts() const {
  std::vector<size_t> counts(classes.size());
  for (const LabelledImage& image : images) {
    for (const Object& object : image.objects) ++counts[object.label];
  }
  return counts;
}

size_t Dataset::choose_classes(std::span<const std::string> choices) {
  std::vector<size_t> labels(classes.size(), SIZE_MAX);
  std::vector<std::string> names;
  for (const std::string& choice : choices) {
    const size_t equals = is_listed(classes, choice) ? kNowhere : choice.find('=');
    const std::string name = choice.substr(0, equals);
    if (name.empty() || is_listed(names, name))
      refuse("`classes` needs different names, and none empty.");
    std::vector<std::string> sources;
    if (equals != kNowhere) {
      for (const auto word : std::views::split(std::string_view(choice).substr(equals + 1), '+'))
        sources.emplace_back(word.begin(), word.end());
    } else if (has_names || is_listed(classes, name)) {
      sources = {name};
    } else if (choices.size() < classes.size()) {
      refuse(
          "the labels have {} classes, with numbers and no names. Give `classes` a name for each, "
          "or NAME=NUMBER.",
          classes.size());
    } else if (names.size() < classes.size()) {
      sources = {classes[names.size()]};  // Classes that have no names get these, in order.
    }
    for (const std::string& source : sources) {
      if (!is_listed(classes, source))
        refuse("`classes` names {}, but the labels have only {}.", quote(source),
               name_list(classes));
      if (std::exchange(labels[place_in(classes, source)], names.size()) != SIZE_MAX)
        refuse("`classes` uses {} twice.", quote(source));
    }
    names.push_back(name);
  }
  return renumber(*this, labels, std::move(names));
}

void Dataset::use_classes_of(const std::vector<std::string>& model) {
  const std::vector<size_t> counts = object_counts();
  std::vector<size_t> labels;
  for (size_t label = 0; label < classes.size(); ++label) {
    labels.push_back(has_names != are_numbered(model) ? place_in(model, classes[label]) : label);
    if (labels.back() >= model.size() && counts[label] > 0) {
      refuse(
          "the labels have the class {}, and the model only {}. Rename or drop it with mscred "
          "objects convert.",
          quote(classes[label]), name_list(model));
    }
  }
  renumber(*this, labels, model);
}

}  // namespace mscred::objects
