// The stages that turn a door's frame into a template, and the LBP search beside OpenCV's.

#include <opencv2/face.hpp>

#include <numeric>

#include "core/face/finder.h"
#include "core/face/liveness.h"
#include "core/face/quality.h"
#include "core/features/classic/classic_features.h"
#include "core/features/embedding.h"
#include "core/image/decode.h"
#include "core/model/wide/wide_lra.h"
#include "tools/bench/inputs.h"

namespace lintel::bench {
namespace {

struct Scene {
  Networks networks;
  const ImageSource frame{InputFile("frame.jpg")};
  const cv::Mat bgr = Must(DecodeImage(frame)).bgr;
  const std::shared_ptr<const FaceFinder> finder =
      Must(FaceFinder::Load(ManifestOf("yunet"), networks));
  const Face face = Must(finder->Find(bgr)).at(0);
};

const Scene& TheScene() {
  static const Scene scene;
  return scene;
}

void StageDecode(benchmark::State& state) {
  Repeat(state, [&scene = TheScene()] { return Must(DecodeImage(scene.frame)); });
}

void StageDetect(benchmark::State& state) {
  Repeat(state, [&scene = TheScene()] { return Must(scene.finder->Find(scene.bgr)); });
}

void StageQuality(benchmark::State& state) {
  Repeat(state, [&scene = TheScene()] { return MeasureQuality(scene.bgr, scene.face); });
}

void StageLiveness(benchmark::State& state) {
  Networks networks;
  static const Quality quality = MeasureQuality(TheScene().bgr, TheScene().face);
  static const auto judge = Must(LivenessJudge::Load(
      std::array{ManifestOf("minifasnet-v2"), ManifestOf("minifasnet-v1se")}, networks));
  Repeat(state, [&scene = TheScene()] {
    return Must(judge->Check(scene.bgr, scene.face, quality)).refusal;
  });
}

void StageEmbed(benchmark::State& state) {
  Networks networks;
  static const auto embedding = Must(Embedding::Load(ManifestOf(kDefaultEmbedder), networks));
  Repeat(state, [&scene = TheScene()] {
    return Must(embedding->Extract(embedding->Crop(scene.bgr, scene.face.landmarks)));
  });
}

void StageAll(benchmark::State& state) {
  Repeat(state, [&scene = TheScene(), &reader = DefaultReader()] {
    return Must(reader.Read(scene.frame, Purpose::kLiveProbe)).features.at(0);
  });
}

// FERET's gallery, and generic subjects whose four images make 600 differences.
constexpr int kFeretPeople = 1196;
constexpr int kGenericSubjects = 200;
constexpr int kGenericImages = 4;
constexpr int kFirstProbeCrop = kFeretPeople + kGenericSubjects * kGenericImages;
constexpr int kProbeCrops = 50;

cv::Mat GreyCrop(int index) {
  constexpr int kSide = 128;
  const std::string_view pixels = InputFile("crops.u8").substr(index * kSide * kSide);
  return {kSide, kSide, CV_8U, const_cast<char*>(pixels.data())};
}

Template LbpOf(int crop) { return ClassicFeatures(Features::kLbp, GreyCrop(crop)).value(); }

void StageClassic(benchmark::State& state, Features kind) {
  Repeat(state, [&, crop = GreyCrop(0)] { return ClassicFeatures(kind, crop); });
}

// Both searches go from a crop to the best person.
void LbpWithLra(benchmark::State& state) {
  static const auto gallery = [] {
    const auto model = MakeWideLra(ClassicFeatureSize(Features::kLbp));
    int crop = 0;
    for (; crop < kFeretPeople; ++crop) model->SetPerson(crop + 1, std::array{LbpOf(crop)});
    while (crop < kFirstProbeCrop) {
      std::array<Template, kGenericImages> images;
      for (Template& image : images) image = LbpOf(crop++);
      model->AddGeneric(crop, images);
    }
    return model->Snapshot();
  }();
  Repeat(state, [turn = 0]() mutable {
    const Template probe = LbpOf(kFirstProbeCrop + turn++ % kProbeCrops);
    return gallery->Rank({.probes = {&probe, 1}});
  });
}

void LbphOfOpenCv(benchmark::State& state) {
  cv::setNumThreads(0);
  static const auto recogniser = [] {
    std::vector<int> labels(kFeretPeople);
    std::iota(labels.begin(), labels.end(), 0);
    std::vector<cv::Mat> crops(labels.size());
    std::ranges::transform(labels, crops.begin(), GreyCrop);
    auto trained = cv::face::LBPHFaceRecognizer::create();
    trained->train(crops, labels);
    return trained;
  }();
  Repeat(state, [turn = 0]() mutable {
    return recogniser->predict(GreyCrop(kFirstProbeCrop + turn++ % kProbeCrops));
  });
}

BENCHMARK(StageDecode);
BENCHMARK(StageDetect);
BENCHMARK(StageQuality);
BENCHMARK(StageLiveness);
BENCHMARK(StageEmbed);
BENCHMARK(StageAll);
BENCHMARK_CAPTURE(StageClassic, lbp, Features::kLbp);
BENCHMARK_CAPTURE(StageClassic, gabor, Features::kGabor);
BENCHMARK_CAPTURE(StageClassic, pixel, Features::kPixel);
BENCHMARK(LbpWithLra);
BENCHMARK(LbphOfOpenCv);

}  // namespace
}  // namespace lintel::bench
