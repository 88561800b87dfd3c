#include "core/inference/network.h"

#include <gmock/gmock.h>

#include <fstream>
#include <thread>
#include <utility>
#include <vector>

#include "tests/core/inference/echo_model.h"
#include "tests/support/support.h"

namespace lintel::testing {
namespace {

using ::testing::HasSubstr;

absl::StatusOr<std::shared_ptr<const Network>> LoadAt16(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Manifest manifest, ReadManifest(path));
  ASSIGN_OR_RETURN(const Networks::List loaded, Networks().Load(manifest, {{{16, 16}}}));
  return loaded[0];
}

void ExpectUnusable(const std::filesystem::path& manifest, const std::string& cause) {
  const absl::Status status = LoadAt16(manifest).status();
  EXPECT_REASON(status, "MODEL_MISSING");
  EXPECT_THAT(status.ToString(), HasSubstr(cause));
  EXPECT_THAT(status.ToString(), HasSubstr("make build"));
}

TEST(Network, FollowsTheInputConvention) {
  const TempFolder folder;
  cv::Mat3b image(16, 16, {0, 100, 200});
  image(1, 2) = {50, 150, 250};
  const std::vector<float> planes =
      Must(Must(LoadAt16(WriteEchoModel(folder.path())))->Run(image))[0];
  ASSERT_EQ(planes.size(), 3 * 256);
  EXPECT_NEAR(planes[0], 2, 1e-6);
  EXPECT_NEAR(planes[18], 3, 1e-6);
  EXPECT_NEAR(planes[256 + 18], 1, 1e-6);
  EXPECT_NEAR(planes[512 + 18], -1, 1e-6);
}

TEST(Network, GivesEachOfManyCallersItsOwnAnswerWhileItIsBeingPrepared) {
  const TempFolder folder;
  Networks networks;
  const auto network = Must(networks.Load(Must(ReadManifest(WriteEchoModel(folder.path()))),
                                          {{.input_size = {16, 16}, .lazy = true}}))[0];
  std::vector<std::jthread> callers;
  for (const int level : {0, 50, 100, 150, 200, 250}) {
    callers.emplace_back([&network, level] {
      const cv::Mat image(16, 16, CV_8UC3, cv::Scalar::all(level));
      for (int i = 0; i < 300; ++i) {
        ASSERT_NEAR(Must(network->Run(image))[0].back(), (level - 100) / 50.0, 1e-6);
      }
    });
  }
  EXPECT_OK(networks.Prepare(8));
}

TEST(Network, RefusesAnOutputThatIsNotFinite) {
  const TempFolder folder;
  const auto network =
      Must(LoadAt16(WriteEchoModel(folder.path(), R"({"input": {"deviation": 1e-300}})")));
  EXPECT_REASON(network->Run(cv::Mat3b(16, 16, {1, 2, 3})), "INFERENCE_FAILED");
}

TEST(Network, RefusesFilesThatAreChangedAbsentOrNoModel) {
  const TempFolder folder;
  const std::filesystem::path manifest = WriteEchoModel(folder.path());
  std::ofstream(folder.path() / "echo.xml", std::ios::app) << "\n";
  ExpectUnusable(manifest, "wrong SHA-256");
  std::filesystem::remove(folder.path() / "echo.xml");
  ExpectUnusable(manifest, "cannot read");
  ExpectUnusable(WriteEchoModel(folder.path(), "{}", "not a graph"), "Model echo");
}

TEST(Manifest, NamesWhatIsWrongWithIt) {
  const TempFolder folder;
  for (const auto& [patch, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"role": "oracle"})", "role must be"},
           {R"({"files": []})", "files must be"},
           {R"({"input": null})", "'input' not found"},
           {R"({"input": {"channels": "YUV"}})", "RGB or BGR"},
           {R"({"input": {"side": 100000}})", "16 to 1024"},
           {R"({"input": {"deviation": 0}})", "positive"},
           {R"({"alignment": [[0.3, 0.4]]})", "5 points"},
           {R"({"alignment": [[38, 51], [73, 51], [56, 71], [41, 92], [70, 92]]})", "fractions"},
           {R"({"alignment": [[0.7, 0.4], [0.3, 0.4], [0.5, 0.6], [0.6, 0.8], [0.4, 0.8]]})",
            "left"},
           {R"({"calibration": {"floor": "high"}})", "must be number"},
           {R"({"convert": "minifasnet"})", "echo.receipt"}}) {
    ExpectUnusable(WriteEchoModel(folder.path(), patch), cause);
  }
  std::ofstream(folder.path() / "echo.json") << "{";
  ExpectUnusable(folder.path() / "echo.json", "parse error");
}

TEST(Manifest, FingerprintFollowsWhatChangesTemplates) {
  const TempFolder folder;
  const auto fingerprint = [&](const std::string& patch, const std::string& graph = kEchoGraph) {
    return Fingerprint(Must(ReadManifest(WriteEchoModel(folder.path(), patch, graph))));
  };
  EXPECT_EQ(fingerprint("{}"), fingerprint(R"({"calibration": {"floor": 0.5}})"));
  EXPECT_NE(fingerprint("{}"), fingerprint(R"({"input": {"channels": "BGR"}})"));
  EXPECT_NE(fingerprint("{}"), fingerprint("{}", "other weights"));
}

}  // namespace
}  // namespace lintel::testing
