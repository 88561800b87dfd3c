#pragma once

#include <openvino/core/model.hpp>

#include <memory>
#include <string>
#include <vector>

namespace lintel {

// Speeds up a detector by merging its output heads. It ends in many heads of a few channels each,
// and starting such a layer takes longer than computing it. The graph returned has one output for
// each group of named outputs: their channels as planes, head after head, before any activation.
// The values do not change.
//
// A group's heads must read one tensor, each through a 1 x 1 and then a depthwise 3 x 3 convolution
// with their biases. Throws if they do not.
std::shared_ptr<ov::Model> JoinHeads(ov::Model& graph,
                                     const std::vector<std::vector<std::string>>& groups);

}  // namespace lintel
