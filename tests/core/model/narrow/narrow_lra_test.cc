#include "core/model/narrow/narrow_lra.h"

#include <algorithm>
#include <thread>

#include "core/model/decision.h"
#include "tests/core/model/narrow/faces.h"

namespace lintel::testing {
namespace {

class NarrowLraTest : public ::testing::Test {
 protected:
  static constexpr size_t kWidth = 128;

  // People are numbered from 1 in the order of enrolment.
  RecordNumber Enrol(const Template& face) {
    enrolled.push_back(face);
    model->SetPerson(enrolled.size(), {&face, 1});
    return enrolled.size();
  }
  void EnrolAll(const std::vector<Template>& people) {
    for (const Template& face : people) Enrol(face);
  }
  void EnrolUnrelated(size_t count) { EnrolAll(faces.Photos(Template(kWidth), count, 0)); }

  Ranking Rank(const Template& probe, size_t candidates = 2) {
    return model->Snapshot()->Rank({.probes = {&probe, 1}, .candidates = candidates});
  }
  size_t Admitted(const std::vector<Template>& probes) {
    return std::ranges::count(probes, Refusal::kNone,
                              [&](const Template& probe) { return Decide(Rank(probe), 0); });
  }

  Faces faces{kWidth};
  std::unique_ptr<Model> model = MakeNarrowLra(kWidth, TestCalibration());
  std::vector<Template> enrolled;
};

TEST_F(NarrowLraTest, AnEmptyGalleryKnowsNobody) {
  const Template face = faces.New();
  EXPECT_EQ(Decide(Rank(face), 0), Refusal::kUnknownFace);
  const RecordNumber person = Enrol(face);
  EXPECT_EQ(Decide(Rank(face), 0), Refusal::kNone);
  model->RemovePerson(person);
  EXPECT_TRUE(Rank(face).candidates.empty());
  Enrol(faces.New());
  EXPECT_EQ(Decide(Rank(face), 0), Refusal::kUnknownFace);
}

TEST_F(NarrowLraTest, DoesNotCollapseAsPeoplePassTheTemplateSize) {
  for (const size_t size : {kWidth - 1, kWidth, kWidth + 1, 5 * kWidth}) {
    EnrolUnrelated(size - enrolled.size());
    for (RecordNumber person = 1; person <= 20; ++person) {
      const Ranking ranking = Rank(faces.Near(enrolled[person - 1], 0.75));
      EXPECT_EQ(ranking.candidates[0].person, person);
      EXPECT_EQ(Decide(ranking, 0), Refusal::kNone) << size;
    }
    EXPECT_NEAR(Rank(enrolled[0]).candidates[0].score, 1, 1e-6);
    EXPECT_EQ(Admitted(faces.Photos(Template(kWidth), 20, 0)), 0);
  }
}

TEST_F(NarrowLraTest, KeepsOutStrangersWhoShareTheLookOfTheSite) {
  // Any two of these faces have a cosine of about 0.56, which is above every threshold.
  const Template look = faces.New();
  EnrolAll(faces.Photos(look, 30, 0.75));
  EXPECT_EQ(Admitted(faces.Photos(look, 100, 0.75)), 0);
  EXPECT_EQ(Admitted(faces.Photos(enrolled[0], 20, 0.9)), 20);
}

TEST_F(NarrowLraTest, APoorPictureMustMatchBetter) {
  Enrol(faces.New());
  const Template probe = faces.Near(enrolled[0], 0.6);
  const auto snapshot = model->Snapshot();
  EXPECT_EQ(Decide(snapshot->Rank({.probes = {&probe, 1}}), 0), Refusal::kNone);
  EXPECT_EQ(Decide(snapshot->Rank({.probes = {&probe, 1}, .degradation = 1.5}), 0),
            Refusal::kUnknownFace);
}

TEST_F(NarrowLraTest, MorePhotosRaiseTheirOwnersScore) {
  EnrolUnrelated(20);
  const std::vector<Template> photos = faces.Photos(enrolled[0], 100, 0.75);
  const std::vector<Template> probes = faces.Photos(enrolled[0], 30, 0.75);
  double previous = 0;
  for (const size_t count : {1, 5, 20, 100}) {
    model->SetPerson(1, std::span(photos).first(count));
    const Candidate best = model->Snapshot()->Rank({.probes = probes}).candidates[0];
    EXPECT_EQ(best.person, 1);
    EXPECT_GT(best.score, previous) << count;
    previous = best.score;
  }
}

TEST_F(NarrowLraTest, EnrollingARefusedFrameCuresAPoorBadgePhoto) {
  EnrolUnrelated(10);
  const Template badge = enrolled[0];
  const Template at_the_door = faces.Near(badge, 0.45);
  const std::vector<Template> frames = faces.Photos(at_the_door, 20, 0.97);
  ASSERT_LT(Admitted(frames), 5);
  ASSERT_FALSE(TestCalibration().PlainlyDifferent(at_the_door, {&badge, 1}));
  ASSERT_FALSE(model->Snapshot()->IsAnotherPerson(at_the_door, {&badge, 1}));
  model->SetPerson(1, std::vector{badge, at_the_door});
  EXPECT_EQ(Admitted(frames), 20);
  EXPECT_EQ(Admitted({badge}), 1);
}

TEST_F(NarrowLraTest, AFaceThatSharesOnlyTheSitesLookIsAnotherPerson) {
  const Template look = faces.New();
  EnrolAll(faces.Photos(look, 20, 0.7));
  const std::span own(enrolled.data(), 1);
  for (const Template& stranger : faces.Photos(look, 20, 0.7)) {
    ASSERT_FALSE(TestCalibration().PlainlyDifferent(stranger, own));
    EXPECT_TRUE(model->Snapshot()->IsAnotherPerson(stranger, own));
    EXPECT_FALSE(model->Snapshot()->IsAnotherPerson(faces.Near(own[0], 0.7), own));
  }
}

TEST_F(NarrowLraTest, GenericLearningCancelsALightAndRemovalUndoesIt) {
  const Template light = faces.New();
  const auto lit = [&](Template face) {
    for (size_t i = 0; i < kWidth; ++i) face[i] += 2 * light[i];
    return face;
  };
  EnrolUnrelated(5);
  const Template probe = lit(enrolled[0]);
  const Ranking before = Rank(probe);
  ASSERT_EQ(Decide(before, 0), Refusal::kUnknownFace);
  for (RecordNumber subject = 100; subject < 120; ++subject) {
    const Template face = faces.New();
    model->AddGeneric(subject, std::vector{face, lit(face)});
  }
  EXPECT_EQ(Decide(Rank(probe), 0), Refusal::kNone);
  EXPECT_EQ(Rank(probe).candidates[0].person, 1);
  for (RecordNumber subject = 100; subject < 120; ++subject) model->RemoveGeneric(subject);
  EXPECT_NEAR(Rank(probe).candidates[0].score, before.candidates[0].score, 1e-12);
  EXPECT_EQ(Rank(probe).threshold, before.threshold);
}

TEST_F(NarrowLraTest, TheSameFaceTwiceIsTooCloseToCallAndRanksByNumber) {
  const Template face = faces.New();
  for (RecordNumber person = 70; person > 0; --person) model->SetPerson(person, {&face, 1});
  const Ranking ranking = Rank(face, 100);
  EXPECT_EQ(Decide(ranking, 0), Refusal::kTooCloseToCall);
  ASSERT_EQ(ranking.candidates.size(), 70);
  EXPECT_EQ(ranking.candidates[0].person, 1);
  EXPECT_EQ(ranking.candidates[1].person, 2);
}

TEST_F(NarrowLraTest, VerifyRefusesAClaimWhenSomebodyElseScoresHigher) {
  EnrolUnrelated(5);
  const RecordNumber sibling = Enrol(faces.Near(enrolled[0], 0.7));
  const auto verify = [&](RecordNumber claimed) {
    return Decide(model->Snapshot()->Rank({.probes = {enrolled.data(), 1}, .claimed = claimed}),
                  claimed);
  };
  EXPECT_EQ(verify(1), Refusal::kNone);
  EXPECT_EQ(verify(sibling), Refusal::kNotTheClaimedPerson);
}

TEST_F(NarrowLraTest, OneLuckyFrameDoesNotCarryAnApproach) {
  Enrol(faces.New());
  const std::vector<Template> frames = {faces.Near(enrolled[0], 0.7), faces.Near(enrolled[0], 0.3),
                                        faces.Near(enrolled[0], 0.3)};
  ASSERT_EQ(Admitted(frames), 1);
  EXPECT_EQ(Decide(model->Snapshot()->Rank({.probes = frames}), 0), Refusal::kUnknownFace);
}

TEST_F(NarrowLraTest, AskingForMoreCandidatesChangesNeitherOfTheFirstTwo) {
  EnrolUnrelated(150);
  for (int trial = 0; trial < 20; ++trial) {
    const Template probe = faces.New();
    const auto few = Rank(probe, 0).candidates;
    const auto many = Rank(probe, 100).candidates;
    ASSERT_EQ(few.size(), 2);
    ASSERT_EQ(many.size(), 100);
    EXPECT_TRUE(std::ranges::is_sorted(many, std::greater(), &Candidate::score));
    for (const int i : {0, 1}) {
      EXPECT_EQ(few[i].person, many[i].person);
      EXPECT_NEAR(few[i].score, many[i].score, 1e-12);
    }
  }
}

TEST_F(NarrowLraTest, AZeroTemplateMatchesNobody) {
  const Template zero(kWidth);
  Enrol(zero);
  EnrolUnrelated(3);
  EXPECT_EQ(Decide(Rank(zero), 0), Refusal::kUnknownFace);
  EXPECT_EQ(Rank(zero).candidates[0].score, 0);
  EXPECT_EQ(Admitted({enrolled[1]}), 1);
}

TEST_F(NarrowLraTest, ASnapshotIsUnmovedByWritesAndOutlivesItsModel) {
  EnrolUnrelated(100);
  const auto snapshot = model->Snapshot();
  const Query query{.probes = {&enrolled[40], 1}};
  const Candidate second = snapshot->Rank(query).candidates[1];
  const auto expect_unmoved = [&] {
    const Ranking ranking = snapshot->Rank(query);
    EXPECT_EQ(ranking.candidates[0].person, 41);
    EXPECT_EQ(ranking.candidates[1].person, second.person);
    EXPECT_EQ(ranking.candidates[1].score, second.score);
  };
  std::thread reader([&] {
    for (int i = 0; i < 50; ++i) expect_unmoved();
  });
  for (RecordNumber person = 1; person <= 100; ++person) {
    model->RemovePerson(person);
    model->SetPerson(person + 100, faces.Photos(faces.New(), 1));
    model->Snapshot();
  }
  model.reset();
  reader.join();
  expect_unmoved();
}

TEST_F(NarrowLraTest, RoomCountsPeopleAndGenericImages) {
  EXPECT_EQ(model->Room(), 2'000'000);
  model->SetPerson(1, faces.Photos(faces.New(), 9));
  model->AddGeneric(2, faces.Photos(faces.New(), 4));
  EXPECT_EQ(model->Room(), 2'000'000 - 5);
  model->RemovePerson(1);
  model->RemoveGeneric(2);
  EXPECT_EQ(model->Room(), 2'000'000);
}

}  // namespace
}  // namespace lintel::testing
