#include "core/door/approach.h"

#include <algorithm>
#include <utility>

namespace lintel {
namespace {

constexpr Duration kSilenceToEnd = std::chrono::seconds(2);
// Hysteresis: a face that has had an answer may be this much smaller, and this far outside the
// zone, so that somebody at the edge does not come and go with every frame.
constexpr double kStayingSizeShare = 0.75;
constexpr double kStayingZoneMargin = 0.03;
// Beyond this, the track that was seen longest ago is dropped.
constexpr size_t kMostTracks = 16;

}  // namespace

Doorway& ApproachTracker::BeginFrame(const DoorRules& rules, Duration now) {
  EndAllIfSilent(now);
  now_ = now;
  rules_.min_face_height = rules.min_face_height;
  rules_.zone = rules.zone;
  pictures_in_frame_.clear();
  return *this;
}

Doorway::Place ApproachTracker::PlaceOf(const Box& face, const Box& frame) const {
  const bool stays = std::ranges::any_of(tracks_, [&](const Track& track) {
    return track.HasBox() && track.HasHadAnswer() && track.IsNear(face);
  });
  const double margin = stays ? kStayingZoneMargin : 0;
  const double x = (face.x + face.width / 2.0) / frame.width;
  const double y = (face.y + face.height / 2.0) / frame.height;
  const Zone& zone = rules_.zone;
  if (x < zone.left - margin || x > zone.right + margin || y < zone.top - margin ||
      y > zone.bottom + margin) {
    return Place::kOutsideZone;
  }
  // The longer side, since a camera may be mounted on its side.
  const double least = rules_.min_face_height * frame.height * (stays ? kStayingSizeShare : 1);
  return std::max(face.height, face.width) < least ? Place::kTooFar : Place::kAtDoor;
}

bool ApproachTracker::MayBePicture(const Box& face) const {
  return std::ranges::any_of(
      tracks_, [&](const Track& track) { return track.IsPicture() && track.IsNear(face); });
}

bool ApproachTracker::IsPicture(const Reading& face) {
  // The gallery has been upgraded, which Add will notice.
  if (face.features.size() != gallery_->recognizer->reader().TemplateSize()) return false;
  for (Track& track : tracks_) {
    if (!track.IsPicture() || !track.IsNear(face.box)) continue;
    if (!track.IsStillPicture(face, *gallery_->recognizer, now_)) continue;
    pictures_in_frame_.push_back(&track);
    return true;
  }
  return false;
}

std::vector<Approach> ApproachTracker::Add(const Probe& frame) {
  // Templates of different recipes cannot be compared.
  if (gallery_ && (gallery_->number != frame.gallery->number ||
                   gallery_->recognizer->recipe() != frame.gallery->recognizer->recipe())) {
    DropTracks([](const Track&) { return true; });
  }
  gallery_ = frame.gallery;
  newest_ = frame.reading.refusal == Refusal::kNoFace ? nullptr : &TrackOf(frame);
  for (Track& track : tracks_) {
    if (&track != newest_ && std::ranges::count(pictures_in_frame_, &track) == 0) {
      track.Miss(newest_ != nullptr);
    }
  }
  std::optional<Approach> completed = newest_ != nullptr ? newest_->Add(frame, now_) : std::nullopt;
  DropTracks([&](const Track& track) { return track.HasGone(now_); });
  for (Track& track : tracks_) AddIfDue(track.CheckTime(now_));
  AddIfDue(std::move(completed));
  return std::exchange(due_, {});
}

Track& ApproachTracker::TrackOf(const Probe& frame) {
  // Of the tracks that could be this face, prefer one near its position, and then the one seen
  // last.
  Track* best = nullptr;
  const auto fit = [&](const Track& track) {
    return std::pair(track.IsNear(frame.reading.box), track.last_seen());
  };
  for (Track& track : tracks_) {
    if (std::ranges::count(pictures_in_frame_, &track) > 0 || !track.Shows(frame, now_)) continue;
    if (best == nullptr || fit(track) > fit(*best)) best = &track;
  }
  if (best != nullptr) return *best;
  if (tracks_.size() == kMostTracks) {
    const Track* oldest = &*std::ranges::min_element(tracks_, {}, &Track::last_seen);
    DropTracks([&](const Track& track) { return &track == oldest; });
  }
  return tracks_.emplace_back(now_);
}

void ApproachTracker::Learn(Refusal verdict) {
  if (newest_ != nullptr) newest_->Learn(verdict);
}

std::vector<Approach> ApproachTracker::AddUnchanged(Duration now) {
  EndAllIfSilent(now);
  now_ = now;
  for (Track& track : tracks_) AddIfDue(track.CheckTime(now));
  return std::exchange(due_, {});
}

std::vector<Approach> ApproachTracker::End(Duration now) {
  std::optional<Approach> last = newest_ != nullptr ? newest_->CutShort(now) : std::nullopt;
  DropTracks([](const Track& track) { return !track.IsFixture(); });
  AddIfDue(std::move(last));
  return std::exchange(due_, {});
}

std::vector<Approach> ApproachTracker::CheckSilence(Duration now) {
  EndAllIfSilent(now);
  return std::exchange(due_, {});
}

std::vector<Approach> ApproachTracker::Abandon() {
  DropTracks([](const Track&) { return true; });
  return std::exchange(due_, {});
}

void ApproachTracker::EndAllIfSilent(Duration now) {
  if (now - now_ <= kSilenceToEnd) return;
  DropTracks([&](const Track& track) { return !track.IsFixture() || track.HasGone(now); });
}

void ApproachTracker::DropTracks(const std::function<bool(const Track&)>& is_over) {
  for (auto track = tracks_.begin(); track != tracks_.end();) {
    if (!is_over(*track)) {
      ++track;
      continue;
    }
    AddIfDue(track->Abandon());
    if (newest_ == &*track) newest_ = nullptr;
    std::erase(pictures_in_frame_, &*track);
    track = tracks_.erase(track);
  }
}

void ApproachTracker::AddIfDue(std::optional<Approach> approach) {
  if (approach) due_.push_back(*std::move(approach));
}

bool ApproachTracker::Judged() const { return newest_ != nullptr && newest_->HasHadAnswer(); }

bool ApproachTracker::Occupied() const {
  return std::ranges::any_of(tracks_, &Track::IsPersonAtDoor);
}

bool ApproachTracker::WantsFrames() const {
  return std::ranges::any_of(tracks_, &Track::WantsFrames);
}

}  // namespace lintel
