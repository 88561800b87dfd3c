#include <fmt/core.h>

#include "core/door/refusals.h"
#include "core/people/enrolment.h"
#include "core/people/generic.h"
#include "core/site/validation.h"
#include "server/api/convert.h"
#include "server/api/handlers.h"

// The RPCs that turn images into stored templates: of people, and of generic subjects.
namespace lintel::rpc {
namespace {

absl::StatusOr<std::vector<Recognizer>> RecognizersOf(const Call& call,
                                                      const std::string& gallery_id) {
  ASSIGN_OR_RETURN(const auto gallery, call.engine().state()->FindGallery(gallery_id));
  return gallery->EnrolmentRecognizers();
}

struct FaceTemplates {
  std::vector<Template> templates;  // One from each recognizer.
  std::optional<Box> box;
};

// Here, unlike at a door, an image with no usable face is an error.
absl::StatusOr<FaceTemplates> ReadFace(const Call& call, const std::vector<Recognizer>& recognizers,
                                       const ImageSource& image, Purpose purpose) {
  FaceTemplates face;
  for (const Recognizer& recognizer : recognizers) {
    ASSIGN_OR_RETURN(Reading reading, recognizer.reader().Read(image, purpose));
    call.metrics().TimeStages(reading.times);
    if (reading.refusal != Refusal::kNone) return RefusalError(reading.refusal);
    face.templates.push_back(std::move(reading.features));
    face.box = reading.box;
  }
  return face;
}

struct GenericWork {
  Caller caller;
  std::string gallery_id;
  std::vector<Recognizer> recognizers;
  std::vector<GenericImage> images;
};

absl::Status CommitGeneric(RequestCall& call, const GenericWork& work) {
  const StageTimer timer(call.metrics(), "commit");
  ASSIGN_OR_RETURN(const GenericAdded added,
                   lintel::AddGeneric(call.engine(), work.caller, work.gallery_id, work.recognizers,
                                      work.images));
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
  absl::StatusOr<FaceTemplates> face =
      ReadFace(call, work->recognizers, {request->images(index)}, Purpose::kGeneric);
  work->images.push_back(face.ok() ? GenericImage(std::move(face->templates)) : face.status());
  if (index + 1 < request->images_size()) {
    call.Then(
        Lane::kBulk, call.request_bytes(),
        [&call, request, work] { return ReadNextGeneric(call, request, work); }, true);
    return absl::OkStatus();
  }
  SkipOtherPeople(work->recognizers[0], work->images);
  size_t bytes = 0;
  for (const Recognizer& recognizer : work->recognizers) {
    bytes += work->images.size() * recognizer.reader().TemplateSize() * sizeof(float);
  }
  call.Then(Lane::kWriter, bytes, [&call, work] { return CommitGeneric(call, *work); });
  return absl::OkStatus();
}

}  // namespace

absl::Status Enroll(RequestCall& call, const std::shared_ptr<const v1::EnrollRequest>& request) {
  RETURN_IF_ERROR(CheckPersonId(request->person_id()));
  ASSIGN_OR_RETURN(DetailsUpdate details, DetailsFrom(*request));
  details.add_cards = std::exchange(details.statement.cards, std::nullopt).value_or(Cards());
  ASSIGN_OR_RETURN(const auto recognizers, RecognizersOf(call, request->gallery_id()));
  ASSIGN_OR_RETURN(const ImageSource image, ImageOf(*request));
  ASSIGN_OR_RETURN(FaceTemplates face, ReadFace(call, recognizers, image, Purpose::kEnroll));
  Enrolment enrolment{.target = TargetOf(*request),
                      .details = std::move(details),
                      .photo_sha256 = Sha256(image.bytes),
                      .allow_lookalike = request->allow_lookalike(),
                      .replace = request->replace(),
                      .must_exist = request->must_exist(),
                      .unless_removed = request->unless_removed()};
  for (size_t i = 0; i < recognizers.size(); ++i) {
    enrolment.templates[recognizers[i].recipe()] = std::move(face.templates[i]);
  }
  auto commit = [&call, caller = call.CallerOf(*request), enrolment = std::move(enrolment),
                 box = face.box]() -> absl::Status {
    const StageTimer timer(call.metrics(), "commit");
    ASSIGN_OR_RETURN(const Enrolled enrolled, lintel::Enroll(call.engine(), caller, enrolment));
    v1::EnrollResponse response;
    response.set_revision(enrolled.revision);
    response.set_created(enrolled.created);
    response.set_photo_added(enrolled.photo_added);
    response.set_photo_count(enrolled.photo_count);
    response.set_photo_upgraded(enrolled.photo_upgraded);
    if (box) *response.mutable_face() = ToProto(*box);
    return call.Reply(response);
  };
  call.Then(Lane::kWriter, 0, std::move(commit));
  return absl::OkStatus();
}

absl::Status AddGeneric(RequestCall& call,
                        const std::shared_ptr<const v1::AddGenericRequest>& request) {
  RETURN_IF_ERROR(CheckRange("The number of images", request->images_size(), 2, kMaxGenericImages));
  ASSIGN_OR_RETURN(auto recognizers, RecognizersOf(call, request->gallery_id()));
  return ReadNextGeneric(
      call, request,
      std::make_shared<GenericWork>(
          GenericWork{call.CallerOf(*request), request->gallery_id(), std::move(recognizers)}));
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
