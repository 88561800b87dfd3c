#include "core/site/state.h"

#include <fmt/core.h>

#include "core/site/validation.h"

namespace lintel {

absl::Status GalleryChanged() {
  return Unavailable("GALLERY_CHANGED",
                     "The gallery was changed or deleted during this call. Try again.");
}

absl::StatusOr<std::shared_ptr<const Person>> Gallery::FindPerson(const std::string& id) const {
  if (const RecordNumber* person = person_numbers.Find(id)) return *people.Find(*person);
  RETURN_IF_ERROR(CheckPersonId(id));
  return NotFound("PERSON_NOT_FOUND",
                  fmt::format("The gallery \"{}\" has nobody with the id \"{}\". Ids are compared "
                              "exactly; ListPeople shows them.",
                              record.id, id));
}

const Person* Gallery::PersonWithId(const std::string& id) const {
  const RecordNumber* person = person_numbers.Find(id);
  return person != nullptr ? PersonNumbered(*person) : nullptr;
}

const Person* Gallery::PersonNumbered(RecordNumber person) const {
  const std::shared_ptr<const Person>* found = people.Find(person);
  return found != nullptr ? found->get() : nullptr;
}

absl::StatusOr<std::vector<Recognizer>> Gallery::EnrolmentRecognizers() const {
  RETURN_IF_ERROR((record.upgrade ? upgrade_recognizer : recognizer).status());
  std::vector<Recognizer> recognizers;
  if (recognizer.ok()) recognizers.push_back(*recognizer);
  if (record.upgrade) recognizers.push_back(*upgrade_recognizer);
  return recognizers;
}

absl::StatusOr<std::shared_ptr<const Gallery>> State::FindGallery(const std::string& id) const {
  if (const RecordNumber* gallery = gallery_numbers.Find(id)) return *galleries.Find(*gallery);
  RETURN_IF_ERROR(CheckName("gallery_id", id));
  return NotFound("GALLERY_NOT_FOUND",
                  fmt::format("There is no gallery \"{}\". `lintel gallery list` shows them, and "
                              "`lintel gallery create` makes one.",
                              id));
}

absl::StatusOr<std::shared_ptr<const Gallery>> State::FindServingGallery(
    const std::string& id) const {
  ASSIGN_OR_RETURN(std::shared_ptr<const Gallery> gallery, FindGallery(id));
  RETURN_IF_ERROR(gallery->recognizer.status());
  return gallery;
}

Key State::TraceOf(const Gallery& gallery, const std::string& person_id) const {
  return KeyedHash(trace_key, {std::to_string(gallery.number), person_id});
}

bool State::WasErased(const Gallery& gallery, const std::string& person_id) const {
  return gallery.erasures.Find(TraceOf(gallery, person_id)) != nullptr;
}

absl::Status State::CheckToken(RecordNumber token, Time now) const {
  const Token& held = **tokens.Find(token);
  if (held.revoke_time) {
    return Error(absl::StatusCode::kUnauthenticated, "TOKEN_REVOKED",
                 "This token was revoked. Ask an admin for a new one.");
  }
  if (held.expire_time && now >= *held.expire_time) {
    return Error(absl::StatusCode::kUnauthenticated, "TOKEN_EXPIRED",
                 fmt::format("This token expired at {}. Ask an admin for a new one.",
                             FormatTime(*held.expire_time)));
  }
  return token <= head.last_restored_number ? CheckConfirmed() : absl::OkStatus();
}

absl::Status State::CheckConfirmed() const {
  if (!head.unconfirmed_backup_time) return absl::OkStatus();
  return FailedPrecondition(
      "RESTORE_UNCONFIRMED",
      fmt::format(
          "This server's store was restored or rolled back to its state of {}, and it admits "
          "nobody yet. With the new admin.token, repeat the erasures, bars and revocations since "
          "then, by hand or with `lintel replay`, and run `lintel confirm-restore`.",
          FormatTime(*head.unconfirmed_backup_time)));
}

}  // namespace lintel
