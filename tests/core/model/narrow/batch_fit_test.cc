// The model against a batch fit that shares no code with it: a QR factorisation of the augmented
// system, with no inverse and no increments, in which a person is left out by fitting again.

#include <algorithm>
#include <numeric>

#include "tests/core/model/narrow/faces.h"

namespace lintel::testing {
namespace {

using Vector = std::vector<double>;
using Stored = std::map<Number, std::vector<Template>>;

double Dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector Plus(Vector a, double factor, const Vector& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

Vector Unit(const Vector& a) { return Plus(Vector(a.size()), 1 / std::sqrt(Dot(a, a)), a); }
Vector Widened(const Template& face) { return {face.begin(), face.end()}; }

Vector Mean(const std::vector<Template>& faces) {
  Vector mean(faces[0].size());
  for (const Template& face : faces) mean = Plus(mean, 1.0 / faces.size(), Unit(Widened(face)));
  return mean;
}

Vector RowOf(const std::vector<Template>& photos) {
  const Vector row = Unit(Mean(photos));
  return Widened(Template(row.begin(), row.end()));
}

// R of [sqrt(lambda) I; X'; sqrt(gamma) D'] = Q R, by Givens rotations.
class BatchFit {
 public:
  BatchFit(size_t width, const Stored& people, const Stored& generic, Number left_out)
      : r_(width, Vector(width)) {
    double lambda = 1;
    while (64 * lambda < people.size()) lambda *= 2;
    size_t images = 0;
    for (const auto& [subject, faces] : generic) images += faces.size();
    double gamma = lambda;
    for (size_t step = 64; step < images; step *= 2) gamma /= 2;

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

// A model beside the data that it was given.
struct Mirrored {
  explicit Mirrored(size_t width) : width(width), faces(width) { Rebuild(); }

  // As a restart does, but in reverse order.
  void Rebuild() {
    model = MakeNarrowLra(width, TestCalibration());
    for (Number number = last; number > 0; --number) {
      if (generic.contains(number)) model->AddGeneric(number, generic[number]);
      if (people.contains(number)) model->SetPerson(number, people[number]);
    }
  }

  Number AnyOf(const Stored& stored) {
    return std::next(stored.begin(), random() % stored.size())->first;
  }

  void Change(bool growing) {
    const unsigned dice = random() % 100;
    if (dice < 5) {
      generic[++last] = faces.Photos(faces.New(), 2 + random() % 5);
      model->AddGeneric(last, generic[last]);
    } else if (dice < 10 && !generic.empty()) {
      const Number subject = AnyOf(generic);
      generic.erase(subject);
      model->RemoveGeneric(subject);
    } else if (dice < 20 && !people.empty()) {
      const Number person = AnyOf(people);
      people[person].push_back(faces.Near(people[person][0], 0.7));
      model->SetPerson(person, people[person]);
    } else if (dice < (growing ? 50 : 70) && people.size() > 1) {
      const Number person = AnyOf(people);
      people.erase(person);
      model->RemovePerson(person);
    } else {
      // One newcomer in twenty brings the very photo of somebody else.
      const Template photo = dice >= 98 && !people.empty() ? people[AnyOf(people)][0] : faces.New();
      people[++last] = {photo};
      model->SetPerson(last, people[last]);
    }
  }

  // The largest difference from the batch fit among the five best scores for two frames.
  double ScoreError() {
    const std::vector<Template> frames = faces.Photos(people[AnyOf(people)][0], 2);
    const Ranking ranking = model->Snapshot()->Rank({.probes = frames, .candidates = 5});
    EXPECT_EQ(ranking.candidates.size(), std::min<size_t>(5, people.size()));
    const Vector best = RowOf(people.at(ranking.candidates[0].person));
    Vector cosines;
    double discount = 0;
    for (const Candidate& candidate : ranking.candidates) {
      const BatchFit fit(width, people, generic, candidate.person);
      const Vector row = RowOf(people.at(candidate.person));
      const double cosine =
          (fit.Cosine(row, Widened(frames[0])) + fit.Cosine(row, Widened(frames[1]))) / 2;
      if (!cosines.empty()) {
        discount +=
            0.4 * std::clamp(fit.Cosine(row, best), 0.0, 0.5) * std::clamp(cosine, 0.0, 0.5);
      }
      cosines.push_back(cosine);
    }
    double worst = 0;
    for (size_t i = 0; i < cosines.size(); ++i) {
      const double score = ranking.candidates[i].score;
      EXPECT_TRUE(std::isfinite(score));
      worst = std::max(worst, std::abs(score - (cosines[i] - discount) / (1 - discount)));
    }
    return worst;
  }

  size_t width;
  Faces faces;
  std::mt19937 random{7};
  Stored people;
  Stored generic;
  Number last = 0;
  std::unique_ptr<Model> model;
};

TEST(BatchFit, EqualsTenThousandChanges) {
  Mirrored gallery(48);
  double worst = 0;
  size_t largest = 0;
  for (int step = 1; step <= 10'000; ++step) {
    gallery.Change(/*growing=*/step % 5000 < 3000);
    largest = std::max(largest, gallery.people.size());
    // Mostly one increment a change; now and then a burst that is fitted as a batch.
    if (step % 2500 > 200) gallery.model->Snapshot();
    if (step % 500 == 0) worst = std::max(worst, gallery.ScoreError());
    if (step % 3700 == 0) gallery.Rebuild();
  }
  EXPECT_GT(largest, 512) << "lambda must step both ways";
  EXPECT_LT(worst, 1e-9);
  RecordProperty("largest_error", ::testing::PrintToString(worst));
}

TEST(BatchFit, EqualsIncrementsAtAwkwardWidths) {
  for (const size_t width : {2, 7, 17, 33, 256}) {
    Mirrored gallery(width);
    for (int step = 0; step < 120; ++step) {
      gallery.Change(/*growing=*/true);
      gallery.model->Snapshot();
    }
    EXPECT_LT(gallery.ScoreError(), 1e-9) << width;
  }
}

TEST(BatchFit, HistoryLeavesNoTrace) {
  Mirrored gallery(32);
  for (int step = 0; step < 1000; ++step) {
    gallery.Change(/*growing=*/true);
    gallery.model->Snapshot();
  }
  const auto lived = gallery.model->Snapshot();
  const size_t room = gallery.model->Room();
  gallery.Rebuild();
  const auto restarted = gallery.model->Snapshot();
  EXPECT_EQ(gallery.model->Room(), room);
  for (const auto& [person, photos] : gallery.people) {
    const Ranking a = lived->Rank({.probes = photos});
    const Ranking b = restarted->Rank({.probes = photos});
    EXPECT_NEAR(a.threshold, b.threshold, 1e-12);
    for (const int i : {0, 1}) {
      EXPECT_EQ(a.candidates[i].person, b.candidates[i].person);
      EXPECT_NEAR(a.candidates[i].score, b.candidates[i].score, 1e-9);
    }
  }
}

}  // namespace
}  // namespace lintel::testing
