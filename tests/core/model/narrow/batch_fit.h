#pragma once

#include <algorithm>
#include <numeric>

#include "core/model/narrow/row_table.h"
#include "tests/core/model/narrow/faces.h"

// A batch fit that shares no algebra with the model: a QR factorisation of the augmented system,
// with no inverse and no increments, in which a person is left out by fitting again.
namespace lintel::testing {

using Vector = std::vector<double>;
using Stored = std::map<RecordNumber, std::vector<Template>>;

inline double Dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline Vector Plus(Vector a, double factor, const Vector& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

inline Vector Unit(const Vector& a) { return Plus(Vector(a.size()), 1 / std::sqrt(Dot(a, a)), a); }
inline Vector Widened(const Template& face) { return {face.begin(), face.end()}; }

inline Vector Mean(const std::vector<Template>& faces) {
  Vector mean(faces[0].size());
  for (const Template& face : faces) mean = Plus(mean, 1.0 / faces.size(), Unit(Widened(face)));
  return mean;
}

inline Vector RowOf(const std::vector<Template>& photos) {
  const Vector row = Unit(Mean(photos));
  RowTable rounded(row.size());
  rounded.Set(0, 1, Template(row.begin(), row.end()));
  return Widened(rounded.Row(0));
}

// R of [sqrt(lambda) I; X'; sqrt(gamma) D'] = Q R, by Givens rotations.
class BatchFit {
 public:
  BatchFit(size_t width, const Stored& people, const Stored& generic, RecordNumber left_out)
      : r_(width, Vector(width)) {
    double lambda = 1;
    while (64 * lambda < people.size()) lambda *= 2;
    size_t images = 0;
    for (const auto& [subject, faces] : generic) images += faces.size();
    double gamma = lambda;
    for (size_t step = 256; step < images; step *= 2) gamma /= 2;

    for (size_t i = 0; i < width; ++i) r_[i][i] = std::sqrt(lambda);
    for (const auto& [person, photos] : people) {
      if (person != left_out) RotateIn(RowOf(photos));
    }
    for (const auto& [subject, faces] : generic) {
      const Vector mean = Mean(faces);
      for (const Template& face : faces) {
        RotateIn(Plus(Vector(width), std::sqrt(gamma), Plus(Unit(Widened(face)), -1, mean)));
      }
    }
  }

  double Cosine(const Vector& a, const Vector& b) const {
    return Dot(Unit(Whitened(a)), Unit(Whitened(b)));
  }

 private:
  void RotateIn(Vector row) {
    for (size_t i = 0; i < row.size(); ++i) {
      Vector& upper = r_[i];
      const double length = std::hypot(upper[i], row[i]);
      const double c = upper[i] / length;
      const double s = row[i] / length;
      for (size_t j = i; j < row.size(); ++j) {
        const double above = upper[j];
        upper[j] = c * above + s * row[j];
        row[j] = c * row[j] - s * above;
      }
    }
  }

  // Solves R'z = v.
  Vector Whitened(Vector v) const {
    for (size_t i = 0; i < v.size(); ++i) {
      for (size_t j = 0; j < i; ++j) v[i] -= r_[j][i] * v[j];
      v[i] /= r_[i][i];
    }
    return v;
  }

  std::vector<Vector> r_;
};

// The largest difference from the batch fit among the five best scores for two frames.
inline double BatchFitError(const ModelSnapshot& model, const Stored& people, const Stored& generic,
                            const std::vector<Template>& frames) {
  const size_t width = frames[0].size();
  const Ranking ranking = model.Rank({.probes = frames, .candidates = 5});
  EXPECT_EQ(ranking.candidates.size(), std::min<size_t>(5, people.size()));
  double worst = 0;
  for (const Candidate& candidate : ranking.candidates) {
    const BatchFit fit(width, people, generic, candidate.person);
    const Vector row = RowOf(people.at(candidate.person));
    const double cosine =
        (fit.Cosine(row, Widened(frames[0])) + fit.Cosine(row, Widened(frames[1]))) / 2;
    EXPECT_TRUE(std::isfinite(candidate.score));
    worst = std::max(worst, std::abs(candidate.score - cosine));
  }
  return worst;
}

}  // namespace lintel::testing
