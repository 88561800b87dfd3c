#pragma once

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <random>

#include "core/door/door.h"
#include "core/people/enrolment.h"
#include "core/people/erasure.h"
#include "core/people/galleries.h"
#include "core/people/generic.h"
#include "core/site/data_folder.h"
#include "tests/support/support.h"

namespace lintel::testing {

inline const ModelLibrary& InstalledModels() {
  static const ModelLibrary models(ModelsFolder());
  return models;
}

inline const ModelLibrary& NoModels() {
  static const ModelLibrary models("/nonexistent");
  return models;
}

#define SKIP_WITHOUT_EMBEDDER() SKIP_WITHOUT(ModelsFolder() / "espressif-mbf.receipt")

// A made-up template of unit length. A person's shots have a cosine of 0.9 with each other.
inline Template FaceOf(int person, int shot, size_t size) {
  std::mt19937 identity(person);
  std::mt19937 noise(1'000'003U * person + shot + 1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Template face(size);
  for (float& value : face) value = 3 * uniform(identity) + uniform(noise);
  const float length = std::sqrt(std::inner_product(face.begin(), face.end(), face.begin(), 0.0F));
  for (float& value : face) value /= length;
  return face;
}

// An engine on a real store, with one gallery. Without models its features are pixels.
class Site {
 public:
  static constexpr const char* kGallery = "site";

  explicit Site(const ModelLibrary& models = NoModels()) : models_(models) {
    LINTEL_CHECK(data_.CreateStoreIfAbsent(keys_).ok());
    Reopen();
    GalleryOptions options{.input = Input::kAligned, .liveness_required = false};
    if (models.Embedders().empty()) {
      options.features = Features::kPixel;
    } else {
      options.embedder = kDefaultEmbedder;
    }
    Must(CreateGallery(engine(), {}, kGallery, options));
  }

  // A further engine on the same store, as after a restart or in another process.
  absl::StatusOr<std::unique_ptr<Engine>> Open() {
    ASSIGN_OR_RETURN(std::unique_ptr<Database> database, data_.OpenStore());
    return Engine::Open(
        std::move(database), keys_, models_,
        {.clock = {[this] { return now; }, [this] { return uptime_; }, [this] { return now; }}});
  }
  void Reopen() { engine_ = Must(Open()); }

  Engine& engine() { return *engine_; }
  std::shared_ptr<const Gallery> gallery() { return Must(engine_->state()->FindGallery(kGallery)); }
  const std::filesystem::path& path() const { return folder_.path(); }

  static std::string Id(int person) { return fmt::format("person-{}", person); }
  static PersonTarget Target(int person) { return {kGallery, Id(person)}; }
  Template Face(int person, int shot) {
    return FaceOf(person, shot, gallery()->recognizer->reader().TemplateSize());
  }
  Enrolment Photo(int person, int shot = 0) {
    return {.target = Target(person),
            .templates = {{gallery()->recognizer->recipe(), Face(person, shot)}},
            .photo_sha256 = Sha256(fmt::format("{} {}", person, shot))};
  }
  absl::StatusOr<Enrolled> Enroll(int person, int shot = 0, const Caller& caller = {}) {
    return lintel::Enroll(engine(), caller, Photo(person, shot));
  }
  absl::StatusOr<int64_t> Delete(int person, const Caller& caller = {}) {
    return DeletePerson(engine(), caller, Target(person));
  }
  absl::StatusOr<GenericAdded> AddGeneric(int subject, const Caller& caller = {}) {
    std::vector<GenericImage> images;
    for (const int shot : {0, 1, 2}) {
      images.emplace_back(std::vector<Template>(1, Face(subject, shot)));
    }
    return lintel::AddGeneric(engine(), caller, kGallery, {*gallery()->recognizer}, images);
  }

  absl::StatusOr<int64_t> Update(int person, Statement statement, const Caller& caller = {}) {
    return UpdatePerson(engine(), caller, Target(person), {std::move(statement)});
  }

  // Time that passes while the engine runs. To set the clock, change `now`.
  void Pass(std::chrono::hours length) {
    for (std::chrono::hours passed(0); passed < length; ++passed) {
      now += std::chrono::hours(1);
      uptime_ += std::chrono::hours(1);
      engine_->ReadClock();
    }
  }

  Pauses pauses;
  Time now = FromMicros(1'800'000'000'000'000);

 private:
  const ModelLibrary& models_;
  Duration uptime_{};
  TempFolder folder_{"/dev/shm"};  // In memory, because tests flush thousands of times.
  DataFolder data_{folder_.path()};
  KeyRing keys_{data_.key_file()};
  std::unique_ptr<Engine> engine_;
};

// All that a state serves, as text that is equal exactly when two states answer alike.
inline std::string Served(const State& state) {
  std::string text = fmt::format("revision {}, key {}\n", state.head.revision, state.head.key_id);
  state.galleries.ForEach([&](const auto& gallery) {
    text += fmt::format("gallery {}, {} generic\n", gallery->record.id,
                        gallery->generic_subjects.size());
    gallery->people.ForEach([&](const auto& person) {
      text += fmt::format("{} \"{}\", {} photos\n", person->id, person->details.display_name,
                          person->photos.size());
    });
    const Template probe = FaceOf(1, 99, gallery->recognizer->reader().TemplateSize());
    for (const Candidate& candidate :
         gallery->model->Rank({{&probe, 1}, 0.001, 0, 100}).candidates) {
      text += fmt::format("{} scores {:.4f}\n", candidate.person, candidate.score);
    }
  });
  return text;
}

}  // namespace lintel::testing
