#include "objects/inference/evaluation.h"

#include <fmt/format.h>

#include <numeric>

#include "core/refuse.h"
#include "core/text.h"
#include "objects/ranking.h"

namespace mscred::objects {
namespace {

/// COCO's, which a crowded scene raises to the number of its objects.
constexpr size_t kMostGuesses = 100;

double share_of(size_t part, size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// Takes the free object that overlaps most, if that reaches `least`.
bool claim(std::span<const std::pair<size_t, double>> overlaps, double least,
           std::vector<bool>& taken) {
  size_t best = taken.size();
  for (const auto& [object, overlap] : overlaps) {
    if (taken[object] || overlap < least) continue;
    best = object;
    least = overlap;
  }
  if (best < taken.size()) taken[best] = true;
  return best < taken.size();
}

/// `precisions` are those at each hit.
void trace_curve(std::vector<double> precisions, ClassResult& result) {
  double best = 0;
  for (size_t percent = result.precisions.size(); percent-- > 0;) {
    const double recall = static_cast<double>(percent) * 0.01;
    for (; !precisions.empty() && share_of(precisions.size(), result.objects) >= recall;
         precisions.pop_back())
      best = std::max(best, precisions.back());
    result.precisions.at(percent) = best;
  }
}

}  // namespace

void Evaluator::add(std::span<const Object> found, std::span<const Object> labelled) {
  ++images_;
  std::vector<size_t> counts(objects_.size());
  for (const Object& object : labelled) ++counts[object.label];
  std::vector<size_t> judged(objects_.size());
  std::vector taken(kThresholds, std::vector<bool>(labelled.size()));
  for (const Object& guess : found) {
    if (++judged[guess.label] > std::max(kMostGuesses, counts[guess.label])) continue;
    std::vector<std::pair<size_t, double>> overlaps;
    for (size_t i = 0; i < labelled.size(); ++i) {
      const double overlap = labelled[i].label == guess.label ? iou(guess.box, labelled[i].box) : 0;
      if (overlap > 0) overlaps.emplace_back(i, overlap);
    }
    Guess& result = guesses_[guess.label].emplace_back(Guess{guess.confidence});
    for (size_t i = 0; i < kThresholds; ++i)
      result.hits.at(i) = claim(overlaps, 0.5 + 0.05 * static_cast<double>(i), taken[i]);
  }
  std::ranges::transform(objects_, counts, objects_.begin(), std::plus());
}

Evaluation Evaluator::result() const {
  Evaluation evaluation{images_};
  for (size_t label = 0; label < objects_.size(); ++label) {
    ClassResult& result = evaluation.classes.emplace_back(ClassResult{objects_[label]});
    std::vector<Guess> guesses = guesses_[label];
    rank_by(guesses, &Guess::confidence);
    for (const Guess& guess : guesses) {
      if (guess.confidence >= SearchOptions().confidence)
        ++(guess.hits[0] ? result.found : result.false_boxes);
    }
    // The lowest threshold comes last, and so leaves its curve.
    for (size_t threshold = kThresholds; threshold-- > 0;) {
      std::vector<double> precisions;
      for (size_t i = 0; i < guesses.size(); ++i) {
        if (guesses[i].hits.at(threshold))
          precisions.push_back(share_of(precisions.size() + 1, i + 1));
      }
      trace_curve(std::move(precisions), result);
      result.ap50 = std::accumulate(result.precisions.begin(), result.precisions.end(), 0.0) /
                    static_cast<double>(result.precisions.size());
      result.ap50_95 += result.ap50 / kThresholds;
    }
  }
  return evaluation;
}

double Evaluation::mean_of(double ClassResult::* figure) const {
  double sum = 0;
  double count = 0;
  for (const ClassResult& result : classes) {
    sum += result.*figure;
    count += result.objects > 0 ? 1 : 0;
  }
  return sum / std::max(count, 1.0);
}

std::string Evaluation::headline() const {
  return fmt::format("On {}, mAP50 is {:.3f} and mAP50-95 is {:.3f}.", counted(images, "image"),
                     map50(), map50_95());
}

std::vector<std::vector<std::string>> Evaluation::table(std::span<const std::string> names) const {
  std::vector<std::vector<std::string>> rows{
      {"Class", "Objects", "Found", "False boxes", "AP50", "AP50-95"}};
  for (size_t label = 0; label < classes.size(); ++label) {
    const ClassResult& result = classes[label];
    const auto figure = [&](double value) {
      return result.objects > 0 ? fmt::format("{:.3f}", value) : "";
    };
    rows.push_back({printable(names[label]), std::to_string(result.objects),
                    std::to_string(result.found), std::to_string(result.false_boxes),
                    figure(result.ap50), figure(result.ap50_95)});
  }
  return rows;
}

Json Evaluation::json(std::span<const std::string> names) const {
  Json by_class = Json::array();
  for (size_t label = 0; label < classes.size(); ++label) {
    const ClassResult& result = classes[label];
    const auto figure = [&](double value) { return result.objects > 0 ? Json(value) : Json(); };
    by_class.push_back({{"class", names[label]},
                        {"objects", result.objects},
                        {"found", result.found},
                        {"false_boxes", result.false_boxes},
                        {"ap50", figure(result.ap50)},
                        {"ap50_95", figure(result.ap50_95)}});
  }
  return {{"images", images}, {"map50", map50()}, {"map50_95", map50_95()}, {"classes", by_class}};
}

Evaluation evaluate(Finder& finder, size_t classes, std::span<const LabelledImage> images,
                    SearchOptions options, StopRequest stop) {
  options.confidence = 0.001;
  Evaluator evaluator(classes);
  for (const LabelledImage& image : images) {
    ImageReader reader = finder.open(image.path, options);
    evaluator.add(finder.find(reader, options, stop),
                  image.objects_in(Box::sized(image.width, image.height)));
  }
  return evaluator.result();
}

Judgement judge(const Model& model, const std::filesystem::path& data, std::optional<Part> part,
                const SearchOptions& options, const OpenDevice& open_device, StopRequest stop) {
  Dataset dataset(read_yolo_layout(data));
  dataset.use_classes_of(model.classes);
  std::vector<LabelledImage> images;
  for (const Part each : {Part::val, Part::test, Part::train}) {
    if (images.empty()) images = dataset.part(part.value_or(each));
  }
  if (std::ranges::all_of(images, [](const LabelledImage& image) { return image.objects.empty(); }))
    refuse("there is no labelled object to judge by{}.", part ? " in that `part`" : "");
  Finder finder(model, images.size(), open_device);
  Judgement result{.evaluation = evaluate(finder, model.classes.size(), images, options, stop),
                   .notes = dataset.problems.notes()};
  if (images.size() < dataset.images.size())
    result.part = kPartNames.at(static_cast<size_t>(images[0].part));
  std::ranges::copy(finder.notes(), std::back_inserter(result.notes));
  return result;
}

}  // namespace mscred::objects
