#pragma once

#include "export/onnx_graph.h"
#include "objects/model.h"

namespace mscred::objects {

/// From images [batch, 3, size, size] to [batch, 4 + classes, anchors]: each box's centre, width
/// and height, and each class's confidence. Tools for YOLOv8 expect just that.
OnnxGraph onnx_graph(const Model& model);

}  // namespace mscred::objects
