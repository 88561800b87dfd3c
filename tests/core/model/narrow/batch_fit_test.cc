#include "tests/core/model/narrow/batch_fit.h"

namespace lintel::testing {
namespace {

// A model beside the data that it was given.
struct ModelAndData {
  explicit ModelAndData(size_t width) : width(width), faces(width) { Rebuild(); }

  // As a restart does, but in reverse order.
  void Rebuild() {
    model = MakeNarrowLra(width, TestCalibration());
    for (RecordNumber number = last; number > 0; --number) {
      if (generic.contains(number)) model->AddGeneric(number, generic[number]);
      if (people.contains(number)) model->SetPerson(number, people[number]);
    }
  }

  RecordNumber AnyOf(const Stored& stored) {
    return std::next(stored.begin(), random() % stored.size())->first;
  }

  void Change(bool growing) {
    const unsigned dice = random() % 100;
    if (dice < 5) {
      generic[++last] = faces.Photos(faces.New(), 2 + random() % 5);
      model->AddGeneric(last, generic[last]);
    } else if (dice < 10 && !generic.empty()) {
      const RecordNumber subject = AnyOf(generic);
      generic.erase(subject);
      model->RemoveGeneric(subject);
    } else if (dice < 20 && !people.empty()) {
      const RecordNumber person = AnyOf(people);
      people[person].push_back(faces.Near(people[person][0], 0.7));
      model->SetPerson(person, people[person]);
    } else if (dice < (growing ? 50 : 70) && people.size() > 1) {
      const RecordNumber person = AnyOf(people);
      people.erase(person);
      model->RemovePerson(person);
    } else {
      // One newcomer in twenty brings the very photo of somebody else.
      const Template photo = dice >= 98 && !people.empty() ? people[AnyOf(people)][0] : faces.New();
      people[++last] = {photo};
      model->SetPerson(last, people[last]);
    }
  }

  double ScoreError() {
    return BatchFitError(*model->Snapshot(), people, generic,
                         faces.Photos(people[AnyOf(people)][0], 2));
  }

  size_t width;
  Faces faces;
  std::mt19937 random{7};
  Stored people;
  Stored generic;
  RecordNumber last = 0;
  std::unique_ptr<Model> model;
};

TEST(BatchFit, EqualsTenThousandChanges) {
  ModelAndData gallery(48);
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
    ModelAndData gallery(width);
    for (int step = 0; step < 120; ++step) {
      gallery.Change(/*growing=*/true);
      gallery.model->Snapshot();
    }
    EXPECT_LT(gallery.ScoreError(), 1e-9) << width;
  }
}

TEST(BatchFit, HistoryLeavesNoTrace) {
  ModelAndData gallery(32);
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
