#include "core/engine/state.h"

#include <fmt/core.h>

#include "core/engine/validation.h"

namespace lintel {

absl::StatusOr<Equipment> Equip(const ModelLibrary& models, const GalleryRecord& record) {
  const GalleryOptions& options = record.options;
  Equipment equipment;
  ASSIGN_OR_RETURN(equipment.reader,
                   models.MakeReader({options.features, options.input, options.embedder}));
  if (!record.recipe.empty() && record.recipe != equipment.reader->Recipe()) {
    return FailedPrecondition(
        "MODEL_CHANGED",
        fmt::format("The gallery's templates were made with {}, but the installed model is {}. Put "
                    "the old model back, or import the photos into a new gallery.",
                    record.recipe, equipment.reader->Recipe()));
  }
  if (options.features == Features::kEmbedding) {
    ASSIGN_OR_RETURN(const Manifest manifest, models.EmbedderManifest(options.embedder));
    ASSIGN_OR_RETURN(equipment.calibration, Calibration::From(manifest.calibration));
    equipment.advice = manifest.advice;
  }
  return equipment;
}

absl::Status GalleryChanged() {
  return Unavailable("GALLERY_CHANGED", "The gallery was replaced during this call. Try again.");
}

absl::StatusOr<std::shared_ptr<const Person>> Gallery::FindPerson(const std::string& id) const {
  if (const Number* person = person_numbers.Find(id)) return *people.Find(*person);
  RETURN_IF_ERROR(CheckPersonId(id));
  return NotFound("PERSON_NOT_FOUND",
                  fmt::format("The gallery \"{}\" has nobody with the id \"{}\". Ids are compared "
                              "exactly; ListPeople shows them.",
                              record.id, id));
}

absl::StatusOr<std::shared_ptr<const Gallery>> State::FindGallery(const std::string& id) const {
  if (const Number* gallery = gallery_numbers.Find(id)) return *galleries.Find(*gallery);
  RETURN_IF_ERROR(CheckName("gallery_id", id));
  return NotFound("GALLERY_NOT_FOUND",
                  fmt::format("There is no gallery \"{}\". Make it with CreateGallery, or see "
                              "ListGalleries.",
                              id));
}

absl::StatusOr<std::shared_ptr<const Gallery>> State::FindEquippedGallery(
    const std::string& id) const {
  ASSIGN_OR_RETURN(std::shared_ptr<const Gallery> gallery, FindGallery(id));
  RETURN_IF_ERROR(gallery->equipment.status());
  return gallery;
}

absl::Status State::CheckToken(Number token) const {
  if ((*tokens.Find(token))->revoke_time) {
    return Error(absl::StatusCode::kUnauthenticated, "TOKEN_REVOKED",
                 "This token was revoked. Ask an admin for a new one.");
  }
  return token <= head.last_restored_number ? CheckConfirmed() : absl::OkStatus();
}

absl::Status State::CheckConfirmed() const {
  if (!head.unconfirmed_backup_time) return absl::OkStatus();
  return FailedPrecondition(
      "RESTORE_UNCONFIRMED",
      fmt::format("This server was restored from a backup of {}, and admits nobody yet. With the "
                  "new admin.token, delete the people and revoke the tokens that have gone since "
                  "then, and run `lintel confirm-restore`.",
                  FormatTime(*head.unconfirmed_backup_time)));
}

}  // namespace lintel
