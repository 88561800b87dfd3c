#include "core/model/quad_tree/random_quad_tree.h"

#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <map>
#include <vector>

#include "core/model/decision.h"
#include "core/model/quad_tree/quad_tree.h"
#include "tests/core/model/wide/synthetic_faces.h"
#include "tests/support/support.h"

namespace lintel {
namespace {

using testing::RankEveryone;

class RandomQuadTreeTest : public ::testing::Test {
 protected:
  void Enrol(int count, int photos, float noise = 0.4F) {
    for (RecordNumber person = 1; person <= count; ++person) {
      truth[person] = faces.Person();
      model->SetPerson(person, people[person] = faces.Photos(truth[person], photos, noise));
    }
  }

  void ExpectMembersInAndStrangersOut() {
    for (const auto& [person, face] : truth) {
      const Ranking ranking = RankEveryone(*model, faces.Photo(face));
      EXPECT_EQ(ranking.candidates[0].person, person);
      EXPECT_EQ(Decide(ranking, 0), Refusal::kNone);
      EXPECT_EQ(Decide(RankEveryone(*model, faces.Person()), 0), Refusal::kUnknownFace);
    }
  }

  testing::SyntheticFaces faces{kTreeTemplateSize};
  std::map<RecordNumber, Template> truth;
  std::map<RecordNumber, std::vector<Template>> people;
  std::unique_ptr<Model> model = MakeRandomQuadTree({.trees = 3});
};

TEST_F(RandomQuadTreeTest, MatchesFromOnePhotoSeveralOrCopiesOfOne) {
  Enrol(12, 1);
  ExpectMembersInAndStrangersOut();
  Enrol(12, 3);
  ExpectMembersInAndStrangersOut();
  Enrol(12, 3, 0);
  ExpectMembersInAndStrangersOut();
  model->SetPerson(1, faces.Photos(truth[1], 2));
  ExpectMembersInAndStrangersOut();
}

TEST_F(RandomQuadTreeTest, MatchesInAGalleryLargeEnoughToBeCondensed) {
  model = MakeRandomQuadTree({.trees = 1});
  Enrol(20, 13);
  ExpectMembersInAndStrangersOut();
}

TEST_F(RandomQuadTreeTest, RefusesWhenTheVoteAndLraDisagree) {
  Enrol(12, 1);
  // Equalising leaves nothing of a few huge values, which are all that LRA sees.
  Template spiked = truth[1];
  Template probe = truth[2];
  spiked[0] = probe[0] = 10;
  model->SetPerson(1, std::vector(1, testing::SyntheticFaces::Mix(spiked, spiked, 0)));
  const Ranking ranking = RankEveryone(*model, testing::SyntheticFaces::Mix(probe, probe, 0));
  EXPECT_EQ(ranking.candidates[0].person, 2);
  EXPECT_EQ(ranking.candidates[1].person, 1);
  EXPECT_GT(ranking.candidates[1].score, ranking.threshold);
  EXPECT_NE(Decide(ranking, 0), Refusal::kNone);
}

TEST_F(RandomQuadTreeTest, AnswersDoNotDependOnHistoryOrOnWhoAsksFirst) {
  Enrol(12, 2);
  const auto other = MakeRandomQuadTree({.trees = 3});
  other->SetPerson(99, faces.Photos(faces.Person(), 2));
  for (RecordNumber person = 12; person > 0; --person) other->SetPerson(person, people[person]);
  other->RemovePerson(99);
  const auto snapshot = other->Snapshot();
  const std::vector<Template> strangers = faces.Photos(faces.Person(), 8, 3);
  std::vector<std::future<Ranking>> answers;
  answers.reserve(strangers.size());
  for (const Template& stranger : strangers) {
    answers.push_back(std::async(std::launch::async, [&snapshot, &stranger] {
      return snapshot->Rank({.probes = {&stranger, 1}});
    }));
  }
  for (size_t i = 0; i < strangers.size(); ++i) {
    const Ranking answer = answers[i].get();
    const Ranking expected = RankEveryone(*model, strangers[i]);
    EXPECT_EQ(answer.candidates.size(), 2);
    EXPECT_EQ(answer.candidates[0].person, expected.candidates[0].person);
    EXPECT_EQ(answer.candidates[0].score, expected.candidates[0].score);
  }
}

TEST_F(RandomQuadTreeTest, ASnapshotFitsTheTemplatesOfItsOwnMoment) {
  Enrol(3, 2);
  const auto before = model->Snapshot();
  model->SetPerson(2, people[2]);
  EXPECT_EQ(model->Snapshot(), before);
  model->RemovePerson(2);
  EXPECT_NE(RankEveryone(*model, truth[2]).candidates[0].person, 2);
  model.reset();
  EXPECT_EQ(before->Rank({.probes = faces.Photos(truth[2], 3)}).candidates[0].person, 2);
}

TEST_F(RandomQuadTreeTest, DegenerateGalleriesRankFinitelyAndMatchNobody) {
  const Template face = faces.Person();
  EXPECT_TRUE(RankEveryone(*model, face).candidates.empty());
  for (const int photos : {1, 2}) {
    model->SetPerson(1, faces.Photos(face, photos));
    const Ranking alone = RankEveryone(*model, face);
    EXPECT_EQ(alone.candidates.at(0).person, 1);
    EXPECT_EQ(Decide(alone, 0), Refusal::kGalleryTooSmall);
  }
  for (RecordNumber person = 1; person <= 12; ++person) model->SetPerson(person, {&face, 1});
  const Ranking clones = RankEveryone(*model, face);
  EXPECT_NEAR(clones.candidates[0].score, 1 / 12.01, 1e-6);
  EXPECT_NE(Decide(clones, 0), Refusal::kNone);
}

TEST_F(RandomQuadTreeTest, WorksAtTheEndsOfEveryOption) {
  for (const QuadTreeOptions options : {QuadTreeOptions{1, 0, 0}, {2, 2, 1}}) {
    ASSERT_OK(Validate(options));
    model = MakeRandomQuadTree(options);
    Enrol(10, 2);
    ExpectMembersInAndStrangersOut();
  }
}

TEST_F(RandomQuadTreeTest, RoomCountsEveryTemplate) {
  Enrol(3, 2);
  model->AddGeneric(50, faces.Photos(faces.Person(), 4));
  EXPECT_EQ(model->Room(), 2048 - 10);
  model->RemoveGeneric(50);
  EXPECT_EQ(model->Room(), 2048 - 6);
}

TEST(QuadTreeOptions, ARefusalNamesTheField) {
  EXPECT_OK(Validate(QuadTreeOptions{}));
  const std::multimap<std::string, QuadTreeOptions> refused = {
      {"trees is 0", {.trees = 0}},
      {"trees is 65", {.trees = 65}},
      {"alpha is 1", {.alpha = 1}},
      {"alpha is -0.1", {.alpha = -0.1}},
      {"alpha is nan", {.alpha = NAN}},
      {"split_threshold is 1.5", {.split_threshold = 1.5}},
      {"split_threshold is nan", {.split_threshold = NAN}}};
  for (const auto& [message, options] : refused) {
    EXPECT_REASON(Validate(options), "INVALID_OPTIONS");
    EXPECT_THAT(std::string(Validate(options).message()), ::testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace lintel
