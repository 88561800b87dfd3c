#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/engine/chunked_map.h"
#include "core/engine/records.h"
#include "core/model/model.h"
#include "core/model/narrow/calibration.h"
#include "core/reader/model_library.h"
#include "core/store/schema.h"

// What the server holds at one revision. All of it is immutable and safe on any thread.
namespace lintel {

inline constexpr const char* kDefaultGallery = "default";

// What a gallery's options call for.
struct Equipment {
  std::shared_ptr<const Reader> reader;
  std::optional<Calibration> calibration;  // For embeddings only.
  std::string advice;                      // From the embedder's manifest.
};

// FAILED_PRECONDITION if a model is missing, or is not the one that made the gallery's templates.
absl::StatusOr<Equipment> Equip(const ModelLibrary& models, const GalleryRecord& record);

// For a template that was made for a gallery which has since been swapped or deleted.
absl::Status GalleryChanged();

struct GenericSubject {
  Number number = 0;
  size_t image_count = 0;
  Time create_time;
};

struct Gallery {
  Number number = 0;
  GalleryRecord record;
  // Without equipment there is no model, but people can still be listed, changed and erased.
  absl::StatusOr<Equipment> equipment;
  std::shared_ptr<const ModelSnapshot> model;
  size_t room = 0;  // Model::Room.

  FrozenMap<Number, std::shared_ptr<const Person>> people;
  FrozenMap<std::string, Number> person_numbers;
  FrozenMap<Number, GenericSubject> generic_subjects;

  absl::StatusOr<std::shared_ptr<const Person>> FindPerson(const std::string& id) const;
};

inline std::string HashPrefix(const Key& hash) { return std::string(AsBytes(hash).substr(0, 16)); }

struct State {
  Head head;
  FrozenMap<Number, std::shared_ptr<const Gallery>> galleries;
  FrozenMap<std::string, Number> gallery_numbers;
  // Revoked ones too, so that the audit log can name them.
  FrozenMap<Number, std::shared_ptr<const Token>> tokens;
  FrozenMap<std::string, Number> live_token_numbers;     // By name.
  FrozenMap<std::string, Number> token_numbers_by_hash;  // By HashPrefix.

  absl::StatusOr<std::shared_ptr<const Gallery>> FindGallery(const std::string& id) const;
  // Also fails if the gallery cannot take photos.
  absl::StatusOr<std::shared_ptr<const Gallery>> FindEquippedGallery(const std::string& id) const;

  // Fails if the token is revoked, or came from a backup whose restore is not confirmed.
  absl::Status CheckToken(Number token) const;
  // Fails while a restore awaits confirmation.
  absl::Status CheckConfirmed() const;
};

}  // namespace lintel
