#pragma once

#include <opencv2/core/mat.hpp>

#include "core/face/face.h"

// The part of a frame around a face, in which a print shows its edges and the hands that hold it.
namespace lintel {

// The frame less the black bars that pad it to another shape. It always holds the middle of `face`.
cv::Rect WithoutBlackBars(const cv::Mat& bgr, const cv::Rect2f& face);

// Whether a picture of this size shows enough around the face. With less, prints begin to pass.
bool HasRoomAround(const cv::Rect2f& face, cv::Size picture);

// The square around the face, `context` times its side, shifted and shrunk to fit the picture. In a
// narrow picture it may reach past the long edges, because live faces fail in too small a square.
cv::Rect ContextSquare(const cv::Rect2f& face, double context, cv::Size picture);

// That square at `side` pixels, with the picture mirrored beyond its edges. It is sampled without
// averaging, as the liveness networks' training photos were: they read the texture that this keeps.
cv::Mat SampleAround(const cv::Mat& picture, const cv::Rect2f& face, double context, int side);

// SampleAround, with sensor noise removed. `noise` is its standard deviation, in grey levels.
// Sampling without averaging keeps all the noise, which makes live faces and prints look alike.
cv::Mat SampleWithoutNoise(const cv::Mat& picture, const cv::Rect2f& face, double context, int side,
                           double noise);

}  // namespace lintel
