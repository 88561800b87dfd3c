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

constexpr float kCandidateScore = 0.5F;

// Overlaps, as intersection over union, with the best detection of a cluster.
constexpr float kSameFaceOverlap = 0.3F;
constexpr float kVotingOverlap = 0.5F;

float Overlap(const cv::Rect2f& a, const cv::Rect2f& b) {
  const float shared = (a & b).area();
  return shared / (a.area() + b.area() - shared);
}

// Each cell of the grid proposes one face:
//   score = sqrt(cls obj),  point = (cell + d) stride,  size = exp(d) stride
void AddProposals(std::span<const std::vector<float>> heads, cv::Size input, int stride,
                  float least_score, std::vector<Face>& faces) {
  const cv::Size grid = input / stride;
  const size_t cells = grid.area();
  LINTEL_CHECK(heads[0].size() == cells && heads[1].size() == cells &&
               heads[2].size() == 4 * cells && heads[3].size() == 10 * cells);
  for (int i = 0; i < grid.area(); ++i) {
    const float squared_score = heads[0][i] * heads[1][i];
    if (squared_score < least_score * least_score) continue;
    const cv::Point2f cell = cv::Point(i % grid.width, i / grid.width);
    const auto point = [&](const float* d) { return (cell + cv::Point2f(d[0], d[1])) * stride; };
    const float* box = &heads[2][4 * i];
    const cv::Size2f size(std::exp(box[2]) * stride, std::exp(box[3]) * stride);
    Face face{.box = BoxAround(point(box), size), .score = std::sqrt(squared_score)};
    for (size_t k = 0; k < face.landmarks.size(); ++k) {
      face.landmarks[k] = point(&heads[3][10 * i + 2 * k]);
    }
    if (std::isnormal(face.box.area())) faces.push_back(face);
  }
}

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

std::vector<std::string> YuNetOutputs() {
  std::vector<std::string> names;
  for (int stride : kYuNetStrides) {
    for (const char* head : kYuNetHeads) names.push_back(fmt::format("{}_{}", head, stride));
  }
  return names;
}

std::vector<Face> DecodeYuNet(const Network::Outputs& outputs, cv::Size input, float least_score) {
  LINTEL_CHECK(outputs.size() == kYuNetStrides.size() * kYuNetHeads.size());
  std::vector<Face> proposals;
  for (size_t level = 0; level < kYuNetStrides.size(); ++level) {
    AddProposals(std::span(outputs).subspan(level * kYuNetHeads.size()), input,
                 kYuNetStrides[level], least_score, proposals);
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
