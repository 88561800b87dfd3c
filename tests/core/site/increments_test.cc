#include "tests/core/model/narrow/batch_fit.h"
#include "tests/core/site/site.h"

namespace lintel::testing {
namespace {

TEST(Increments, TenThousandWritesWithReopeningsEqualABatchFit) {
  SKIP_WITHOUT_EMBEDDER();
  Site site(InstalledModels());
  Stored people;
  Stored generic;
  std::mt19937 random(11);
  const auto any_of = [&](const Stored& stored) {
    return std::next(stored.begin(), random() % stored.size())->first;
  };
  std::map<RecordNumber, int> seeds;  // Of each person's face.
  double worst = 0;
  for (int step = 1; step <= 10'000; ++step) {
    const unsigned dice = random() % 100;
    if (dice < 10 && generic.size() < 20) {
      generic[Must(site.AddGeneric(step)).subject] = {site.Face(step, 0), site.Face(step, 1),
                                                      site.Face(step, 2)};
    } else if (dice < 20 && !generic.empty()) {
      const RecordNumber subject = any_of(generic);
      ASSERT_OK(DeleteGenericSubject(site.engine(), {}, Site::kGallery, subject));
      generic.erase(subject);
    } else if (dice < 30 && !people.empty()) {
      const RecordNumber person = any_of(people);
      ASSERT_OK(site.Enroll(seeds[person], step));
      people[person].push_back(site.Face(seeds[person], step));
    } else if (random() % 260 < people.size()) {
      // The gallery hovers near 128 people, where lambda steps.
      const RecordNumber person = any_of(people);
      ASSERT_OK(site.Delete(seeds[person]));
      people.erase(person);
    } else {
      ASSERT_OK(site.Enroll(step));
      const RecordNumber person = Must(site.gallery()->FindPerson(Site::Id(step)))->number;
      people[person] = {site.Face(step, 0)};
      seeds[person] = step;
    }
    if (step % 1900 == 0) site.Reopen();
    if (step % 2500 != 0) continue;
    const int seed = seeds[any_of(people)];
    worst = std::max(worst, BatchFitError(*site.gallery()->model, people, generic,
                                          {site.Face(seed, -1), site.Face(seed, -2)}));
  }
  EXPECT_LT(worst, 1e-9);
  RecordProperty("largest_error", ::testing::PrintToString(worst));
}

}  // namespace
}  // namespace lintel::testing
