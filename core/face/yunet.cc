#include "core/face/yunet.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/base/error.h"
#include "core/face/align.h"

namespace lintel {
namespace {

constexpr std::array kYuNetStrides = {8, 16, 32};
constexpr std::array kYuNetHeads = {"cls", "obj", "bbox", "kps"};
// Where each head's planes start in a stride's output.
enum Plane { kClass = 0, kObject = 1, kCentre = 2, kSize = 4, kLandmarks = 6, kPlanes = 16 };

constexpr float kCandidateScore = 0.5F;

// Overlaps, as intersection over union, with the best detection of a cluster.
constexpr float kSameFaceOverlap = 0.3F;
constexpr float kVotingOverlap = 0.5F;

float Overlap(const cv::Rect2f& a, const cv::Rect2f& b) {
  const float shared = (a & b).area();
  return shared / (a.area() + b.area() - shared);
}

float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

// Each cell of the grid proposes one face:
//   score = sqrt(sigmoid(cls) sigmoid(obj)),  point = (cell + d) stride,  size = exp(d) stride
void AddProposals(std::span<const float> planes, cv::Size input, int stride, float least_score,
                  std::vector<Face>& faces) {
  const cv::Size grid = input / stride;
  const size_t cells = grid.area();
  LINTEL_CHECK(planes.size() == kPlanes * cells);
  for (int i = 0; i < grid.area(); ++i) {
    const auto value = [&](size_t plane) { return planes[plane * cells + i]; };
    const float squared_score = Sigmoid(value(kClass)) * Sigmoid(value(kObject));
    if (squared_score < least_score * least_score) continue;
    const cv::Point2f cell = cv::Point(i % grid.width, i / grid.width);
    const auto point = [&](size_t x) {
      return (cell + cv::Point2f(value(x), value(x + 1))) * stride;
    };
    const cv::Size2f size(std::exp(value(kSize)) * stride, std::exp(value(kSize + 1)) * stride);
    Face face{.box = BoxAround(point(kCentre), size), .score = std::sqrt(squared_score)};
    for (size_t k = 0; k < face.landmarks.size(); ++k)
      face.landmarks[k] = point(kLandmarks + 2 * k);
    if (std::isnormal(face.box.area())) faces.push_back(face);
  }
}

// Box voting: the score-weighted mean of the proposals that overlap `best`.
Face Vote(const Face& best, const std::vector<Face>& proposals) {
  Face mean{.score = best.score};
  cv::Point2f top_left;
  cv::Point2f bottom_right;
  float total = 0;
  for (const Face& face : proposals) {
    if (Overlap(best.box, face.box) < kVotingOverlap) continue;
    const float weight = std::pow(face.score, 4.0F);
    total += weight;
    top_left += face.box.tl() * weight;
    bottom_right += face.box.br() * weight;
    for (size_t k = 0; k < mean.landmarks.size(); ++k) {
      mean.landmarks[k] += face.landmarks[k] * weight;
    }
  }
  mean.box = {top_left / total, bottom_right / total};
  for (cv::Point2f& point : mean.landmarks) point /= total;
  return mean;
}

}  // namespace

std::vector<std::vector<std::string>> YuNetHeads() {
  std::vector<std::vector<std::string>> groups;
  for (int stride : kYuNetStrides) {
    std::vector<std::string>& names = groups.emplace_back();
    for (const char* head : kYuNetHeads) names.push_back(fmt::format("{}_{}", head, stride));
  }
  return groups;
}

std::vector<Face> DecodeYuNet(const Network::Outputs& outputs, cv::Size input, float least_score) {
  LINTEL_CHECK(outputs.size() == kYuNetStrides.size());
  std::vector<Face> proposals;
  for (size_t level = 0; level < kYuNetStrides.size(); ++level) {
    AddProposals(outputs[level], input, kYuNetStrides[level], least_score, proposals);
  }
  std::vector<Face> faces;
  while (!proposals.empty()) {
    const Face best = *std::ranges::max_element(proposals, {}, &Face::score);
    faces.push_back(Vote(best, proposals));
    std::erase_if(proposals,
                  [&](const Face& face) { return Overlap(best.box, face.box) > kSameFaceOverlap; });
  }
  return faces;
}

absl::StatusOr<std::vector<Face>> DetectFaces(const Network& yunet, const cv::Mat& bgr) {
  ASSIGN_OR_RETURN(const Network::Outputs outputs, yunet.Run(bgr));
  std::vector<Face> faces = DecodeYuNet(outputs, bgr.size(), kCandidateScore);
  std::erase_if(faces, [](const Face& face) {
    const float eye_distance = FitSimilarity(FrontalLandmarks({}, 1), face.landmarks).Scale();
    return eye_distance < 0.05F * SideOf(face.box) || eye_distance > SideOf(face.box);
  });
  return faces;
}

}  // namespace lintel
