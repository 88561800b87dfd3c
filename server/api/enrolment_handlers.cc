#include <fmt/core.h>

#include "core/access/audit_log.h"
#include "core/access/confinement.h"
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
  Refusal refusal = Refusal::kNone;
  std::vector<Template> templates;  // Without a refusal: one from each recognizer.
  std::optional<Box> box;
};

using ReadFunction = std::function<absl::StatusOr<Reading>(const Reader&)>;

absl::StatusOr<FaceTemplates> ReadWithEach(const Call& call,
                                           const std::vector<Recognizer>& recognizers,
                                           const ReadFunction& read) {
  FaceTemplates face;
  for (const Recognizer& recognizer : recognizers) {
    ASSIGN_OR_RETURN(Reading reading, read(recognizer.reader()));
    call.metrics().TimeStages(reading.times);
    if (reading.refusal != Refusal::kNone) return FaceTemplates{reading.refusal, {}, reading.box};
    face.templates.push_back(std::move(reading.features));
    face.box = reading.box;
  }
  return face;
}

ReadFunction ReadFor(Purpose purpose, const ImageSource& image) {
  return [=](const Reader& reader) { return reader.Read(image, purpose); };
}

// Here, unlike at a door, an image with no usable face is an error.
absl::StatusOr<FaceTemplates> ReadFace(const Call& call, const std::vector<Recognizer>& recognizers,
                                       const ReadFunction& read) {
  ASSIGN_OR_RETURN(FaceTemplates face, ReadWithEach(call, recognizers, read));
  if (face.refusal != Refusal::kNone) return RefusalError(face.refusal);
  return face;
}

// Fills in the enrolment's photo hash and templates, and returns the face's box.
absl::StatusOr<std::optional<Box>> TakePhoto(const Call& call, const ImageSource& image,
                                             const ReadFunction& read, Enrolment& enrolment) {
  ASSIGN_OR_RETURN(const auto recognizers, RecognizersOf(call, enrolment.target.gallery_id));
  ASSIGN_OR_RETURN(FaceTemplates face, ReadFace(call, recognizers, read));
  enrolment.photo_sha256 = Sha256(image.bytes);
  for (size_t i = 0; i < recognizers.size(); ++i) {
    enrolment.templates[recognizers[i].recipe()] = std::move(face.templates[i]);
  }
  return face.box;
}

absl::StatusOr<RefusedFrame> FindEnrollable(const Call& call, const State& state,
                                            const std::string& gallery_id, int64_t event_id) {
  ASSIGN_OR_RETURN(const auto gallery, state.FindGallery(gallery_id));
  ASSIGN_OR_RETURN(RefusedFrame frame,
                   call.runtime().refused_frames.Find(gallery->number, event_id));
  if (frame.IsEnrollable(*gallery)) return frame;
  return FailedPrecondition(
      "FRAME_NOT_ENROLLABLE",
      "Only a face that passed the door's checks and was then not recognised can be enrolled. "
      "Choose another frame, or take a photo at the desk.");
}

absl::StatusOr<std::optional<Box>> TakeRefusedFrame(const Call& call,
                                                    const v1::EnrollRequest& request,
                                                    Enrolment& enrolment) {
  RETURN_IF_ERROR(CheckNotConfined(call.token().get(), "enrol a refused frame"));
  if (!request.image().empty() || request.has_raw() || request.allow_lookalike() ||
      request.replace()) {
    return InvalidArgument(
        "INVALID_FIELD",
        "refused_event_id cannot go with image, raw, allow_lookalike or replace. "
        "Leave those out.");
  }
  ASSIGN_OR_RETURN(const int64_t event_id, ParseEventId(request.refused_event_id()));
  const absl::StatusOr<RefusedFrame> frame =
      FindEnrollable(call, *call.engine().state(), request.gallery_id(), event_id);
  enrolment.must_exist = true;
  enrolment.refused_event = event_id;
  enrolment.check_frame = [&call, found = frame.status(), gallery_id = request.gallery_id(),
                           event_id](const State& state) {
    return found.ok() ? FindEnrollable(call, state, gallery_id, event_id).status() : found;
  };
  // A missing frame is not an error yet: this may be a retry of the request that enrolled and
  // dropped it, which gets the first answer. Otherwise check_frame fails the write.
  if (!frame.ok()) return std::nullopt;
  const ImageSource& image = frame->image->source();
  const auto read = [&](const Reader& reader) { return ReadJudgedFace(reader, image, frame->box); };
  return TakePhoto(call, image, read, enrolment);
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
      ReadFace(call, work->recognizers, ReadFor(Purpose::kGeneric, {request->images(index)}));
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
  Enrolment enrolment{.target = TargetOf(*request),
                      .details = std::move(details),
                      .allow_lookalike = request->allow_lookalike(),
                      .replace = request->replace(),
                      .must_exist = request->must_exist(),
                      .unless_removed = request->unless_removed()};
  std::optional<Box> box;
  if (request->refused_event_id().empty()) {
    ASSIGN_OR_RETURN(const ImageSource image, ImageOf(*request));
    ASSIGN_OR_RETURN(box, TakePhoto(call, image, ReadFor(Purpose::kEnroll, image), enrolment));
  } else {
    ASSIGN_OR_RETURN(box, TakeRefusedFrame(call, *request, enrolment));
  }
  auto commit = [&call, caller = call.CallerOf(*request), enrolment = std::move(enrolment),
                 box]() -> absl::Status {
    const StageTimer timer(call.metrics(), "commit");
    ASSIGN_OR_RETURN(const Enrolled enrolled, lintel::Enroll(call.engine(), caller, enrolment));
    if (enrolment.IsOfRefusedFrame()) call.runtime().refused_frames.Drop(enrolment.refused_event);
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

Result<v1::CheckPhotoResponse> CheckPhoto(RequestCall& call, const v1::CheckPhotoRequest& request) {
  ASSIGN_OR_RETURN(const auto recognizers, RecognizersOf(call, request.gallery_id()));
  ASSIGN_OR_RETURN(const ImageSource image, ImageOf(request));
  ASSIGN_OR_RETURN(const FaceTemplates face,
                   ReadWithEach(call, recognizers, ReadFor(Purpose::kEnroll, image)));
  const RefusalText& text = Explain(face.refusal);
  v1::CheckPhotoResponse response;
  response.set_acceptable(face.refusal == Refusal::kNone);
  if (face.box) *response.mutable_face() = ToProto(*face.box);
  response.set_reason(static_cast<v1::Reason>(face.refusal));
  response.set_prompt(std::string(text.prompt));
  response.set_remedy(std::string(text.remedy));
  return response;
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
