#include "core/model/narrow/calibration.h"

#include <limits>

#include "tests/core/model/narrow/faces.h"

namespace lintel::testing {
namespace {

TEST(Calibration, NamesTheConstantThatIsWrong) {
  const auto expect_refused = [](const auto& constants, const std::string& name) {
    const auto result = Calibration::From(constants);
    EXPECT_REASON(result, "CALIBRATION_INVALID") << name;
    EXPECT_NE(result.status().ToString().find(name), std::string::npos) << result.status();
  };
  for (const auto& [name, good] : TestConstants()) {
    auto constants = TestConstants();
    for (const double bad : {name.ends_with("_weight") ? -1e-9 : 0.0, -good, 1e10,
                             std::numeric_limits<double>::quiet_NaN()}) {
      constants[name] = bad;
      expect_refused(constants, name);
    }
    constants.erase(name);
    expect_refused(constants, name);
  }
  for (const std::string name : {"min_rate", "crowd_threshold", "misspelt"}) {
    auto constants = TestConstants();
    constants[name] = 0.9;
    expect_refused(constants, name);
  }
}

TEST(Calibration, GivesBackItsConstants) {
  EXPECT_EQ(TestCalibration().Constants(), TestConstants());
}

TEST(Calibration, ThresholdFollowsTheDocumentedFormula) {
  const auto threshold = [](GalleryTraits gallery, Query query = {}) {
    return TestCalibration().Threshold(gallery, query);
  };
  EXPECT_NEAR(threshold({.people = 1}), 0.55, 1e-12);
  EXPECT_NEAR(threshold({.people = 1}, {.false_accept_rate = 0.01}), 0.51, 1e-12);
  EXPECT_NEAR(threshold({.people = 1}, {.false_accept_rate = 1e-5}), 0.71, 1e-12);
  EXPECT_NEAR(threshold({.people = 1}, {.degradation = 0.5}), 0.6, 1e-12);
  EXPECT_NEAR(threshold({.people = 1, .generic_strength = 1}), 0.56, 1e-12);
  EXPECT_NEAR(threshold({.people = 5, .generic_strength = 0.5}), 0.531, 1e-12);
  EXPECT_EQ(threshold({.people = 4, .likeness = 0.1}), threshold({.people = 4}));
  const double at_forty = threshold({.people = 40});
  EXPECT_NEAR(threshold({.people = 40, .likeness = 0.04}), at_forty + 0.006, 1e-12);
  EXPECT_NEAR(threshold({.people = 40, .likeness = 0.3}), at_forty + 0.015, 1e-12);
  EXPECT_EQ(threshold({.people = 40, .likeness = -0.1}), at_forty);
  EXPECT_NEAR(threshold({.people = 40'000}), 0.66, 1e-5);
  EXPECT_NEAR(threshold({.people = 100'000, .likeness = 0.1}, {.claimed = 1}), 0.5, 1e-5);
}

TEST(Calibration, SaysWhereItExtrapolates) {
  const Calibration calibration = TestCalibration();
  EXPECT_FALSE(calibration.Extrapolates(0, 0.001));
  EXPECT_FALSE(calibration.Extrapolates(1000, 0.001));
  EXPECT_FALSE(calibration.Extrapolates(100, 0.0001));
  EXPECT_TRUE(calibration.Extrapolates(1001, 0.01));
  EXPECT_TRUE(calibration.Extrapolates(101, 0.0001));
  EXPECT_TRUE(calibration.Extrapolates(1, 0.00001));
}

TEST(Calibration, PlainlyDifferentGoesByTheMeanCosine) {
  const Calibration calibration = TestCalibration();
  const std::vector<Template> own = {{2, 0, 0}, {0, 1, 0}};
  EXPECT_FALSE(calibration.PlainlyDifferent({0.35, 0.35, 0.869}, own));
  EXPECT_TRUE(calibration.PlainlyDifferent({0.6, 0, 0.8}, own));
  EXPECT_FALSE(calibration.PlainlyDifferent({0.6, 0, 0.8}, {own.data(), 1}));
  EXPECT_FALSE(calibration.PlainlyDifferent({0, 0, 1}, {}));
}

}  // namespace
}  // namespace lintel::testing
