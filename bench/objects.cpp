// The detector's side of bench/objects.py.
//
//   mscred_objects_probe step IN OUT   one batch's outputs, losses and gradients
//   mscred_objects_probe infer MODEL   the median seconds of the network on one image

#include <fmt/format.h>

#include <chrono>

#include "core/atomic_file.h"
#include "kernels/cpu/cpu_backend.h"
#include "objects/files.h"
#include "objects/inference/finder.h"
#include "objects/model_file.h"
#include "objects/network/learner.h"
#include "objects/network/start_weights.h"
#include "store/network_weights.h"

namespace mscred::objects {
namespace {

/// `in` has the weights, "images" [batch, size, size, 3], and "objects": image, class and edges.
void take_step(const std::string& in, const std::string& out) {
  const NamedTensors given = read_named_tensors(file_bytes(in), in);
  const StartWeights start(given, in);
  const NamedTensor& images = given.at("images");
  const size_t batch = images.shape[0];
  const Architecture architecture{start.variant(), images.shape[1],
                                  given.at("model.22.cv3.0.2.bias").values.size()};
  std::vector<std::vector<Object>> objects(batch);
  for (std::span row(given.at("objects").values); !row.empty(); row = row.subspan(6))
    objects.at(static_cast<size_t>(row[0]))
        .push_back({static_cast<size_t>(row[1]), {row[2], row[3], row[4], row[5]}});

  Engine engine(make_cpu_backend(0));
  Learner learner(engine, architecture, batch);
  const ParameterLayout& layout = learner.parameters().layout;
  std::vector<float> weights(layout.size());
  start.copy_into(weights, layout);
  learner.network().set_weights(weights);
  const Losses losses = learner.learn(images.values, objects, Threads(0));

  const Heads& heads = learner.heads();
  std::vector<float> outputs;
  for (size_t image = 0; image < batch; ++image) {
    for (const Anchor& anchor : heads.anchors()) {
      std::copy_n(heads.sides(image, anchor), kBoxChannels, std::back_inserter(outputs));
      std::copy_n(heads.logits(image, anchor), heads.classes(), std::back_inserter(outputs));
    }
  }
  TensorFile file({"step"});
  file.put("outputs", outputs, {batch, heads.anchors().size(), kBoxChannels + heads.classes()});
  file.put("losses", std::vector{losses.box, losses.classes, losses.distances}, {3});
  put_weights(file, "", layout, engine.download<float>(learner.parameters().gradient));
  write_whole_file(out, file.bytes());
}

void time_inference(const std::string& path) {
  const Model model = load_model(path);
  Finder finder(model, make_cpu_backend(0));
  const std::vector<float> pixels(model.settings.size * model.settings.size * kColours,
                                  kBackground);
  std::vector<double> seconds(41);
  for (double& taken : seconds) {
    const auto start = std::chrono::steady_clock::now();
    finder.apply(pixels);
    taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  fmt::print("{}\n", seconds[seconds.size() / 2]);
}

}  // namespace
}  // namespace mscred::objects

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "step") {
    mscred::objects::take_step(words.at(1), words.at(2));
  } else {
    mscred::objects::time_inference(words.at(1));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
