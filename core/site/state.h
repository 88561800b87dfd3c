#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/site/chunked_map.h"
#include "core/site/recognizer.h"
#include "core/site/records.h"
#include "core/store/schema.h"

// What the server holds at one revision. All of it is immutable and safe on any thread.
namespace lintel {

inline constexpr const char* kDefaultGallery = "default";

// For a template that was made for a gallery which has since been upgraded or deleted.
absl::Status GalleryChanged();

struct GenericSubject {
  RecordNumber number = 0;
  size_t image_count = 0;
  Time create_time;
  bool upgraded = false;  // It has templates for the gallery's upgrade.
};

struct Gallery {
  RecordNumber number = 0;
  GalleryRecord record;
  // Without a recognizer there is no model, but people can still be listed, changed and erased.
  absl::StatusOr<Recognizer> recognizer = absl::UnknownError("");
  absl::StatusOr<Recognizer> upgrade_recognizer =
      absl::UnknownError("");  // Only with record.upgrade.
  std::shared_ptr<const ModelSnapshot> model;
  size_t room = 0;  // Model::Room.

  FrozenMap<RecordNumber, std::shared_ptr<const Person>> people;
  FrozenMap<std::string, RecordNumber> person_numbers;  // By id.
  FrozenMap<std::string, RecordNumber> card_holders;
  FrozenMap<RecordNumber, GenericSubject> generic_subjects;
  FrozenMap<Key, RecordNumber> erasures;  // By State::TraceOf.
  // Rises with each person or generic subject that this server sees erased.
  int64_t erased_count = 0;

  absl::StatusOr<std::shared_ptr<const Person>> FindPerson(const std::string& id) const;
  // These are null if there is no such person.
  const Person* PersonWithId(const std::string& id) const;
  const Person* PersonNumbered(RecordNumber person) const;

  // The recognizers that must read a new photo: the one that doors use, and an upgrade's. If the
  // gallery's own model is missing, an upgrade goes ahead with the second alone.
  absl::StatusOr<std::vector<Recognizer>> EnrolmentRecognizers() const;
};

inline std::string HashPrefix(const Key& hash) { return std::string(AsBytes(hash).substr(0, 16)); }

struct State {
  Head head;
  // Both derive from the store's own secret.
  Key history_key{};  // Seals the details of audit events that concern no gallery.
  Key trace_key{};
  FrozenMap<RecordNumber, std::shared_ptr<const Gallery>> galleries;
  FrozenMap<std::string, RecordNumber> gallery_numbers;
  // Revoked ones too, so that the audit log can name them.
  FrozenMap<RecordNumber, std::shared_ptr<const Token>> tokens;
  FrozenMap<std::string, RecordNumber> live_token_numbers;     // By name.
  FrozenMap<std::string, RecordNumber> token_numbers_by_hash;  // By HashPrefix.

  absl::StatusOr<std::shared_ptr<const Gallery>> FindGallery(const std::string& id) const;
  // Also fails if the gallery has no recognizer, as when its model is missing.
  absl::StatusOr<std::shared_ptr<const Gallery>> FindServingGallery(const std::string& id) const;

  // A keyed hash of a person's id, kept after their erasure. It tells whether a given id was
  // erased, but the id cannot be recovered from it.
  Key TraceOf(const Gallery& gallery, const std::string& person_id) const;
  bool WasErased(const Gallery& gallery, const std::string& person_id) const;

  // Fails if the token is revoked or expired, or came from a backup whose restore is not confirmed.
  absl::Status CheckToken(RecordNumber token, Time now) const;
  // Fails while a restore awaits confirmation.
  absl::Status CheckConfirmed() const;
};

}  // namespace lintel
