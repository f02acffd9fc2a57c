#pragma once

#include "formats/json/json.h"
#include "objects/inference/finder.h"
#include "objects/labels/dataset.h"

namespace mscred::objects {

struct ClassResult {
  size_t objects = 0;
  /// At an IoU of 0.5, among the boxes that reach the default confidence.
  size_t found = 0;
  size_t false_boxes = 0;
  double ap50 = 0;
  double ap50_95 = 0;
  /// The best at each whole percent of recall or above, at an IoU of 0.5.
  std::array<double, 101> precisions{};
};

struct Evaluation {
  size_t images = 0;
  std::vector<ClassResult> classes;

  /// Means over the classes that have objects.
  double map50() const { return mean_of(&ClassResult::ap50); }
  double map50_95() const { return mean_of(&ClassResult::ap50_95); }
  std::string headline() const;
  std::vector<std::vector<std::string>> table(std::span<const std::string> names) const;
  Json json(std::span<const std::string> names) const;

 private:
  double mean_of(double ClassResult::* figure) const;
};

/// Average precision as the COCO benchmark defines it.
class Evaluator {
 public:
  explicit Evaluator(size_t classes) : guesses_(classes), objects_(classes) {}

  /// Of one image. `found` has the most confident first.
  void add(std::span<const Object> found, std::span<const Object> labelled);
  Evaluation result() const;

 private:
  static constexpr size_t kThresholds = 10;
  struct Guess {
    double confidence = 0;
    std::array<bool, kThresholds> hits{};
  };

  std::vector<std::vector<Guess>> guesses_;
  std::vector<size_t> objects_;
  size_t images_ = 0;
};

/// It counts boxes down to a confidence of 0.001, whatever `options` say.
Evaluation evaluate(Finder& finder, size_t classes, std::span<const LabelledImage> images,
                    SearchOptions options, StopRequest stop);

struct Judgement {
  Evaluation evaluation;
  const char* part = "all";
  std::vector<std::string> notes;
};

/// On the part that was asked for, or else the first of val, test and train that there is. Throws
/// `InputError` if that has no object.
Judgement judge(const Model& model, const std::filesystem::path& data, std::optional<Part> part,
                const SearchOptions& options, const OpenDevice& open_device, StopRequest stop);

}  // namespace mscred::objects
