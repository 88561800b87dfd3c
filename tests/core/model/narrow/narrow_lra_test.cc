#include "core/model/narrow/narrow_lra.h"

#include "core/model/decision.h"
#include "tests/support/support.h"

namespace lintel {
namespace {

TEST(NarrowLra, AdmitsMembersAndNobodyElse) {
  const auto model = MakeNarrowLra(3, {.lone_threshold = 0.55, .crowd_floor = 0.5});
  const std::vector<Template> faces = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (const Number person : {1, 2, 3}) {
    model->SetPerson(person, {&faces[person - 1], 1});
    model->Snapshot();
  }
  model->RemovePerson(1);
  const auto snapshot = model->Snapshot();
  const Ranking member = snapshot->Rank({.probes = {&faces[2], 1}});
  EXPECT_EQ(member.candidates[0].person, 3);
  EXPECT_NEAR(member.candidates[0].score, 1, 1e-9);
  EXPECT_EQ(Decide(member, 0), Refusal::kNone);
  EXPECT_EQ(Decide(snapshot->Rank({.probes = {faces.data(), 1}}), 0), Refusal::kUnknownFace);
}

}  // namespace
}  // namespace lintel
