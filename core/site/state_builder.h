#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/site/state.h"
#include "core/store/transaction.h"

namespace lintel {

// The writer's copy of the state, and the galleries' models. Writes, start-up and catching up all
// reach it through Apply. For one thread at a time.
class StateBuilder {
 public:
  explicit StateBuilder(const ModelLibrary& models) : models_(models) {}

  // Fails only on a damaged record.
  absl::Status Apply(const Change& change);

  // The state after all that was applied. `secret` is a key that only this store has.
  std::shared_ptr<const State> Freeze(const Head& head, const Key& secret);

 private:
  struct OpenGallery {
    GalleryRecord record;
    absl::StatusOr<Recognizer> recognizer;
    absl::StatusOr<Recognizer> upgrade_recognizer;
    std::unique_ptr<Model> model;  // Null without a recognizer.
    // The model was made since the last Freeze, so every person who is applied must be added to it.
    bool model_is_new = false;
    ChunkedMap<RecordNumber, std::shared_ptr<const Person>> people;
    ChunkedMap<std::string, RecordNumber> person_numbers;
    ChunkedMap<std::string, RecordNumber> card_holders;
    ChunkedMap<RecordNumber, GenericSubject> generic_subjects;
    ChunkedMap<Key, RecordNumber> erasures;
    int64_t erased_count = 0;
    // Ids not yet in person_numbers. Inserting them in sorted batches causes fewer cache misses.
    std::vector<std::pair<std::string, RecordNumber>> new_ids;

    void IndexNewIds();
  };

  absl::Status ApplyGallery(const Change& change);
  absl::Status ApplyToken(const Change& change);
  static absl::Status ApplyPerson(OpenGallery& gallery, const Change& change);
  static absl::Status ApplyGeneric(OpenGallery& gallery, const Change& change);
  static absl::Status ApplyErasure(OpenGallery& gallery, const Change& change);

  const ModelLibrary& models_;
  std::map<RecordNumber, OpenGallery> open_galleries_;
  std::set<RecordNumber> changed_galleries_;

  ChunkedMap<RecordNumber, std::shared_ptr<const Gallery>> galleries_;
  ChunkedMap<std::string, RecordNumber> gallery_numbers_;
  ChunkedMap<RecordNumber, std::shared_ptr<const Token>> tokens_;
  ChunkedMap<std::string, RecordNumber> live_token_numbers_;
  ChunkedMap<std::string, RecordNumber> token_numbers_by_hash_;
};

}  // namespace lintel
