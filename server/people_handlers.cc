#include <fmt/core.h>

#include "core/engine/generic.h"
#include "core/engine/people.h"
#include "core/engine/refusals.h"
#include "core/engine/validation.h"
#include "server/convert.h"
#include "server/handlers.h"

namespace lintel::rpc {
namespace {

// `source` is a Person or an EnrollRequest, which name these fields alike.
template <typename Source>
absl::StatusOr<DetailsUpdate> DetailsFrom(const Source& source,
                                          const google::protobuf::FieldMask& mask) {
  ASSIGN_OR_RETURN(
      const std::set<std::string> fields,
      FieldsToUpdate(mask, source, {"display_name", "labels", "valid_from", "valid_until"}));
  DetailsUpdate update;
  if (fields.contains("display_name")) update.display_name = source.display_name();
  if (fields.contains("labels")) update.labels = FromProto(source.labels());
  if (fields.contains("valid_from")) {
    ASSIGN_OR_RETURN(update.valid_from.emplace(),
                     FromProto("valid_from", source.has_valid_from(), source.valid_from()));
  }
  if (fields.contains("valid_until")) {
    ASSIGN_OR_RETURN(update.valid_until.emplace(),
                     FromProto("valid_until", source.has_valid_until(), source.valid_until()));
  }
  RETURN_IF_ERROR(CheckDetails(update.AppliedTo({})));
  return update;
}

absl::StatusOr<Equipment> EquipmentOf(const Call& call, const std::string& gallery_id) {
  ASSIGN_OR_RETURN(const auto gallery, call.engine().state()->FindEquippedGallery(gallery_id));
  return gallery->equipment;
}

// Here, unlike at a door, an image with no usable face is an error.
absl::StatusOr<Reading> ReadFace(const Call& call, const Equipment& equipment,
                                 const ImageSource& image, Purpose purpose) {
  ASSIGN_OR_RETURN(Reading reading, equipment.reader->Read(image, purpose));
  call.metrics().TimeStages(reading.times);
  if (reading.refusal != Refusal::kNone) return RefusalError(reading.refusal);
  return reading;
}

struct GenericWork {
  Caller caller;
  std::string gallery_id;
  Equipment equipment;
  std::vector<absl::StatusOr<Template>> images;
};

absl::Status CommitGeneric(RequestCall& call, const GenericWork& work) {
  const StageTimer timer(call.metrics(), "commit");
  ASSIGN_OR_RETURN(const GenericAdded added,
                   lintel::AddGeneric(call.engine(), work.caller, work.gallery_id,
                                      work.equipment.reader->Recipe(), work.images));
  v1::AddGenericResponse response;
  response.set_revision(added.revision);
  response.set_subject_id(added.subject);
  for (int index = 0; index < std::ssize(work.images); ++index) {
    const absl::Status& status = work.images[index].status();
    if (status.ok()) continue;
    v1::SkippedImage& skipped = *response.add_skipped();
    skipped.set_index(index);
    skipped.set_reason(ReasonOf(status));
    skipped.set_message(std::string(status.message()));
  }
  response.set_images_used(static_cast<int>(work.images.size()) - response.skipped_size());
  return call.Reply(response);
}

// One image a job, so that doors get their turn in between.
absl::Status ReadNextGeneric(RequestCall& call,
                             const std::shared_ptr<const v1::AddGenericRequest>& request,
                             const std::shared_ptr<GenericWork>& work) {
  const int index = static_cast<int>(work->images.size());
  absl::StatusOr<Reading> reading =
      ReadFace(call, work->equipment, {request->images(index)}, Purpose::kGeneric);
  if (reading.ok()) {
    work->images.emplace_back(std::move(reading->features));
  } else {
    work->images.emplace_back(reading.status());
  }
  if (index + 1 < request->images_size()) {
    call.Then(
        Lane::kBulk, call.request_bytes(),
        [&call, request, work] { return ReadNextGeneric(call, request, work); }, true);
  } else {
    SkipOtherPeople(work->equipment, work->images);
    const size_t bytes =
        work->images.size() * work->equipment.reader->TemplateSize() * sizeof(float);
    call.Then(Lane::kWriter, bytes, [&call, work] { return CommitGeneric(call, *work); });
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Enroll(RequestCall& call, const std::shared_ptr<const v1::EnrollRequest>& request) {
  RETURN_IF_ERROR(CheckPersonId(request->person_id()));
  ASSIGN_OR_RETURN(DetailsUpdate details, DetailsFrom(*request, {}));
  ASSIGN_OR_RETURN(const Equipment equipment, EquipmentOf(call, request->gallery_id()));
  ASSIGN_OR_RETURN(const ImageSource image, ImageOf(*request));
  ASSIGN_OR_RETURN(Reading reading, ReadFace(call, equipment, image, Purpose::kEnroll));
  Enrolment enrolment{.gallery_id = request->gallery_id(),
                      .person_id = request->person_id(),
                      .details = std::move(details),
                      .recipe = equipment.reader->Recipe(),
                      .features = std::move(reading.features),
                      .photo_sha256 = Sha256(image.bytes),
                      .allow_lookalike = request->allow_lookalike(),
                      .replace = request->replace(),
                      .must_exist = request->must_exist()};
  auto commit = [&call, caller = call.CallerOf(*request), enrolment = std::move(enrolment),
                 box = reading.box]() -> absl::Status {
    const StageTimer timer(call.metrics(), "commit");
    ASSIGN_OR_RETURN(const Enrolled enrolled, lintel::Enroll(call.engine(), caller, enrolment));
    v1::EnrollResponse response;
    response.set_revision(enrolled.revision);
    response.set_created(enrolled.created);
    response.set_photo_added(enrolled.photo_added);
    response.set_photo_count(enrolled.photo_count);
    if (box) *response.mutable_face() = ToProto(*box);
    return call.Reply(response);
  };
  call.Then(Lane::kWriter, 0, std::move(commit));
  return absl::OkStatus();
}

absl::Status AddGeneric(RequestCall& call,
                        const std::shared_ptr<const v1::AddGenericRequest>& request) {
  RETURN_IF_ERROR(CheckRange("The number of images", request->images_size(), 2, kMaxGenericImages));
  ASSIGN_OR_RETURN(Equipment equipment, EquipmentOf(call, request->gallery_id()));
  return ReadNextGeneric(
      call, request,
      std::make_shared<GenericWork>(
          GenericWork{call.CallerOf(*request), request->gallery_id(), std::move(equipment)}));
}

Result<v1::GetPersonResponse> GetPerson(RequestCall& call, const v1::GetPersonRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(request.gallery_id()));
  ASSIGN_OR_RETURN(const auto person, gallery->FindPerson(request.person_id()));
  v1::GetPersonResponse response;
  *response.mutable_person() = ToProto(*person);
  response.set_revision(state->head.revision);
  return response;
}

Result<v1::ListPeopleResponse> ListPeople(RequestCall& call, const v1::ListPeopleRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(request.gallery_id()));
  return ListPage<v1::ListPeopleResponse>(
      *state, fmt::format("people.{}", gallery->number), gallery->people, request,
      [](auto& response, const auto& person) {
        return (*response.add_people() = ToProto(*person)).ByteSizeLong();
      });
}

Result<v1::UpdatePersonResponse> UpdatePerson(RequestCall& call,
                                              const v1::UpdatePersonRequest& request) {
  ASSIGN_OR_RETURN(const DetailsUpdate update,
                   DetailsFrom(request.person(), request.update_mask()));
  return WithRevision<v1::UpdatePersonResponse>(
      lintel::UpdatePerson(call.engine(), call.CallerOf(request), request.gallery_id(),
                           request.person().person_id(), update));
}

Result<v1::DeletePersonResponse> DeletePerson(RequestCall& call,
                                              const v1::DeletePersonRequest& request) {
  return WithRevision<v1::DeletePersonResponse>(lintel::DeletePerson(
      call.engine(), call.CallerOf(request), request.gallery_id(), request.person_id()));
}

Result<v1::ListGenericSubjectsResponse> ListGenericSubjects(
    RequestCall& call, const v1::ListGenericSubjectsRequest& request) {
  const std::shared_ptr<const State> state = call.engine().state();
  ASSIGN_OR_RETURN(const auto gallery, state->FindGallery(request.gallery_id()));
  return ListPage<v1::ListGenericSubjectsResponse>(
      *state, fmt::format("generic.{}", gallery->number), gallery->generic_subjects, request,
      [](auto& response, const GenericSubject& subject) {
        v1::GenericSubject& added = *response.add_subjects();
        added.set_subject_id(subject.number);
        added.set_image_count(static_cast<int>(subject.image_count));
        *added.mutable_create_time() = ToProto(subject.create_time);
        return added.ByteSizeLong();
      });
}

Result<v1::DeleteGenericSubjectResponse> DeleteGenericSubject(
    RequestCall& call, const v1::DeleteGenericSubjectRequest& request) {
  return WithRevision<v1::DeleteGenericSubjectResponse>(lintel::DeleteGenericSubject(
      call.engine(), call.CallerOf(request), request.gallery_id(), request.subject_id()));
}

}  // namespace lintel::rpc
