#include "core/image/pixels.h"

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cstdint>

namespace lintel::image {
namespace {

constexpr int kLeastReducedSide = 1920;
constexpr int kMostReducedSide = 2560;
constexpr int kBackground = 128;

int DivideUp(int a, int b) { return (a + b - 1) / b; }

cv::Mat OverBackground(const cv::Mat& rgba) {
  cv::Mat bgr(rgba.size(), CV_8UC3);
  for (int y = 0; y < rgba.rows; ++y) {
    const auto* in = rgba.ptr<uint8_t>(y);
    auto* out = bgr.ptr<uint8_t>(y);
    for (int x = rgba.cols; x > 0; --x, in += 4, out += 3) {
      const unsigned alpha = in[3];
      const unsigned behind = kBackground * (255 - alpha) + 127;
      for (int c = 0; c < 3; ++c) out[c] = (in[2 - c] * alpha + behind) / 255;
    }
  }
  return bgr;
}

}  // namespace

int ScaleInEighths(cv::Size size) {
  const int side = std::max(size.width, size.height);
  return side <= kMostReducedSide ? 8 : DivideUp(8 * kLeastReducedSide, side);
}

cv::Size ReducedSize(cv::Size size) {
  const int side = std::max(size.width, size.height);
  const int eighths = ScaleInEighths(size);
  if (side * eighths > 8 * kMostReducedSide) {
    return {DivideUp(size.width * kMostReducedSide, side),
            DivideUp(size.height * kMostReducedSide, side)};
  }
  return {DivideUp(size.width * eighths, 8), DivideUp(size.height * eighths, 8)};
}

cv::Mat Shrink(const cv::Mat& pixels, cv::Size size) {
  if (pixels.size() == size) return pixels;
  cv::Mat small;
  cv::resize(pixels, small, size, 0, 0, cv::INTER_AREA);
  return small;
}

cv::Mat ToBgr(const cv::Mat& pixels) {
  if (pixels.channels() == 4) return OverBackground(pixels);
  cv::Mat bgr;
  cv::cvtColor(pixels, bgr, pixels.channels() == 1 ? cv::COLOR_GRAY2BGR : cv::COLOR_RGB2BGR);
  return bgr;
}

Canvas::Canvas(cv::Size full_size)
    : full_size_(full_size),
      reduced_(cv::Mat::zeros(ReducedSize(full_size), CV_8UC3)),
      sum_(cv::Mat::zeros(1, full_size.width, CV_32FC3)) {}

void Canvas::AddRow(int y, const cv::Mat& row) {
  const cv::Mat bgr = ToBgr(row);
  if (reduced_.size() == full_size_) {
    reduced_.row(y) += bgr;
    return;
  }
  // With heights H (full) and h (reduced), measure in units of 1 / (H h) of the picture. Full row
  // y covers [y h, (y + 1) h), reduced row r covers [r H, (r + 1) H), and the weight of y in r is
  // their overlap divided by H.
  const int full = full_size_.height;
  const int top = y * reduced_.rows;
  const int bottom = top + reduced_.rows;
  cv::Mat values;
  bgr.convertTo(values, CV_32F);
  for (int r = top / full; r * full < bottom; ++r) {
    if (r != sum_y_) Flush();
    sum_y_ = r;
    const int overlap = std::min(bottom, (r + 1) * full) - std::max(top, r * full);
    cv::scaleAdd(values, static_cast<double>(overlap) / full, sum_, sum_);
  }
}

void Canvas::Flush() {
  cv::Mat row;
  Shrink(sum_, {reduced_.cols, 1}).convertTo(row, CV_8U);
  reduced_.row(sum_y_) += row;
  sum_ = cv::Scalar();
}

cv::Mat Canvas::Finish() {
  Flush();
  return reduced_;
}

cv::Mat ToReducedBgr(const cv::Mat& pixels) {
  if (ReducedSize(pixels.size()) == pixels.size()) return ToBgr(pixels);
  Canvas canvas(pixels.size());
  for (int y = 0; y < pixels.rows; ++y) canvas.AddRow(y, pixels.row(y));
  return canvas.Finish();
}

}  // namespace lintel::image
