#include <fmt/format.h>

#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "client/cli/text.h"
#include "core/base/error.h"
#include "core/image/image_source.h"

namespace lintel::cli {
namespace {

struct EnrollArguments {
  v1::EnrollRequest request;
  std::vector<std::string> photos;
};

struct PersonUpdate {
  v1::Person person;
  std::set<std::string> cleared;
  std::vector<std::string> removed_labels;
};

std::string DescribeEnrolment(const v1::EnrollRequest& request, const v1::EnrollResponse& reply) {
  const std::string id = Printable(request.person_id());
  if (reply.created()) return fmt::format("Enrolled {}.", id);
  if (request.replace()) return fmt::format("This is now the only photo of {}.", id);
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
      continue;
    }
    if (StopsEverything(reply.status())) return reply.status();
    ShowError(About(photo, reply.status()), session.json);
    exit = Exit::kError;
  }
  return exit;
}

Outcome GetPerson(const Session& session, v1::GetPersonRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.Conclude(session.client.GetPerson(request),
                          [](const auto& reply) { return DescribePerson(reply.person()); });
}

Outcome ListPeople(const Session& session) {
  v1::ListPeopleRequest request;
  request.set_gallery_id(session.gallery);
  return session.Conclude(
      session.ListAll(&client::Client::ListPeople, request), [](const auto& reply) {
        Rows rows = {{"ID", "NAME", "PHOTOS", "VALID FROM", "EXPIRES", "LABELS"}};
        for (const v1::Person& person : reply.people()) {
          rows.push_back({person.person_id(), person.display_name(),
                          std::to_string(person.photos_size()), DescribeTime(person.valid_from()),
                          DescribeTime(person.valid_until()), DescribeLabels(person.labels())});
        }
        return Tabulate(rows);
      });
}

// The API replaces all labels at once, so changing one starts from those that are held.
absl::Status MergeLabels(const Session& session, PersonUpdate& update) {
  v1::GetPersonRequest request;
  request.set_gallery_id(session.gallery);
  request.set_person_id(update.person.person_id());
  ASSIGN_OR_RETURN(v1::GetPersonResponse held, session.client.GetPerson(request));
  LabelMap& labels = *held.mutable_person()->mutable_labels();
  for (const std::string& key : update.removed_labels) {
    if (labels.erase(key) != 0) continue;
    return InvalidArgument(
        "USAGE", fmt::format("{} has no label \"{}\". `lintel person get` shows their labels.",
                             request.person_id(), key));
  }
  update.person.mutable_labels()->insert(labels.begin(), labels.end());
  return absl::OkStatus();
}

Outcome UpdatePerson(const Session& session, PersonUpdate& update) {
  std::set<std::string> fields = update.cleared;
  if (!update.person.display_name().empty()) fields.insert("display_name");
  if (update.person.has_valid_from()) fields.insert("valid_from");
  if (update.person.has_valid_until()) fields.insert("valid_until");
  if ((!update.person.labels().empty() || !update.removed_labels.empty()) &&
      fields.insert("labels").second) {
    RETURN_IF_ERROR(MergeLabels(session, update));
  }
  if (fields.empty())
    return InvalidArgument("USAGE", "Say what to change. See `lintel person update --help`.");
  v1::UpdatePersonRequest request;
  request.set_gallery_id(session.gallery);
  *request.mutable_person() = update.person;
  request.mutable_update_mask()->mutable_paths()->Assign(fields.begin(), fields.end());
  return session.Conclude(session.client.UpdatePerson(request), [&](const auto&) {
    return "Updated " + Printable(update.person.person_id()) + ".";
  });
}

Outcome DeletePerson(const Session& session, v1::DeletePersonRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.Conclude(session.client.DeletePerson(request), [&](const auto&) {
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
  session.Show(all, text);
  return Exit::kSuccess;
}

Outcome AddGeneric(const Session& session, std::vector<std::string>& photos) {
  v1::AddGenericRequest request;
  request.set_gallery_id(session.gallery);
  size_t bytes = 0;
  for (const std::string& photo : photos) {
    ASSIGN_OR_RETURN(*request.add_images(), ReadPhoto(photo));
    bytes += request.images().rbegin()->size();
    if (bytes > kMaxImageBytes)
      return InvalidArgument("USAGE",
                             "The photos have over 32 MiB together. Give fewer or smaller ones.");
  }
  return session.Conclude(session.client.AddGeneric(request), [&](const auto& reply) {
    for (const v1::SkippedImage& skipped : reply.skipped()) {
      Note(fmt::format("Skipped {}: {} [{}]", photos.at(skipped.index()), skipped.message(),
                       skipped.reason()));
    }
    return fmt::format("Added generic subject {} from {} photos.", reply.subject_id(),
                       reply.images_used());
  });
}

Outcome ListGeneric(const Session& session) {
  v1::ListGenericSubjectsRequest request;
  request.set_gallery_id(session.gallery);
  return session.Conclude(session.ListAll(&client::Client::ListGenericSubjects, request),
                          [](const auto& reply) {
                            Rows rows = {{"ID", "PHOTOS", "ADDED"}};
                            for (const v1::GenericSubject& subject : reply.subjects()) {
                              rows.push_back({std::to_string(subject.subject_id()),
                                              std::to_string(subject.image_count()),
                                              DescribeTime(subject.create_time())});
                            }
                            return Tabulate(rows);
                          });
}

Outcome DeleteGeneric(const Session& session, v1::DeleteGenericSubjectRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.Conclude(session.client.DeleteGenericSubject(request), [&](const auto&) {
    return fmt::format("Erased generic subject {}.", request.subject_id());
  });
}

// `Message` is an EnrollRequest or a Person.
template <typename Message>
void AddDetailOptions(const Command& command, Message& details) {
  command.Text("person", "Their id", details.mutable_person_id());
  command.Text("--name", "The name that doors show", details.mutable_display_name());
  command.Labels("--label", "What doors can require; may be repeated", details.mutable_labels());
  command.Time("--valid-from", "Admit from this day or time", DayEdge::kStart,
               [&] { return details.mutable_valid_from(); });
  command.Time("--valid-until", "Admit through this day, or until this time or \"now\"",
               DayEdge::kEnd, [&] { return details.mutable_valid_until(); });
}

void AddUpdateCommand(const Command& people) {
  const auto [command, update] = people.Add("update", "Change a person's details", UpdatePerson);
  AddDetailOptions(command, update.person);
  command.Values("--remove-label", "KEY", "May be repeated", [&](const std::string& key) {
    update.removed_labels.push_back(key);
    return absl::OkStatus();
  });
  command.Values(
      "--clear", "DETAIL", "Forget name, labels, valid-from or valid-until",
      [&](const std::string& detail) {
        const std::map<std::string, std::string> fields = {{"name", "display_name"},
                                                           {"labels", "labels"},
                                                           {"valid-from", "valid_from"},
                                                           {"valid-until", "valid_until"}};
        if (!fields.contains(detail))
          return InvalidArgument("USAGE", "give name, labels, valid-from or valid-until");
        update.cleared.insert(fields.at(detail));
        return absl::OkStatus();
      });
}

}  // namespace

void AddPersonCommands(const Command& root) {
  {
    const auto [command, arguments] =
        root.Add("enroll", "Add a person, or more photos of one", Enroll);
    AddDetailOptions(command, arguments.request);
    command.Files("photos", "Image files", &arguments.photos);
    command.Flag("--replace", "Drop the photos that they had",
                 [&] { arguments.request.set_replace(true); });
    command.Flag("--allow-lookalike", "Although the face matches another person (twins)",
                 [&] { arguments.request.set_allow_lookalike(true); });
    command.Flag("--must-exist", "Add photos only, never a new person",
                 [&] { arguments.request.set_must_exist(true); });
  }

  const Command people = root.Group("person", "Show, change or erase people");
  const auto add_by_id = [&](const char* name, const char* help, auto run) {
    const auto [command, request] = people.Add(name, help, run);
    command.Text("person", "Their id", request.mutable_person_id());
  };
  add_by_id("get", "Show a person", GetPerson);
  people.Add("list", "List everyone in the gallery", ListPeople);
  AddUpdateCommand(people);
  add_by_id("delete", "Erase a person for good", DeletePerson);
  add_by_id("export", "Print all that is held about a person", ExportPerson);

  const Command generic =
      root.Group("generic", "Teach a gallery what does not change identity, such as light");
  {
    const auto [command, photos] =
        generic.Add("add", "Learn from photos of one person", AddGeneric);
    command.Files("photos", "2 to 128 image files", &photos);
  }
  generic.Add("list", "List the generic subjects", ListGeneric);
  {
    const auto [command, request] = generic.Add("delete", "Erase a generic subject", DeleteGeneric);
    command.Integer("subject", "Its id", 1, std::numeric_limits<int64_t>::max(),
                    [&](int64_t id) { request.set_subject_id(id); });
  }
}

}  // namespace lintel::cli
