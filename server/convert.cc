#include "server/convert.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "core/engine/audit_log.h"
#include "core/engine/refusals.h"

namespace lintel {

using google::protobuf::util::TimeUtil;

// The core's enums have the API's numbers. These hold the last of each in place.
static_assert(static_cast<int>(Decision::kNotPermitted) == v1::Decision_MAX);
static_assert(static_cast<int>(Refusal::kHeavyGlasses) == v1::Reason_MAX);
static_assert(static_cast<int>(LivenessCheck::kNotPossible) == v1::LivenessCheck_MAX);
static_assert(static_cast<int>(Action::kRotateKey) == v1::Action_MAX);
static_assert(static_cast<int>(PixelFormat::kYuyv) == v1::PixelFormat_MAX);

Labels FromProto(const ProtoLabels& labels) {
  Labels sorted;
  for (const auto& [key, value] : labels) sorted.emplace_back(key, value);
  std::ranges::sort(sorted);
  return sorted;
}

void ToProto(const Labels& labels, ProtoLabels& out) {
  for (const auto& [key, value] : labels) out[key] = value;
}

absl::StatusOr<std::optional<Time>> FromProto(std::string_view field, bool present,
                                              const google::protobuf::Timestamp& timestamp) {
  if (!present) return std::nullopt;
  if (timestamp.seconds() < TimeUtil::kTimestampMinSeconds ||
      timestamp.seconds() > TimeUtil::kTimestampMaxSeconds || timestamp.nanos() < 0 ||
      timestamp.nanos() > 999'999'999) {
    return InvalidArgument("INVALID_FIELD",
                           fmt::format("{} is not a time in the years 1 to 9999. Check that it is "
                                       "in seconds, not milliseconds.",
                                       field));
  }
  return Time(std::chrono::seconds(timestamp.seconds()) + Duration(timestamp.nanos() / 1000));
}

google::protobuf::Timestamp ToProto(Time time) {
  return TimeUtil::MicrosecondsToTimestamp(ToMicros(time));
}

absl::StatusOr<ImageSource> FromProto(const std::string& image, bool is_raw,
                                      const v1::RawFormat& raw) {
  if (!is_raw) return ImageSource{image};
  if (raw.pixel_format() == v1::PIXEL_FORMAT_UNSPECIFIED ||
      !v1::PixelFormat_IsValid(raw.pixel_format())) {
    return InvalidArgument("INVALID_FIELD",
                           "raw.pixel_format must be RGB, BGR, GREY, NV12, NV21, I420 or YUYV. For "
                           "a file, leave out `raw`.");
  }
  return ImageSource{image, static_cast<PixelFormat>(raw.pixel_format()), raw.width(), raw.height(),
                     raw.stride()};
}

v1::Face ToProto(const Box& box) {
  v1::Face face;
  v1::Box& out = *face.mutable_box();
  out.set_x(box.x);
  out.set_y(box.y);
  out.set_width(box.width);
  out.set_height(box.height);
  return face;
}

v1::Person ToProto(const Person& person) {
  const PersonDetails& details = person.details;
  v1::Person out;
  out.set_person_id(person.id);
  out.set_display_name(details.display_name);
  ToProto(details.labels, *out.mutable_labels());
  if (details.valid_from) *out.mutable_valid_from() = ToProto(*details.valid_from);
  if (details.valid_until) *out.mutable_valid_until() = ToProto(*details.valid_until);
  *out.mutable_create_time() = ToProto(person.create_time);
  for (const Photo& photo : person.photos) {
    v1::Photo& added = *out.add_photos();
    added.set_sha256(ToHex(AsBytes(photo.sha256)));
    *added.mutable_enroll_time() = ToProto(photo.enroll_time);
  }
  return out;
}

v1::AuditEvent ToProto(const State& state, const AuditEvent& event) {
  const AuditNames names = NamesIn(state, event);
  v1::AuditEvent out;
  out.set_event_id(FormatEventId(event.id));
  *out.mutable_time() = ToProto(event.time);
  out.set_action(static_cast<v1::Action>(event.action));
  out.set_token_name(names.token);
  out.set_gallery_id(names.gallery);
  out.set_person_id(names.person);
  out.set_claimed_person_id(names.claimed_person);
  out.set_subject_token_name(names.subject_token);
  out.set_revision(event.revision);
  out.set_decision(static_cast<v1::Decision>(event.decision));
  out.set_reason(static_cast<v1::Reason>(event.refusal));
  out.set_liveness(static_cast<v1::LivenessCheck>(event.liveness));
  if (event.score) out.set_score(static_cast<float>(*event.score));
  if (event.threshold) out.set_threshold(static_cast<float>(*event.threshold));
  return out;
}

v1::IdentifyResponse ToProto(const Sighting& sighting, Refusal refusal) {
  v1::IdentifyResponse out;
  if (sighting.reading.box) *out.mutable_face() = ToProto(*sighting.reading.box);
  out.set_reason(static_cast<v1::Reason>(refusal));
  const Refusal advice = MayBeThePicturesFault(refusal) ? sighting.reading.flaw : Refusal::kNone;
  out.set_advice(static_cast<v1::Reason>(advice));
  const RefusalText& text = Explain(advice != Refusal::kNone ? advice : refusal);
  out.set_prompt(std::string(text.prompt));
  out.set_remedy(std::string(text.remedy));
  return out;
}

v1::IdentifyResponse ToProto(const Sighting& sighting, const Verdict& verdict) {
  v1::IdentifyResponse out = ToProto(sighting, verdict.refusal);
  out.set_decision(static_cast<v1::Decision>(Explain(verdict.refusal).decision));
  out.set_liveness(static_cast<v1::LivenessCheck>(verdict.liveness));
  out.set_revision(verdict.revision);
  out.set_event_id(FormatEventId(verdict.event_id));
  if (verdict.person) {
    out.set_person_id(verdict.person->id);
    out.set_display_name(verdict.person->details.display_name);
  }
  if (verdict.score) out.set_score(static_cast<float>(*verdict.score));
  if (verdict.threshold) out.set_threshold(static_cast<float>(*verdict.threshold));
  for (const NamedCandidate& candidate : verdict.candidates) {
    v1::Candidate& added = *out.add_candidates();
    added.set_person_id(candidate.person_id);
    added.set_score(static_cast<float>(candidate.score));
  }
  return out;
}

absl::StatusOr<std::set<std::string>> FieldsToUpdate(const google::protobuf::FieldMask& mask,
                                                     const google::protobuf::Message& update,
                                                     const std::set<std::string>& allowed) {
  std::set<std::string> fields;
  for (const std::string& path : mask.paths()) {
    if (!allowed.contains(path)) {
      return InvalidArgument("INVALID_FIELD",
                             fmt::format("update_mask names \"{}\", which cannot change. Choose "
                                         "from: {}.",
                                         path.substr(0, 64), fmt::join(allowed, ", ")));
    }
    fields.insert(path);
  }
  if (!fields.empty()) return fields;
  std::vector<const google::protobuf::FieldDescriptor*> set_fields;
  update.GetReflection()->ListFields(update, &set_fields);
  for (const auto* field : set_fields) {
    if (allowed.contains(field->name())) fields.insert(field->name());
  }
  return fields;
}

}  // namespace lintel
