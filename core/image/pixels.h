#pragma once

#include <opencv2/core/mat.hpp>

// Brings every format's pixels to one layout and one size.
namespace lintel::image {

// The scale at which to decode, in eighths, since libjpeg can decode at those directly. It is 8 up
// to a longer side of 2,560, and beyond that the least that leaves 1,920 pixels.
int ScaleInEighths(cv::Size size);

// `size` at that scale, and smaller still where that leaves a side over 2,560.
cv::Size ReducedSize(cv::Size size);

// Averages `pixels` down to `size`. Shares them if they have that size already.
cv::Mat Shrink(const cv::Mat& pixels, cv::Size size);

// Converts 8-bit grey, RGB or RGBA into new pixels. Transparency shows a mid-grey background.
cv::Mat ToBgr(const cv::Mat& pixels);

// Builds the reduced picture from rows at full size, which therefore never exist all at once.
// It starts black and rows add to it, so each pass of an interlaced file can add its own pixels
// in rows that are otherwise black.
class Canvas {
 public:
  explicit Canvas(cv::Size full_size);

  // `row` is one row in a layout that ToBgr takes. Fastest from top to bottom.
  void AddRow(int y, const cv::Mat& row);
  cv::Mat Finish();

 private:
  void Flush();

  cv::Size full_size_;
  cv::Mat reduced_;
  cv::Mat sum_;  // What is yet to be added to row `sum_y_` of `reduced_`, at full width.
  int sum_y_ = 0;
};

// ToBgr at ReducedSize, for a picture that is in memory at full size.
cv::Mat ToReducedBgr(const cv::Mat& pixels);

}  // namespace lintel::image
