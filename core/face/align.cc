#include "core/face/align.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <vector>

#include "core/base/error.h"
#include "core/base/vector_clones.h"

namespace lintel {
namespace {

// Bilinear sampling skips pixels at scales below 0.5, so a greater reduction halves the image
// first.
constexpr float kLeastBilinearScale = 0.55F;

std::complex<float> AsComplex(cv::Point2f point) { return {point.x, point.y}; }

cv::Point2f Centroid(std::span<const cv::Point2f> points) {
  cv::Point2f sum;
  for (const cv::Point2f& point : points) sum += point;
  return sum / static_cast<float>(points.size());
}

bool CanHalve(const cv::Mat& image) { return std::min(image.cols, image.rows) >= 2; }

// The mean of each 2 x 2 pixels, without an odd last row or column. OpenCV's INTER_AREA gives the
// same bytes, but is slow on three channels.
LINTEL_VECTOR_CLONES cv::Mat Halved(const cv::Mat& image) {
  constexpr size_t kWord = 4;
  const size_t pixel = image.elemSize();
  LINTEL_CHECK(image.depth() == CV_8U && pixel <= kWord);
  cv::Mat half(image.size() / 2, image.type());
  const size_t last = (half.cols - 1) * pixel;
  std::vector<uint8_t> row(2 * last + kWord);
  uint8_t* const means = row.data();
  for (int y = 0; y < half.rows; ++y) {
    // Computing a mean at every pixel lets the compiler vectorise this loop. The loops below keep
    // every second mean.
    const uint8_t* upper = image.ptr(2 * y);
    const uint8_t* lower = image.ptr(2 * y + 1);
    for (size_t i = 0; i < 2 * last + pixel; ++i) {
      means[i] = (upper[i] + upper[i + pixel] + lower[i] + lower[i + pixel] + 2) >> 2;
    }
    uint8_t* out = half.ptr(y);
    size_t i = 0;
    for (; i + kWord <= last + pixel; i += pixel) std::memcpy(out + i, means + 2 * i, kWord);
    for (; i <= last; i += pixel) std::memcpy(out + i, means + 2 * i, pixel);
  }
  return half;
}

// The part of the image that a warp to the size `view` reads. Never empty.
cv::Rect SeenPart(cv::Size image, const Similarity& transform, cv::Size view) {
  const Similarity back = transform.Inverse();
  std::vector<cv::Point2f> corners;
  for (int x : {-2, view.width + 2}) {
    for (int y : {-2, view.height + 2}) {
      const cv::Point2f corner = back(cv::Point2f(x, y));
      corners.emplace_back(std::clamp<float>(corner.x, 0, image.width - 1),
                           std::clamp<float>(corner.y, 0, image.height - 1));
    }
  }
  return cv::boundingRect(corners);
}

}  // namespace

cv::Point2f Similarity::operator()(cv::Point2f point) const {
  const std::complex<float> moved = factor * AsComplex(point) + shift;
  return {moved.real(), moved.imag()};
}

Face Similarity::operator()(const Face& face) const {
  cv::Size2f size = face.box.size() * Scale();
  if (std::abs(factor.imag()) > std::abs(factor.real())) std::swap(size.width, size.height);
  Face moved{.box = BoxAround((*this)(CentreOf(face.box)), size), .score = face.score};
  std::ranges::transform(face.landmarks, moved.landmarks.begin(), *this);
  return moved;
}

Similarity SimilarityThrough(cv::Point2f from, cv::Point2f to, std::complex<float> factor) {
  return {factor, AsComplex(to) - factor * AsComplex(from)};
}

// With both sets centred, sum |a p - q|^2 is least at a = sum(conj(p) q) / sum |p|^2.
Similarity FitSimilarity(std::span<const cv::Point2f> from, std::span<const cv::Point2f> to) {
  LINTEL_CHECK(from.size() == to.size());
  const cv::Point2f from_centre = Centroid(from);
  const cv::Point2f to_centre = Centroid(to);
  std::complex<float> product = 0;
  float spread = 0;
  for (size_t i = 0; i < from.size(); ++i) {
    const std::complex<float> p = AsComplex(from[i] - from_centre);
    product += std::conj(p) * AsComplex(to[i] - to_centre);
    spread += std::norm(p);
  }
  return SimilarityThrough(from_centre, to_centre, product / spread);
}

Landmarks FrontalLandmarks(cv::Point2f between_eyes, float eye_distance) {
  Landmarks landmarks = {{{-0.5F, 0}, {0.5F, 0}, {0, 0.49F}, {-0.41F, 0.99F}, {0.41F, 0.99F}}};
  for (cv::Point2f& point : landmarks) point = between_eyes + point * eye_distance;
  return landmarks;
}

cv::Mat Warp(const cv::Mat& image, Similarity transform, cv::Size size, cv::BorderTypes border) {
  const cv::Rect seen = SeenPart(image.size(), transform, size);
  cv::Mat source = image(seen);
  transform.shift = AsComplex(transform(seen.tl()));
  while (transform.Scale() < kLeastBilinearScale && CanHalve(source)) {
    source = Halved(source);
    // Pixel z of the half lies at 2 z + (1/2, 1/2) of the whole.
    transform = {2.0F * transform.factor, AsComplex(transform(cv::Point2f(0.5F, 0.5F)))};
  }
  const auto [a, t] = transform;
  cv::Mat view;
  cv::warpAffine(source, view,
                 cv::Matx23f(a.real(), -a.imag(), t.real(), a.imag(), a.real(), t.imag()), size,
                 cv::INTER_LINEAR, border);
  return view;
}

cv::Mat Resized(const cv::Mat& image, cv::Size size) {
  cv::Mat source = image;
  while (size.width < kLeastBilinearScale * source.cols &&
         size.height < kLeastBilinearScale * source.rows && CanHalve(source)) {
    source = Halved(source);
  }
  cv::Mat resized;
  cv::resize(source, resized, size, 0, 0, cv::INTER_LINEAR);
  return resized;
}

int QuarterTurnsToUpright(const Landmarks& landmarks) {
  const float angle = std::arg(FitSimilarity(landmarks, FrontalLandmarks({}, 1)).factor);
  return (cvRound(angle / (std::numbers::pi / 2)) + 4) % 4;
}

cv::Mat Turned(const cv::Mat& image, int quarter_turns) {
  if (quarter_turns == 0) return image;
  constexpr std::array kTurns = {cv::ROTATE_90_CLOCKWISE, cv::ROTATE_180,
                                 cv::ROTATE_90_COUNTERCLOCKWISE};
  cv::Mat turned;
  cv::rotate(image, turned, kTurns.at(quarter_turns - 1));
  return turned;
}

Similarity TurnOf(cv::Size image, int quarter_turns) {
  const cv::Point2f centre = cv::Point2f(image.width - 1, image.height - 1) / 2;
  return SimilarityThrough(centre,
                           quarter_turns % 2 == 0 ? centre : cv::Point2f(centre.y, centre.x),
                           std::polar(1.0F, quarter_turns * std::numbers::pi_v<float> / 2));
}

}  // namespace lintel
