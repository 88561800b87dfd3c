// Prints the tables of docs/models.md and docs/liveness.md, which give the command. It takes
// minutes and asserts nothing, so an ordinary run leaves it out.

#include <fmt/ranges.h>
#include <opencv2/imgproc.hpp>

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/face/liveness.h"
#include "tests/core/reader/photos.h"

namespace lintel::testing {
namespace {

using Figures = WithFrames;
using Alteration = std::function<cv::Mat(const cv::Mat&)>;

void PrintRefusals(const std::string& title, const std::string& set, size_t step, Purpose purpose,
                   const Alteration& alter = std::identity()) {
  std::map<int, int> counts;
  for (const auto& photo : PhotosOf(set, step)) {
    ++counts[static_cast<int>(ReadAs(purpose, alter(PixelsOf(photo))).refusal)];
  }
  fmt::print("{:<22} {:<14} photos by Refusal, 0 being none: {}\n", title, set, counts);
}

cv::Rect AroundFace(const cv::Mat& frame, double context) {
  const Reading reading = ReadAs(Purpose::kGeneric, frame);
  return reading.box ? ContextSquare(RectOf(reading), context, frame.size())
                     : cv::Rect({}, frame.size());
}

TEST_F(Figures, DISABLED_QualityGates) {
  for (const auto& [set, step] : {std::pair("webcam", 1), {"orl", 1}, {"lfw", 4}, {"yaleb", 3}}) {
    PrintRefusals("probe", set, step, Purpose::kProbe);
    PrintRefusals("enrolment", set, step, Purpose::kEnroll);
  }
}

TEST_F(Figures, DISABLED_Liveness) {
  const cv::Scalar warm(0.7, 1, 1.25);
  const std::vector<std::pair<std::string, Alteration>> alterations = {
      {"as taken", std::identity()},
      {"warm light", [&](const cv::Mat& frame) { return Tinted(frame, warm); }},
      {"a third of the light", [](const cv::Mat& frame) { return cv::Mat(frame / 3); }},
      {"twice the light", [](const cv::Mat& frame) { return cv::Mat(frame * 2); }},
      {"four times the light", [](const cv::Mat& frame) { return cv::Mat(frame * 4); }},
      {"cropped to 1.8 faces", [](const cv::Mat& frame) { return frame(AroundFace(frame, 1.8)); }},
      {"only the face warmed", [&](const cv::Mat& frame) {
         const cv::Mat face = frame(AroundFace(frame, 1.6));
         Tinted(face, warm).copyTo(face);
         return frame;
       }}};
  for (const auto& [title, alter] : alterations) {
    for (const char* set : {"webcam", "webcam-prints"}) {
      PrintRefusals(title, set, 1, Purpose::kLiveProbe, alter);
    }
  }
  PrintRefusals("a photo sent as a file", "lfw", 20, Purpose::kLiveProbe);
}

}  // namespace
}  // namespace lintel::testing
