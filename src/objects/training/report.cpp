#include "objects/training/report.h"

#include <fmt/format.h>

#include "objects/files.h"
#include "objects/images/drawing.h"
#include "report/base64.h"
#include "report/html.h"
#include "report/page.h"

namespace mscred::objects {
namespace {

constexpr const char* kReportMarkup = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Object detector</title>
<link rel="icon" href="data:,">
<style>{}
.columns {{ --column: 320px; row-gap: 12px; }}
img, svg {{ max-width: 100%; }}
svg text {{ font-size: 11px; fill: var(--faint); }}
</style>
</head>
<body>
<header><p class="hint">{}</p><h1>Object detector</h1><p id="verdict">{}</p></header>
<section class="columns">{}</section>
{}
<section><h2>Samples</h2><p class="hint">Labels are white, and what the model finds has a colour.</p>
<div class="columns">{}</div></section>
</body>
</html>
)";

constexpr std::array<const char*, 8> kCurveColours{"#1f5fa8", "#d1495b", "#2a9d6f", "#e08e0b",
                                                   "#7b4fb5", "#1aa3b8", "#8c5a3c", "#5b6775"};

struct Curve {
  std::string name;
  std::vector<double> values;  ///< evenly along the x axis
};

struct Axis {
  const char* name;
  double first = 0;
  double last = 1;
};

std::string chart_html(const char* title, const Axis& axis, double top,
                       const std::vector<Curve>& curves) {
  constexpr double kLeft = 36;
  constexpr double kWidth = 310;
  constexpr double kBottom = 190;
  constexpr double kHeight = 180;
  std::string html = fmt::format(
      R"(<figure><h2>{0}</h2><svg viewBox="0 0 360 212" role="img" aria-label="{0}">)", title);
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    html += fmt::format(
        R"(<path d="M{0} {1}h{2}" stroke="#dde2e8"/><text x="{3}" y="{4}" text-anchor="end">{5:.3g}</text>)",
        kLeft, kBottom - share * kHeight, kWidth, kLeft - 4, kBottom - share * kHeight + 4,
        share * top);
  }
  for (const auto& [share, text] : {std::pair(0.0, fmt::to_string(axis.first)),
                                    {0.5, axis.name},
                                    {1.0, fmt::to_string(axis.last)}})
    html += fmt::format(R"(<text x="{}" y="206" text-anchor="middle">{}</text>)",
                        kLeft + share * kWidth, text);
  std::string legend;
  for (size_t i = 0; i < std::min(curves.size(), kCurveColours.size()); ++i) {
    const std::vector<double>& values = curves[i].values;
    const double step = kWidth / std::max(static_cast<double>(values.size()) - 1, 1.0);
    html +=
        fmt::format(R"(<path fill="none" stroke-width="2" stroke-linecap="round" stroke="{}" d="M)",
                    kCurveColours.at(i));
    for (size_t point = 0; point < values.size(); ++point)
      html += fmt::format("{:.1f},{:.1f} ", kLeft + step * static_cast<double>(point),
                          kBottom - kHeight * std::min(values[point] / top, 1.0));
    html += R"(h0"/>)";
    legend += fmt::format(R"(<span style="color: {}">&#9632;</span> {} )", kCurveColours.at(i),
                          escaped_html(printable(curves[i].name)));
  }
  return fmt::format("{}</svg><figcaption>{}</figcaption></figure>\n", html, legend);
}

std::string charts_html(const Model& model, const std::optional<Evaluation>& evaluation) {
  const std::vector<Losses> losses = mapped(model.history, &Epoch::losses);
  const std::vector<Curve> parts{{"boxes", mapped(losses, &Losses::box)},
                                 {"classes", mapped(losses, &Losses::classes)},
                                 {"distances", mapped(losses, &Losses::distances)}};
  double highest = 1;
  for (const Curve& curve : parts) highest = std::max(highest, std::ranges::max(curve.values));
  const Axis epochs{"epoch", 1, static_cast<double>(losses.size())};
  std::string html = chart_html("Losses", epochs, std::ceil(highest), parts);
  if (!evaluation) return html;
  html += chart_html("On the validation images", epochs, 1,
                     {{"mAP50", mapped(model.history, &Epoch::map50)},
                      {"mAP50-95", mapped(model.history, &Epoch::map50_95)}});
  std::vector<Curve> curves;
  for (size_t label = 0; label < model.classes.size(); ++label) {
    const ClassResult& result = evaluation->classes[label];
    if (result.objects > 0)
      curves.push_back(
          {model.classes[label], {result.precisions.begin(), result.precisions.end()}});
  }
  return html + chart_html("Precision against recall", {"recall"}, 1, curves);
}

std::string sample_html(const Model& model, Finder& finder, const LabelledImage& sample) {
  constexpr size_t kSampleSide = 400;
  ImageReader whole = finder.open(sample.path, {});
  std::vector<Object> found = finder.find(whole, {});
  ImageReader small(finder.open(sample.path, {}).read_scaled(kSampleSide));
  const double scale = kSampleSide / static_cast<double>(whole.longer_side());
  for (Object& object : found) object.box = object.box.scaled(scale, scale);
  std::string png;
  draw_boxes(
      small, found, model.classes, [&](std::string_view bytes) { png += bytes; },
      sample.objects_in(Box::sized(small.width(), small.height())));
  return fmt::format(
      R"(<figure><img alt="" src="data:image/png;base64,{}"><figcaption class="hint">{}</figcaption></figure>)",
      base64(png), escaped_html(shown(sample.path.filename())));
}

}  // namespace

std::string training_report(const Model& model, const std::optional<Evaluation>& evaluation,
                            Finder& finder, std::span<const LabelledImage> images) {
  const size_t count = std::min<size_t>(images.size(), 6);
  std::string samples;
  for (size_t i = 0; i < count; ++i)
    samples += sample_html(model, finder, images[i * images.size() / count]);
  const std::string basis = fmt::format(
      "YOLOv8{} at {} pixels, from {}. Epoch {} of {} is kept.",
      kVariantNames.at(static_cast<size_t>(model.settings.variant)), model.settings.size,
      counted(model.training_images, "image"), model.epoch, model.history.size());
  return fmt::format(kReportMarkup, kPageStyles, basis,
                     evaluation ? evaluation->headline()
                                : "Nothing was held out, so the samples are training images.",
                     charts_html(model, evaluation),
                     evaluation ? table_html({"By class", evaluation->table(model.classes)}) : "",
                     samples);
}

}  // namespace mscred::objects
