#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/base/types.h"
#include "core/image/image_source.h"

namespace lintel {

// Enrolment has the strictest quality gate. Generic images need only a face: poor light is what
// they are there to teach.
enum class Purpose { kEnroll, kGeneric, kProbe, kLiveProbe };

// A face's box, in pixels of the upright image at the size it was sent. Always inside the image.
struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

// Zero for a stage that did not run.
struct StageTimes {
  std::chrono::nanoseconds decode{}, detect{}, liveness{}, embed{};
};

struct Reading {
  Refusal refusal = Refusal::kNone;
  Template features;  // Finite, and present exactly when there is no refusal.
  // Only while calibrating: the features that enrolment would store for this probe's photo.
  Template as_enrolled;
  std::optional<Box> box;
  Refusal flaw = Refusal::kNone;        // Why the quality gate would refuse it for enrolment.
  double degradation = 0;               // See Degradation, in gates.h.
  std::optional<double> masked_cosine;  // Embedding::MaskedCosine, if a mask was looked for.
  bool liveness_checked = false;        // Liveness was judged, pass or fail.
  bool live = false;                    // The face passed it.
  bool surely_live = false;             // The face passed by a wide margin.
  // The features of a face that failed liveness. They serve to notice that face again, and must
  // never be matched against a gallery.
  Template suspect;
  StageTimes times;
};

class Doorway;

// Turns an image into a template, or says why it cannot. Thread-safe. Each call computes on its
// caller's thread alone.
class Reader {
 public:
  virtual ~Reader() = default;

  // An error means that the bytes are no usable image; an image with no usable face is a refusal.
  // kLiveProbe never gives features for a face that was not found live.
  absl::StatusOr<Reading> Read(const ImageSource& image, Purpose purpose) const {
    return ReadAt(nullptr, image, purpose);
  }
  // The same for a stream's frame, in which only the faces at `doorway` count. If somebody is too
  // far from it, the refusal kNoFace comes with the flaw kFaceTooSmall.
  virtual absl::StatusOr<Reading> ReadAt(Doorway* doorway, const ImageSource& image,
                                         Purpose purpose) const = 0;

  virtual size_t TemplateSize() const = 0;

  // Names the features, weights and preprocessing version. Templates are comparable only if their
  // recipes are equal, so a gallery stores it.
  virtual std::string Recipe() const = 0;
};

}  // namespace lintel
