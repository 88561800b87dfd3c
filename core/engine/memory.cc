#include "core/engine/memory.h"

#include <algorithm>

#include "core/model/narrow/narrow_lra.h"
#include "core/model/quad_tree/random_quad_tree.h"
#include "core/model/wide/wide_lra.h"

namespace lintel {
namespace {

constexpr size_t kMaxNewIds = 65'536;

std::unique_ptr<Model> MakeModel(const GalleryOptions& options, const Equipment& equipment) {
  if (options.method == Method::kRandomQuadTree) return MakeRandomQuadTree(options.quad_tree);
  const size_t size = equipment.reader->TemplateSize();
  return equipment.calibration ? MakeNarrowLra(size, *equipment.calibration) : MakeWideLra(size);
}

// Within one batch of changes, another record may already have taken the name.
void ReleaseName(ChunkedMap<std::string, Number>& numbers, const std::string& name, Number owner) {
  const Number* holder = numbers.Find(name);
  if (holder != nullptr && *holder == owner) numbers.Erase(name);
}

absl::Status CheckSizes(const std::vector<Template>& templates, const Equipment& equipment) {
  for (const Template& values : templates) {
    if (values.size() != equipment.reader->TemplateSize()) {
      return StoreDamaged("a template has the wrong size");
    }
  }
  return absl::OkStatus();
}

}  // namespace

void Memory::OpenGallery::EnterNewIds() {
  std::ranges::sort(new_ids);
  for (auto& [id, number] : std::exchange(new_ids, {})) person_numbers.Set(std::move(id), number);
}

absl::Status Memory::Apply(const Change& change) {
  if (change.id.kind == RecordKind::kGallery) return ApplyGallery(change);
  if (change.id.kind == RecordKind::kToken) return ApplyToken(change);
  const auto gallery = open_galleries_.find(change.id.parent);
  if (gallery == open_galleries_.end()) {
    return change.body ? StoreDamaged("a record has no gallery") : absl::OkStatus();
  }
  changed_galleries_.insert(gallery->first);
  return change.id.kind == RecordKind::kPerson ? ApplyPerson(gallery->second, change)
                                               : ApplyGeneric(gallery->second, change);
}

absl::Status Memory::ApplyGallery(const Change& change) {
  const Number number = change.id.number;
  const auto old = open_galleries_.find(number);
  const bool is_new = old == open_galleries_.end();
  if (!is_new) ReleaseName(gallery_numbers_, old->second.record.id, number);
  if (!change.body) {
    open_galleries_.erase(number);
    changed_galleries_.erase(number);
    galleries_.Erase(number);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(GalleryRecord record, DecodeGallery(*change.body));
  OpenGallery& gallery = open_galleries_[number];
  // Another server may have given the gallery its first template, from other weights.
  if (is_new || (gallery.model && record.recipe != gallery.record.recipe)) {
    gallery.equipment = Equip(models_, record);
    if (!gallery.equipment.ok()) {
      gallery.model = nullptr;
    } else if (is_new) {
      gallery.model = MakeModel(record.options, *gallery.equipment);
    }
  }
  gallery.record = std::move(record);
  gallery_numbers_.Set(gallery.record.id, number);
  changed_galleries_.insert(number);
  return absl::OkStatus();
}

absl::Status Memory::ApplyPerson(OpenGallery& gallery, const Change& change) {
  const Number number = change.id.number;
  const std::shared_ptr<const Person>* old = gallery.people.Find(number);
  if (!change.body) {
    if (old == nullptr) return absl::OkStatus();
    if (gallery.model) gallery.model->RemovePerson(number);
    gallery.EnterNewIds();
    ReleaseName(gallery.person_numbers, (*old)->id, number);
    gallery.people.Erase(number);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(PersonRecord record, DecodePerson(*change.body));
  // A change of details must not cost a refit.
  const bool same_photos = old != nullptr && (*old)->photos == record.person.photos;
  if (gallery.model && !same_photos) {
    RETURN_IF_ERROR(CheckSizes(record.templates, *gallery.equipment));
    gallery.model->SetPerson(number, record.templates);
  }
  record.person.number = number;
  if (old == nullptr) gallery.new_ids.emplace_back(record.person.id, number);
  if (gallery.new_ids.size() == kMaxNewIds) gallery.EnterNewIds();
  gallery.people.Set(number, std::make_shared<const Person>(std::move(record.person)));
  return absl::OkStatus();
}

absl::Status Memory::ApplyGeneric(OpenGallery& gallery, const Change& change) {
  const Number number = change.id.number;
  // A generic subject never changes, so there is nothing to do if it is already as wanted.
  const bool present = gallery.generic_subjects.Find(number) != nullptr;
  if (present == change.body.has_value()) return absl::OkStatus();
  if (present) {
    if (gallery.model) gallery.model->RemoveGeneric(number);
    gallery.generic_subjects.Erase(number);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const GenericRecord record, DecodeGeneric(*change.body));
  if (gallery.model) {
    RETURN_IF_ERROR(CheckSizes(record.templates, *gallery.equipment));
    gallery.model->AddGeneric(number, record.templates);
  }
  gallery.generic_subjects.Set(number, {number, record.templates.size(), record.create_time});
  return absl::OkStatus();
}

absl::Status Memory::ApplyToken(const Change& change) {
  ASSIGN_OR_RETURN(Token token, DecodeToken(change.body.value_or("")));
  const Number number = token.number = change.id.number;
  if (token.revoke_time) {
    ReleaseName(live_token_numbers_, token.name, number);
  } else {
    live_token_numbers_.Set(token.name, number);
  }
  token_numbers_by_hash_.Set(HashPrefix(token.secret_hash), number);
  tokens_.Set(number, std::make_shared<const Token>(std::move(token)));
  return absl::OkStatus();
}

std::shared_ptr<const State> Memory::Freeze(const Head& head) {
  for (const Number number : std::exchange(changed_galleries_, {})) {
    OpenGallery& gallery = open_galleries_.at(number);
    gallery.EnterNewIds();
    galleries_.Set(number, std::make_shared<const Gallery>(
                               Gallery{.number = number,
                                       .record = gallery.record,
                                       .equipment = gallery.equipment,
                                       .model = gallery.model ? gallery.model->Snapshot() : nullptr,
                                       .room = gallery.model ? gallery.model->Room() : 0,
                                       .people = gallery.people.Freeze(),
                                       .person_numbers = gallery.person_numbers.Freeze(),
                                       .generic_subjects = gallery.generic_subjects.Freeze()}));
  }
  return std::make_shared<const State>(
      State{.head = head,
            .galleries = galleries_.Freeze(),
            .gallery_numbers = gallery_numbers_.Freeze(),
            .tokens = tokens_.Freeze(),
            .live_token_numbers = live_token_numbers_.Freeze(),
            .token_numbers_by_hash = token_numbers_by_hash_.Freeze()});
}

}  // namespace lintel
