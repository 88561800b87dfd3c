#include "core/site/state_builder.h"

#include <algorithm>

#include "core/site/codec.h"

namespace lintel {
namespace {

constexpr size_t kMaxNewIds = 65'536;

// Within one batch of changes, another record may already have taken the name.
void ReleaseName(ChunkedMap<std::string, RecordNumber>& numbers, const std::string& name,
                 RecordNumber owner) {
  const RecordNumber* holder = numbers.Find(name);
  if (holder != nullptr && *holder == owner) numbers.Erase(name);
}

absl::Status CheckSizes(const std::vector<Template>& templates, const Recognizer& recognizer) {
  for (const Template& values : templates) {
    if (values.size() != recognizer.reader().TemplateSize()) {
      return StoreDamaged("a template has the wrong size");
    }
  }
  return absl::OkStatus();
}

std::vector<Key> ServingPhotos(const Person& person) {
  std::vector<Key> hashes;
  for (const Photo& photo : person.photos) {
    if (photo.serves) hashes.push_back(photo.sha256);
  }
  return hashes;
}

}  // namespace

void StateBuilder::OpenGallery::IndexNewIds() {
  std::ranges::sort(new_ids);
  for (auto& [id, number] : std::exchange(new_ids, {})) person_numbers.Set(std::move(id), number);
}

absl::Status StateBuilder::Apply(const Change& change) {
  if (change.id.kind == RecordKind::kGallery) return ApplyGallery(change);
  if (change.id.kind == RecordKind::kToken) return ApplyToken(change);
  const auto gallery = open_galleries_.find(change.id.parent);
  if (gallery == open_galleries_.end()) {
    return change.body ? StoreDamaged("a record has no gallery") : absl::OkStatus();
  }
  changed_galleries_.insert(gallery->first);
  if (!change.body) ++gallery->second.erased_count;
  if (change.id.kind == RecordKind::kPerson) return ApplyPerson(gallery->second, change);
  if (change.id.kind == RecordKind::kGeneric) return ApplyGeneric(gallery->second, change);
  return ApplyErasure(gallery->second, change);
}

absl::Status StateBuilder::ApplyGallery(const Change& change) {
  const RecordNumber number = change.id.number;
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
  // The recipe changes with a gallery's first template, and when an upgrade finishes. Every person
  // and generic subject that the model needs is then among the changes that follow.
  if (is_new || record.recipe != gallery.record.recipe) {
    gallery.recognizer = Recognizer::For(models_, record.options, record.recipe);
    gallery.model =
        gallery.recognizer.ok() ? gallery.recognizer->MakeModel(record.options) : nullptr;
    gallery.model_is_new = true;
  }
  if (const std::optional<Upgrade>& upgrade = record.upgrade) {
    gallery.upgrade_recognizer =
        Recognizer::For(models_, WithEmbedder(record.options, upgrade->embedder), upgrade->recipe);
  }
  gallery.record = std::move(record);
  gallery_numbers_.Set(gallery.record.id, number);
  changed_galleries_.insert(number);
  return absl::OkStatus();
}

absl::Status StateBuilder::ApplyPerson(OpenGallery& gallery, const Change& change) {
  const RecordNumber number = change.id.number;
  const std::shared_ptr<const Person>* found = gallery.people.Find(number);
  const std::shared_ptr<const Person> old = found != nullptr ? *found : nullptr;
  if (old) {
    for (const auto& card : old->details.cards) ReleaseName(gallery.card_holders, card, number);
  }
  if (!change.body) {
    if (!old) return absl::OkStatus();
    if (gallery.model) gallery.model->RemovePerson(number);
    gallery.IndexNewIds();
    ReleaseName(gallery.person_numbers, old->id, number);
    gallery.people.Erase(number);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(PersonRecord record, DecodePerson(*change.body));
  Person& person = record.person;
  person.number = number;
  person.revision = change.revision;
  const std::optional<Upgrade>& upgrade = gallery.record.upgrade;
  for (size_t i = 0; i < person.photos.size(); ++i) {
    person.photos[i].serves = record.HasTemplate(i, gallery.record.recipe);
    person.photos[i].upgraded = upgrade && record.HasTemplate(i, upgrade->recipe);
  }
  // A change of details must not cost a refit.
  const bool refit =
      gallery.model_is_new || ServingPhotos(person) != ServingPhotos(old ? *old : Person());
  if (gallery.model && refit) {
    const std::vector<Template> templates =
        TemplatesOf(record.template_sets, gallery.record.recipe);
    RETURN_IF_ERROR(CheckSizes(templates, *gallery.recognizer));
    if (templates.empty()) {
      gallery.model->RemovePerson(number);
    } else {
      gallery.model->SetPerson(number, templates);
    }
  }
  for (const std::string& card : person.details.cards) gallery.card_holders.Set(card, number);
  if (!old) gallery.new_ids.emplace_back(person.id, number);
  if (gallery.new_ids.size() == kMaxNewIds) gallery.IndexNewIds();
  gallery.people.Set(number, std::make_shared<const Person>(std::move(person)));
  return absl::OkStatus();
}

absl::Status StateBuilder::ApplyGeneric(OpenGallery& gallery, const Change& change) {
  const RecordNumber number = change.id.number;
  if (!change.body) {
    if (gallery.model) gallery.model->RemoveGeneric(number);
    gallery.generic_subjects.Erase(number);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const GenericRecord record, DecodeGeneric(*change.body));
  const std::vector<Template> templates = TemplatesOf(record.template_sets, gallery.record.recipe);
  if (gallery.model && !templates.empty()) {
    RETURN_IF_ERROR(CheckSizes(templates, *gallery.recognizer));
    gallery.model->AddGeneric(number, templates);
  }
  const std::optional<Upgrade>& upgrade = gallery.record.upgrade;
  gallery.generic_subjects.Set(
      number, {.number = number,
               .image_count = record.template_sets[0].templates.size(),
               .create_time = record.create_time,
               .upgraded = upgrade && !TemplatesOf(record.template_sets, upgrade->recipe).empty()});
  return absl::OkStatus();
}

absl::Status StateBuilder::ApplyErasure(OpenGallery& gallery, const Change& change) {
  ASSIGN_OR_RETURN(const ErasureRecord record, DecodeErasure(change.body.value_or("")));
  gallery.erasures.Set(record.trace, change.id.number);
  return absl::OkStatus();
}

absl::Status StateBuilder::ApplyToken(const Change& change) {
  ASSIGN_OR_RETURN(Token token, DecodeToken(change.body.value_or("")));
  const RecordNumber number = token.number = change.id.number;
  if (token.revoke_time) {
    ReleaseName(live_token_numbers_, token.name, number);
  } else {
    live_token_numbers_.Set(token.name, number);
  }
  token_numbers_by_hash_.Set(HashPrefix(token.secret_hash), number);
  tokens_.Set(number, std::make_shared<const Token>(std::move(token)));
  return absl::OkStatus();
}

std::shared_ptr<const State> StateBuilder::Freeze(const Head& head, const Key& secret) {
  for (const RecordNumber number : std::exchange(changed_galleries_, {})) {
    OpenGallery& gallery = open_galleries_.at(number);
    gallery.IndexNewIds();
    gallery.model_is_new = false;
    galleries_.Set(number, std::make_shared<const Gallery>(
                               Gallery{.number = number,
                                       .record = gallery.record,
                                       .recognizer = gallery.recognizer,
                                       .upgrade_recognizer = gallery.upgrade_recognizer,
                                       .model = gallery.model ? gallery.model->Snapshot() : nullptr,
                                       .room = gallery.model ? gallery.model->Room() : 0,
                                       .people = gallery.people.Freeze(),
                                       .person_numbers = gallery.person_numbers.Freeze(),
                                       .card_holders = gallery.card_holders.Freeze(),
                                       .generic_subjects = gallery.generic_subjects.Freeze(),
                                       .erasures = gallery.erasures.Freeze(),
                                       .erased_count = gallery.erased_count}));
  }
  return std::make_shared<const State>(
      State{.head = head,
            .history_key = KeyedHash(secret, {"history"}),
            .trace_key = KeyedHash(secret, {"traces"}),
            .galleries = galleries_.Freeze(),
            .gallery_numbers = gallery_numbers_.Freeze(),
            .tokens = tokens_.Freeze(),
            .live_token_numbers = live_token_numbers_.Freeze(),
            .token_numbers_by_hash = token_numbers_by_hash_.Freeze()});
}

}  // namespace lintel
