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
    for (const double bad : {0.0, -good, 1e10, std::numeric_limits<double>::quiet_NaN()}) {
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

TEST(Calibration, ThresholdFollowsTheDocumentedFormula) {
  const auto threshold = [](GalleryTraits gallery, double rate = 0.001, bool verifying = false) {
    return TestCalibration().Threshold(gallery, rate, verifying);
  };
  EXPECT_NEAR(threshold({.people = 1}), 0.55, 1e-12);
  EXPECT_NEAR(threshold({.people = 1}, 0.01), 0.51, 1e-12);
  EXPECT_NEAR(threshold({.people = 1}, 1e-5), 0.71, 1e-12);
  EXPECT_NEAR(threshold({.people = 1, .generic_strength = 1}), 0.56, 1e-12);
  EXPECT_NEAR(threshold({.people = 5, .generic_strength = 0.5}), 0.531, 1e-12);
  EXPECT_NEAR(threshold({.people = 7, .likeness = 0.04}), 0.531, 1e-12);
  EXPECT_NEAR(threshold({.people = 7, .likeness = 0.3}), 0.54, 1e-12);
  EXPECT_NEAR(threshold({.people = 7, .likeness = -0.1}), 0.525, 1e-12);
  EXPECT_NEAR(threshold({.people = 100'000}), 0.6, 1e-5);
  EXPECT_NEAR(threshold({.people = 100'000}, 0.001, /*verifying=*/true), 0.5, 1e-5);
}

TEST(Calibration, AClaimIsNoHarderThanInAGalleryOfOne) {
  const Calibration calibration = TestCalibration();
  const GalleryTraits large{.people = 100'000};
  EXPECT_DOUBLE_EQ(calibration.Discount(large, 1, /*verifying=*/false), 0.4);
  EXPECT_NEAR(calibration.Discount(large, 1, /*verifying=*/true), 0.1, 1e-4);
  EXPECT_DOUBLE_EQ(calibration.Discount(large, 0.1, /*verifying=*/true), 0.04);
  EXPECT_EQ(calibration.Discount({.people = 2, .likeness = 0.4}, 0.2, /*verifying=*/true), 0);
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
