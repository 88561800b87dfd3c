#pragma once

#include <string>
#include <vector>

#include "core/face/face.h"
#include "core/inference/network.h"

namespace lintel {

// NetworkOptions::heads for the outputs that DecodeYuNet reads: one group for each stride.
std::vector<std::vector<std::string>> YuNetHeads();

// One face for each cluster of overlapping detections, most confident first, in the input's pixels.
// A face is the weighted mean of its cluster, which is steadier than the best detection alone.
std::vector<Face> DecodeYuNet(const Network::Outputs& outputs, cv::Size input, float least_score);

// Runs the network on an image of its input size. Faces with degenerate landmarks are dropped, so
// FitSimilarity is safe on the rest.
absl::StatusOr<std::vector<Face>> DetectFaces(const Network& yunet, const cv::Mat& bgr);

}  // namespace lintel
