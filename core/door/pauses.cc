#include "core/door/pauses.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "core/model/narrow/unit_vector.h"

namespace lintel {
namespace {

bool SameFace(const Attempt& a, const Attempt& b) {
  if (a.gallery != b.gallery || a.face.size() != b.face.size()) return false;
  return a.face.empty() ? a.nearest == b.nearest : ExactProduct(a.face, b.face) > a.same_above;
}

bool IsPause(std::span<const Attempt> failures) {
  return failures.size() >= Pauses::kFailuresToPause;
}

bool IsOver(std::span<const Attempt> failures, Time now) {
  // The absolute value, so that setting the clock back does not lengthen a pause.
  const Duration since = std::chrono::abs(now - failures.back().time);
  return since >= (IsPause(failures) ? Pauses::kPauseLength : Pauses::kFailureMemory);
}

}  // namespace

bool Pauses::Record(Attempt attempt, Outcome outcome) {
  const auto same_face = [&](const Failures& failures) {
    return std::ranges::any_of(failures, [&](const Attempt& a) { return SameFace(a, attempt); });
  };
  const std::scoped_lock lock(mutex_);
  std::vector<Failures>& faces = by_door_[attempt.door];
  std::erase_if(faces, [&](const Failures& failures) { return IsOver(failures, attempt.time); });
  // Most failures first, so that a face which resembles several gets the highest count.
  std::ranges::sort(faces, std::greater(),
                    [](const Failures& f) { return std::pair(f.size(), f.back().time); });
  auto own = std::ranges::find_if(faces, same_face);
  if (own != faces.end() && IsPause(*own)) return true;

  if (outcome == Outcome::kRecognised) {
    if (own != faces.end()) faces.erase(own);
    return false;
  }
  if (own == faces.end()) {
    if (faces.size() == kMaxFacesPerDoor) faces.pop_back();
    own = faces.emplace(faces.end());
  }
  own->push_back(std::move(attempt));
  return IsPause(*own);
}

void Pauses::Forget(Time now) {
  const std::scoped_lock lock(mutex_);
  for (auto& [door, faces] : by_door_) {
    std::erase_if(faces, [&](const Failures& failures) { return IsOver(failures, now); });
  }
  std::erase_if(by_door_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace lintel
