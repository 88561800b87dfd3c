#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "client/text/printable.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

struct EnrollArguments {
  v1::EnrollRequest request;
  std::vector<std::string> photos;
};

std::string DescribeEnrolment(const v1::EnrollRequest& request, const v1::EnrollResponse& reply) {
  const std::string id = Printable(request.person_id());
  if (reply.created()) return fmt::format("Enrolled {}.", id);
  if (request.replace()) return fmt::format("This is now the only photo of {}.", id);
  if (reply.photo_upgraded()) return fmt::format("This photo of {} now has its new template.", id);
  if (!reply.photo_added()) return fmt::format("{} already has this photo.", id);
  return fmt::format("Added a photo of {}, who now has {}.", id, reply.photo_count());
}

Outcome Enroll(const Session& session, EnrollArguments& arguments) {
  v1::EnrollRequest& request = arguments.request;
  request.set_gallery_id(session.gallery);
  Exit exit = Exit::kSuccess;
  for (const std::string& photo : arguments.photos) {
    ASSIGN_OR_RETURN(*request.mutable_image(), ReadPhoto(photo));
    const auto reply = session.client.Enroll(request);
    if (reply.ok()) {
      session.Show(*reply, DescribeEnrolment(request, *reply));
      request.set_replace(false);  // The next photo must not drop this one.
      request.clear_expected_revision();
      continue;
    }
    if (AffectsEveryPhoto(reply.status())) return reply.status();
    ShowError(WithSubject(photo, reply.status()), session.json);
    exit = Exit::kError;
  }
  return exit;
}

Outcome CheckPhotos(const Session& session, std::vector<std::string>& photos) {
  v1::CheckPhotoRequest request;
  request.set_gallery_id(session.gallery);
  Exit exit = Exit::kSuccess;
  for (const std::string& photo : photos) {
    ASSIGN_OR_RETURN(*request.mutable_image(), ReadPhoto(photo));
    const auto reply = session.client.CheckPhoto(request);
    if (!reply.ok()) return WithSubject(photo, reply.status());
    session.Show(*reply, Printable(fmt::format(
                             "{}: {}", photo,
                             reply->acceptable() ? "Good enough to enrol." : reply->remedy())));
    if (!reply->acceptable()) exit = Exit::kRefusal;
  }
  return exit;
}

Outcome GetPerson(const Session& session, v1::GetPersonRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.GetPerson(request),
                           [](const auto& reply) { return DescribePerson(reply.person()); });
}

Outcome AddPerson(const Session& session, v1::CreatePersonRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.CreatePerson(request), [&](const auto&) {
    return fmt::format("Added {}. `lintel enroll` gives them a photo.",
                       Printable(request.person().person_id()));
  });
}

Outcome ListPeople(const Session& session, v1::ListPeopleRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.ShowReply(
      session.ListAll(&client::Client::ListPeople, request), [](const auto& reply) {
        Rows rows = {{"ID", "NAME", "STATE", "PHOTOS", "VALID FROM", "EXPIRES", "LABELS"}};
        for (const v1::Person& person : reply.people()) {
          rows.push_back({person.person_id(), person.display_name(), EnumWord(person.state()),
                          std::to_string(person.photos_size()), DescribeTime(person.valid_from()),
                          DescribeTime(person.valid_until()), DescribeLabels(person.labels())});
        }
        return Tabulate(rows);
      });
}

// Fails if the person lacks a label or card that is to be removed. The server would accept that,
// and a typo would then leave their access as it was.
absl::Status CheckRemovals(const Session& session, const v1::UpdatePersonRequest& update) {
  if (update.remove_labels().empty() && update.remove_cards().empty()) return absl::OkStatus();
  v1::GetPersonRequest request;
  request.set_gallery_id(session.gallery);
  request.set_person_id(update.person().person_id());
  ASSIGN_OR_RETURN(const v1::GetPersonResponse held, session.client.GetPerson(request));
  const auto lacks = [&](const char* what, const std::string& name) {
    return InvalidArgument("USAGE",
                           fmt::format("{} has no {} \"{}\". `lintel person get` shows theirs.",
                                       request.person_id(), what, name));
  };
  for (const std::string& key : update.remove_labels()) {
    if (!held.person().labels().contains(key)) return lacks("label", key);
  }
  for (const std::string& card : update.remove_cards()) {
    if (std::ranges::count(held.person().cards(), card) == 0) return lacks("card", card);
  }
  return absl::OkStatus();
}

Outcome UpdatePerson(const Session& session, v1::UpdatePersonRequest& request) {
  request.set_gallery_id(session.gallery);
  const v1::Person& person = request.person();
  google::protobuf::FieldMask& mask = *request.mutable_update_mask();
  if (!person.display_name().empty()) mask.add_paths("display_name");
  if (person.has_valid_from()) mask.add_paths("valid_from");
  if (person.has_valid_until()) mask.add_paths("valid_until");
  if (mask.paths().empty() && request.set_labels().empty() && request.remove_labels().empty() &&
      request.add_cards().empty() && request.remove_cards().empty()) {
    return InvalidArgument("USAGE", "Say what to change. See `lintel person update --help`.");
  }
  RETURN_IF_ERROR(CheckRemovals(session, request));
  return session.ShowReply(session.client.UpdatePerson(request), [&](const auto&) {
    return "Updated " + Printable(person.person_id()) + ".";
  });
}

Outcome SuspendPerson(const Session& session, v1::SuspendPersonRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.SuspendPerson(request), [&](const auto&) {
    return fmt::format("Suspended {}. Only `lintel person resume` lifts it.",
                       Printable(request.person_id()));
  });
}

Outcome ResumePerson(const Session& session, v1::ResumePersonRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.ResumePerson(request), [&](const auto&) {
    return Printable(request.person_id()) + " is not suspended any more.";
  });
}

Outcome DeletePhoto(const Session& session, v1::DeletePhotoRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.DeletePhoto(request), [&](const auto&) {
    return "Erased that photo of " + Printable(request.person_id()) + ".";
  });
}

Outcome DeletePerson(const Session& session, v1::DeletePersonRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.DeletePerson(request), [&](const auto&) {
    return "Erased " + Printable(request.person_id()) + ".";
  });
}

Outcome ExportPerson(const Session& session, v1::ExportPersonRequest& request) {
  request.set_gallery_id(session.gallery);
  v1::ExportPersonResponse all;
  RETURN_IF_ERROR(session.client.ExportPerson(request, [&](const auto& part) {
    all.MergeFrom(part);
    return absl::OkStatus();
  }));
  std::string text = DescribePerson(all.person());
  text += fmt::format("\n\n{}, newest first:", Count(all.events_size(), "audit event"));
  for (const v1::AuditEvent& event : all.events()) text += "\n" + DescribeEvent(event);
  text += fmt::format("\n\n{}, one for each photo. The photos themselves are not kept.",
                      Count(all.templates_size(), "template"));
  for (const v1::Template& features : all.templates()) {
    text += fmt::format("\n{}", fmt::join(features.values(), " "));
  }
  for (const v1::Template& features : all.upgrade_templates()) {
    text += fmt::format("\nFor the upgrade: {}", fmt::join(features.values(), " "));
  }
  for (const auto& [source, said] : all.imported()) {
    text += fmt::format("\nThe import source {} last said: {}", Printable(source),
                        Printable(ToJson(said)));
  }
  for (const std::string& hash : all.removed_photo_sha256s()) {
    text += "\nRemoved photo, which no import brings back: SHA-256 " + Printable(hash);
  }
  session.Show(all, text);
  return Exit::kSuccess;
}

// `Message` is an EnrollRequest or a Person.
template <typename Message>
void AddDetailOptions(const Command& command, Message& details, LabelMap* labels,
                      google::protobuf::RepeatedPtrField<std::string>* cards) {
  command.Text("person", "Their id", details.mutable_person_id());
  command.Text("--name", "The name that doors show", details.mutable_display_name());
  command.Labels("--label", "What doors can require; may be repeated", labels);
  command.Texts("--card", "NUMBER", "Give them this card; may be repeated", cards);
  command.Time("--valid-from", "Admit from this day or time", DayEdge::kStart,
               [&] { return details.mutable_valid_from(); });
  command.Time("--valid-until", "Admit through this day or until this time; also now, today or 8h",
               DayEdge::kEnd, [&] { return details.mutable_valid_until(); });
}

template <typename Request>
void AddRevisionOption(const Command& command, Request& request) {
  command.Integer("--if-revision", "Only if the person is still as `person get` showed", 1,
                  std::numeric_limits<int64_t>::max(),
                  [&](int64_t revision) { request.set_expected_revision(revision); });
}

void AddListCommand(const Command& people) {
  const auto [command, request] = people.Add("list", "List everyone, or search", ListPeople);
  command.OptionalText("query", "Part of a name or an id, or a card number",
                       request.mutable_query());
  command.Labels("--label", "Only with this label; may be repeated", request.mutable_labels());
  command.Choice("--state", "Only in this state", v1::PersonState_descriptor(),
                 [&](int state) { request.set_state(static_cast<v1::PersonState>(state)); });
  command.Flag("--lacking-upgrade", "Only those whom finishing an upgrade would lock out",
               [&] { request.set_lacking_upgrade(true); });
}

void AddUpdateCommand(const Command& people) {
  const auto [command, request] = people.Add("update", "Change a person's details", UpdatePerson);
  AddDetailOptions(command, *request.mutable_person(), request.mutable_set_labels(),
                   request.mutable_add_cards());
  command.Texts("--remove-label", "KEY", "May be repeated", request.mutable_remove_labels());
  command.Texts("--remove-card", "NUMBER", "May be repeated", request.mutable_remove_cards());
  command.Values(
      "--clear", "DETAIL", "Forget name, labels, cards, valid-from or valid-until",
      [&](const std::string& detail) {
        const std::map<std::string, std::string> fields = {{"name", "display_name"},
                                                           {"labels", "labels"},
                                                           {"cards", "cards"},
                                                           {"valid-from", "valid_from"},
                                                           {"valid-until", "valid_until"}};
        if (!fields.contains(detail))
          return InvalidArgument("USAGE", "give name, labels, cards, valid-from or valid-until");
        request.mutable_update_mask()->add_paths(fields.at(detail));
        return absl::OkStatus();
      });
  AddRevisionOption(command, request);
}

}  // namespace

void AddPersonCommands(const Command& root) {
  {
    const auto [command, arguments] =
        root.Add("enroll", "Add a person, or more photos of one", Enroll);
    AddDetailOptions(command, arguments.request, arguments.request.mutable_labels(),
                     arguments.request.mutable_cards());
    AddRevisionOption(command, arguments.request);
    command.Files("photos", "Image files", &arguments.photos);
    command.Flag("--replace", "Drop the photos that they had",
                 [&] { arguments.request.set_replace(true); });
    command.Flag("--allow-lookalike", "Although the face matches another person (twins)",
                 [&] { arguments.request.set_allow_lookalike(true); });
    command.Flag("--must-exist", "Add photos only, never a new person",
                 [&] { arguments.request.set_must_exist(true); });
  }
  {
    const auto [command, photos] =
        root.Add("check-photo", "Say whether photos are good enough to enrol", CheckPhotos);
    command.Files("photos", "Image files", &photos);
  }

  const Command people = root.Group("person", "Show, change, bar or erase people");
  const auto add_by_id = [&](const char* name, const char* help, auto run) {
    const auto added = people.Add(name, help, run);
    const auto& [command, request] = added;
    command.Text("person", "Their id", request.mutable_person_id());
    if constexpr (requires { added.second.expected_revision(); })
      AddRevisionOption(command, request);
    return added;
  };
  {
    const auto [command, request] =
        people.Add("add", "Add a person who has no photo yet", AddPerson);
    AddDetailOptions(command, *request.mutable_person(), request.mutable_person()->mutable_labels(),
                     request.mutable_person()->mutable_cards());
  }
  add_by_id("get", "Show a person", GetPerson);
  AddListCommand(people);
  AddUpdateCommand(people);
  {
    const auto [command, request] =
        add_by_id("suspend", "Bar a person until `resume`", SuspendPerson);
    command.Text("--reason", "For operators; doors are never told", request.mutable_reason());
  }
  add_by_id("resume", "Lift a suspension", ResumePerson);
  {
    const auto [command, request] =
        add_by_id("delete-photo", "Erase one photo's templates", DeletePhoto);
    command.Text("sha256", "As `person get` shows it, or its first 8 digits",
                 request.mutable_sha256());
  }
  add_by_id("delete", "Erase a person for good", DeletePerson);
  add_by_id("export", "Print all that is held about a person", ExportPerson);
}

}  // namespace lintel::cli
