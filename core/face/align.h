#pragma once

#include <opencv2/core.hpp>

#include <complex>
#include <span>

#include "core/face/face.h"

namespace lintel {

// A rotation, a scaling and a shift. With points as complex numbers, z -> factor z + shift.
struct Similarity {
  std::complex<float> factor = 1;
  std::complex<float> shift = 0;

  cv::Point2f operator()(cv::Point2f point) const;
  // The box stays axis-aligned, so its sides swap if the rotation is nearer 90 than 0 or 180
  // degrees.
  Face operator()(const Face& face) const;
  Similarity Inverse() const { return {1.0F / factor, -shift / factor}; }
  float Scale() const { return std::abs(factor); }
};

// The similarity with this `factor` that maps `from` to `to`.
Similarity SimilarityThrough(cv::Point2f from, cv::Point2f to, std::complex<float> factor);

// The least-squares fit. Neither set may be a single repeated point.
Similarity FitSimilarity(std::span<const cv::Point2f> from, std::span<const cv::Point2f> to);

// An average frontal face, with its eyes level, `eye_distance` apart and midway at `between_eyes`.
Landmarks FrontalLandmarks(cv::Point2f between_eyes, float eye_distance);

// Resamples the image through `transform` into a picture of `size`. It reads only the pixels that
// land there, and averages when it shrinks, so a face gives the same crop at any resolution.
cv::Mat Warp(const cv::Mat& image, Similarity transform, cv::Size size, cv::BorderTypes border);

// Resizes the whole image. Like Warp, it averages when it shrinks.
cv::Mat Resized(const cv::Mat& image, cv::Size size);

// The clockwise quarter turns, 0 to 3, that bring a face nearest to upright.
int QuarterTurnsToUpright(const Landmarks& landmarks);

cv::Mat Turned(const cv::Mat& image, int quarter_turns);

// Maps a point of an image of this size to the same point in Turned(image, quarter_turns).
Similarity TurnOf(cv::Size image, int quarter_turns);

}  // namespace lintel
