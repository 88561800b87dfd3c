#include "core/people/people.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/access/confinement.h"
#include "core/people/person_store.h"
#include "core/site/validation.h"

namespace lintel {
namespace {

using PersonChange = std::function<absl::Status(const Edit&, PersonRecord&)>;

Engine::Body ChangePersonBody(const PersonTarget& target, Action action, PersonChange change) {
  return [&target, action, change = std::move(change)](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(target.gallery_id));
    ASSIGN_OR_RETURN(const auto person, FindTarget(edit, *gallery, target));
    ASSIGN_OR_RETURN(PersonRecord record, LoadPerson(edit, *person));
    RETURN_IF_ERROR(change(edit, record));
    return SavePerson(edit, *gallery, std::move(record), action);
  };
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Person>> FindTarget(const Edit& edit, const Gallery& gallery,
                                                         const PersonTarget& target) {
  ASSIGN_OR_RETURN(std::shared_ptr<const Person> person, gallery.FindPerson(target.person_id));
  RETURN_IF_ERROR(CheckReach(edit.Writer(), *person));
  if (target.expected_revision == 0 || target.expected_revision == person->revision) return person;
  return Error(absl::StatusCode::kAborted, "PERSON_CHANGED",
               fmt::format("\"{}\" is at revision {}, not {}. Read them again, and decide afresh.",
                           person->id, person->revision, target.expected_revision));
}

absl::Status DetailsUpdate::ApplyTo(const Edit& edit, Person& person) const {
  person.details = statement.AppliedTo(std::move(person.details));
  for (const std::string& card : remove_cards) SetCard(person.details.cards, card, false);
  for (const std::string& card : add_cards) SetCard(person.details.cards, card, true);
  if (statement.valid_until) {
    for (SourceEntry& entry : person.sources) entry.expired_at.reset();
  }
  if (person.number == 0) ApplyConfinement(edit.Writer(), edit.now, person);
  // An import may have left valid_until before valid_from, which must not block other changes.
  const bool sets_dates = statement.valid_from || statement.valid_until;
  return sets_dates ? CheckDateOrder(person.details) : absl::OkStatus();
}

absl::StatusOr<int64_t> CreatePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target, const DetailsUpdate& details) {
  RETURN_IF_ERROR(CheckPersonId(target.person_id));
  return RevisionOf(engine.Write(caller, [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(target.gallery_id));
    if (gallery->PersonWithId(target.person_id) != nullptr) {
      return AlreadyExists("PERSON_EXISTS",
                           fmt::format("There is a person \"{}\" already. Choose another id, or "
                                       "change them with UpdatePerson.",
                                       target.person_id));
    }
    PersonRecord record = NewPerson(edit, target.person_id);
    RETURN_IF_ERROR(details.ApplyTo(edit, record.person));
    return SavePerson(edit, *gallery, std::move(record), Action::kCreatePerson);
  }));
}

absl::StatusOr<int64_t> UpdatePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target, const DetailsUpdate& update) {
  const auto apply = [&](const Edit& edit, PersonRecord& record) {
    return update.ApplyTo(edit, record.person);
  };
  return RevisionOf(engine.Write(caller, ChangePersonBody(target, Action::kUpdatePerson, apply)));
}

absl::StatusOr<int64_t> SuspendPerson(Engine& engine, const Caller& caller,
                                      const PersonTarget& target, const std::string& reason) {
  RETURN_IF_ERROR(CheckLength("reason", reason, 0, 1024));
  const auto suspend = [&](const Edit& edit, PersonRecord& record) {
    std::optional<Suspension>& suspension = record.person.suspension;
    if (!suspension) suspension = {.time = edit.now};
    if (!reason.empty()) suspension->reason = reason;
    return absl::OkStatus();
  };
  return RevisionOf(
      engine.Write(caller, ChangePersonBody(target, Action::kSuspendPerson, suspend)));
}

absl::StatusOr<int64_t> ResumePerson(Engine& engine, const Caller& caller,
                                     const PersonTarget& target) {
  const auto resume = [](const Edit&, PersonRecord& record) {
    record.person.suspension.reset();
    return absl::OkStatus();
  };
  return RevisionOf(engine.Write(caller, ChangePersonBody(target, Action::kResumePerson, resume)));
}

absl::StatusOr<int64_t> DeletePhoto(Engine& engine, const Caller& caller,
                                    const PersonTarget& target, const std::string& hash_prefix) {
  RETURN_IF_ERROR(CheckLength("sha256", hash_prefix, 8, 64));
  const auto is_meant = [prefix = absl::AsciiStrToLower(hash_prefix)](const Photo& photo) {
    return ToHex(AsBytes(photo.sha256)).starts_with(prefix);
  };
  const auto remove = [&](const Edit&, PersonRecord& record) {
    const std::vector<Photo>& photos = record.person.photos;
    if (std::ranges::count_if(photos, is_meant) != 1) {
      return NotFound("PHOTO_NOT_FOUND",
                      fmt::format("\"{}\" has no single photo with this SHA-256. GetPerson shows "
                                  "those that they have.",
                                  target.person_id));
    }
    record.RemovePhoto(std::ranges::find_if(photos, is_meant) - photos.begin());
    return absl::OkStatus();
  };
  return RevisionOf(engine.Erase(caller, ChangePersonBody(target, Action::kDeletePhoto, remove)));
}

absl::StatusOr<PersonExport> ExportPerson(Engine& engine, RecordNumber token,
                                          const PersonTarget& target) {
  PersonExport held;
  const auto read = [&](Edit& edit) -> absl::Status {
    ASSIGN_OR_RETURN(const auto gallery, edit.state.FindGallery(target.gallery_id));
    ASSIGN_OR_RETURN(const auto person, FindTarget(edit, *gallery, target));
    ASSIGN_OR_RETURN(const PersonRecord record, LoadPerson(edit, *person));
    held = {*person, TemplatesOf(record.template_sets, gallery->record.recipe)};
    if (const std::optional<Upgrade>& upgrade = gallery->record.upgrade) {
      held.upgrade_templates = TemplatesOf(record.template_sets, upgrade->recipe);
    }
    return edit.Audit(Action::kExportPerson, *gallery, *person);
  };
  RETURN_IF_ERROR(engine.Write({.token = token}, read).status());
  return held;
}

}  // namespace lintel
