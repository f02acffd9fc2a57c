#pragma once

#include "objects/inference/evaluation.h"

namespace mscred::objects {

/// One page that needs no script, other file or network. It shows a few of `images`, with what
/// `finder` finds in them.
std::string training_report(const Model& model, const std::optional<Evaluation>& evaluation,
                            Finder& finder, std::span<const LabelledImage> images);

}  // namespace mscred::objects
