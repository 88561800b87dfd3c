#include "core/reader/choice.h"

#include <algorithm>
#include <vector>

#include "core/face/choose.h"

namespace lintel {
namespace {

Box BoxAsSent(const Face& face, const Image& image) {
  const double scale = static_cast<double>(image.sent_size.width) / image.bgr.cols;
  const cv::Rect2d exact(face.box.tl() * scale, face.box.br() * scale);
  const cv::Rect outward(cv::Point(cvFloor(exact.x), cvFloor(exact.y)),
                         cv::Point(cvCeil(exact.br().x), cvCeil(exact.br().y)));
  const cv::Rect inside = outward & cv::Rect({}, image.sent_size);
  return {inside.x, inside.y, inside.width, inside.height};
}

Refusal QualityFault(const Quality& quality, Purpose purpose) {
  if (purpose == Purpose::kGeneric) return Refusal::kNone;
  if (purpose == Purpose::kEnroll) return FirstFault(quality, kEnrolmentLimits);
  return FirstFault(quality, purpose == Purpose::kProbe ? kProbeLimits : kLiveProbeLimits);
}

// A FaceFinder::Filter that rejects faces which are not at the doorway, or are known posters.
class DoorwayFilter {
 public:
  DoorwayFilter(const Image& image, Purpose purpose, const Extractor& extractor, Doorway& doorway)
      : image_(image), purpose_(purpose), extractor_(extractor), doorway_(doorway) {}

  absl::StatusOr<bool> Counts(const Face& face, bool confirmed) {
    const Box box = BoxAsSent(face, image_);
    const Doorway::Place place =
        doorway_.PlaceOf(box, {0, 0, image_.sent_size.width, image_.sent_size.height});
    somebody_too_far_ |= confirmed && place == Doorway::Place::kTooFar;
    if (place != Doorway::Place::kAtDoor) return false;
    if (!doorway_.MayBePicture(box)) return true;
    // The finder may report one face in several scans, so remember the posters already recognised.
    const auto holds = [&](const cv::Rect2f& known) { return known.contains(CentreOf(face.box)); };
    if (std::ranges::any_of(pictures_, holds)) return false;
    if (!confirmed) return true;

    Reading reading;
    reading.refusal =
        NoteQuality(image_, face, MeasureQuality(image_.bgr, face), purpose_, reading);
    ASSIGN_OR_RETURN(const std::optional<Template> features,
                     extractor_.Extract(extractor_.Crop(image_.bgr, face.landmarks)));
    reading.features = features.value_or(Template());
    if (!features || !doorway_.IsPicture(reading)) return true;
    pictures_.push_back(BoxAround(CentreOf(face.box), face.box.size() / 3.0F));
    return false;
  }

  bool somebody_too_far() const { return somebody_too_far_; }

 private:
  const Image& image_;
  const Purpose purpose_;
  const Extractor& extractor_;
  Doorway& doorway_;
  std::vector<cv::Rect2f> pictures_;  // The middle third of each poster's face box.
  bool somebody_too_far_ = false;
};

absl::StatusOr<std::optional<Face>> FirstPrint(const cv::Mat& bgr, const std::vector<Face>& faces,
                                               const LivenessJudge& judge) {
  for (const Face& face : faces) {
    const Quality quality = MeasureQuality(bgr, face);
    if (QualityFault(quality, Purpose::kLiveProbe) != Refusal::kNone) continue;
    ASSIGN_OR_RETURN(const Liveness liveness, judge.Check(bgr, face, quality));
    if (liveness.refusal == Refusal::kSpoofSuspected) return face;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Choice> ChooseFaceToRead(const Image& image, Purpose purpose,
                                        const PhotoModels& models, const Extractor& extractor,
                                        Doorway* doorway) {
  std::optional<DoorwayFilter> filter;
  if (doorway != nullptr) filter.emplace(image, purpose, extractor, *doorway);
  const auto counts = [&](const Face& face, bool confirmed) {
    return filter ? filter->Counts(face, confirmed) : true;
  };
  ASSIGN_OR_RETURN(const std::vector<Face> faces, models.finder->Find(image.bgr, counts));
  if (faces.empty()) return Choice{.somebody_too_far = filter && filter->somebody_too_far()};

  Choice choice{ChooseFace(faces, image.bgr.size()), Refusal::kMultipleFaces};
  if (!choice.face && filter && purpose == Purpose::kLiveProbe) {
    // No face stands out, but one may be a poster. Read that one, so that it is refused as a print
    // and the doorway ignores it in later frames.
    ASSIGN_OR_RETURN(choice.face, FirstPrint(image.bgr, faces, **models.liveness));
  }
  return choice;
}

Refusal NoteQuality(const Image& image, const Face& face, const Quality& quality, Purpose purpose,
                    Reading& reading) {
  reading.box = BoxAsSent(face, image);
  reading.flaw = FirstFault(quality, kEnrolmentLimits);
  reading.degradation = Degradation(quality);
  return QualityFault(quality, purpose);
}

}  // namespace lintel
