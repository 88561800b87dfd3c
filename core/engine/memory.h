#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/engine/state.h"
#include "core/store/transaction.h"

namespace lintel {

// The writer's copy of the state, and the galleries' models. Writes, start-up and catching up all
// reach it through Apply. For one thread at a time.
class Memory {
 public:
  explicit Memory(const ModelLibrary& models) : models_(models) {}

  // Fails only on a record that no release wrote.
  absl::Status Apply(const Change& change);

  // The state after all that was applied.
  std::shared_ptr<const State> Freeze(const Head& head);

 private:
  struct OpenGallery {
    GalleryRecord record;
    absl::StatusOr<Equipment> equipment;
    std::unique_ptr<Model> model;  // Null without equipment.
    ChunkedMap<Number, std::shared_ptr<const Person>> people;
    ChunkedMap<std::string, Number> person_numbers;
    ChunkedMap<Number, GenericSubject> generic_subjects;
    // What person_numbers still lacks. Sorted first, a long run of ids misses the cache less.
    std::vector<std::pair<std::string, Number>> new_ids;

    void EnterNewIds();
  };

  absl::Status ApplyGallery(const Change& change);
  absl::Status ApplyToken(const Change& change);
  static absl::Status ApplyPerson(OpenGallery& gallery, const Change& change);
  static absl::Status ApplyGeneric(OpenGallery& gallery, const Change& change);

  const ModelLibrary& models_;
  std::map<Number, OpenGallery> open_galleries_;
  std::set<Number> changed_galleries_;

  ChunkedMap<Number, std::shared_ptr<const Gallery>> galleries_;
  ChunkedMap<std::string, Number> gallery_numbers_;
  ChunkedMap<Number, std::shared_ptr<const Token>> tokens_;
  ChunkedMap<std::string, Number> live_token_numbers_;
  ChunkedMap<std::string, Number> token_numbers_by_hash_;
};

}  // namespace lintel
