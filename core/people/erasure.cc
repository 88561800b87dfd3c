#include "core/people/erasure.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/people/person_store.h"

namespace lintel {
namespace {

// Small, because audit events cannot be written during the erasure.
constexpr size_t kErasuresPerWrite = 200;

// At most kErasuresPerWrite. The pointers are valid as long as `state` is.
std::vector<std::pair<const Gallery*, const Person*>> PeopleDueForErasure(const State& state,
                                                                          Time now) {
  std::vector<std::pair<const Gallery*, const Person*>> due;
  // After a restore, an expiry may have been extended by a write that the backup lacks.
  if (state.head.unconfirmed_backup_time) return due;
  state.galleries.ForEach([&](const auto& gallery) {
    const std::optional<Duration> grace = gallery->record.options.erase_expired_after;
    if (!grace) return;
    gallery->people.ForEach([&](const auto& person) {
      const std::optional<Time> expiry = person->Expiry();
      if (expiry && std::max(*expiry, person->expiry_set_time) + *grace <= now &&
          due.size() < kErasuresPerWrite) {
        due.emplace_back(gallery.get(), person.get());
      }
    });
  });
  return due;
}

}  // namespace

absl::StatusOr<int64_t> DeletePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target) {
  return RevisionOf(engine.Erase(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(target.gallery_id));
    ASSIGN_OR_RETURN(const auto person, FindTarget(edit, *gallery, target));
    return ErasePerson(edit, *gallery, *person, Action::kDeletePerson);
  }));
}

absl::Status EraseExpiredPeople(Engine& engine) {
  while (!PeopleDueForErasure(*engine.state(), engine.ReadClock().certain()).empty()) {
    const auto erase = [](Edit& edit) {
      for (const auto& [gallery, person] : PeopleDueForErasure(edit.state, edit.clock.certain())) {
        RETURN_IF_ERROR(ErasePerson(edit, *gallery, *person, Action::kEraseExpired));
      }
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(engine.Erase({}, erase).status());
  }
  return absl::OkStatus();
}

}  // namespace lintel
