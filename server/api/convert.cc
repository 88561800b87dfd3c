#include "server/api/convert.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "core/access/audit_log.h"
#include "core/door/refusals.h"

namespace lintel {

using google::protobuf::util::TimeUtil;

// The core's enums are cast to the API's, so their numbers must agree. These check the last of
// each.
static_assert(static_cast<int>(Decision::kNotPermitted) == v1::Decision_MAX);
static_assert(static_cast<int>(Refusal::kOutsideHours) == v1::Reason_MAX);
static_assert(static_cast<int>(LivenessCheck::kNotPossible) == v1::LivenessCheck_MAX);
static_assert(static_cast<int>(Action::kEnrollRefusedFrame) == v1::Action_MAX);
static_assert(static_cast<int>(PersonState::kActive) == v1::PersonState_MAX);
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

Duration FromProto(const google::protobuf::Duration& duration) {
  constexpr int64_t kBound = 100'000'000'000;
  return std::chrono::seconds(std::clamp(duration.seconds(), -kBound, kBound));
}

google::protobuf::Duration ToProto(Duration duration) {
  return TimeUtil::MicrosecondsToDuration(duration.count());
}

Cards FromProto(const google::protobuf::RepeatedPtrField<std::string>& cards) {
  const std::set<std::string> sorted(cards.begin(), cards.end());
  return {sorted.begin(), sorted.end()};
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

DoorRules FromProto(const v1::DoorRules& given) {
  DoorRules rules{.closed_dates = {given.closed_dates().begin(), given.closed_dates().end()},
                  .time_zone = given.time_zone(),
                  .lockdown = given.lockdown(),
                  .reveal_cards = given.reveal_cards(),
                  .hold_refused_minutes = given.hold_refused_minutes()};
  std::ranges::sort(rules.closed_dates);
  for (const v1::LabelSet& set : given.allow()) rules.allow.push_back(FromProto(set.labels()));
  for (const v1::WeeklyHours& hours : given.hours()) {
    rules.hours.push_back(
        {{hours.days().begin(), hours.days().end()}, hours.start_minute(), hours.end_minute()});
  }
  if (given.min_face_height() != 0) rules.min_face_height = given.min_face_height();
  if (const v1::Zone& zone = given.zone(); given.has_zone()) {
    rules.zone = {zone.left(), zone.top(), zone.right(), zone.bottom()};
  }
  return rules;
}

v1::DoorRules ToProto(const DoorRules& rules) {
  v1::DoorRules out;
  for (const Labels& labels : rules.allow) ToProto(labels, *out.add_allow()->mutable_labels());
  for (const WeeklyHours& hours : rules.hours) {
    v1::WeeklyHours& added = *out.add_hours();
    added.mutable_days()->Add(hours.days.begin(), hours.days.end());
    added.set_start_minute(hours.start_minute);
    added.set_end_minute(hours.end_minute);
  }
  out.mutable_closed_dates()->Add(rules.closed_dates.begin(), rules.closed_dates.end());
  out.set_time_zone(rules.time_zone);
  out.set_lockdown(rules.lockdown);
  out.set_min_face_height(rules.min_face_height);
  v1::Zone& zone = *out.mutable_zone();
  zone.set_left(rules.zone.left);
  zone.set_top(rules.zone.top);
  zone.set_right(rules.zone.right);
  zone.set_bottom(rules.zone.bottom);
  out.set_reveal_cards(rules.reveal_cards);
  out.set_hold_refused_minutes(rules.hold_refused_minutes);
  return out;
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

v1::Person ToProto(const Person& person, const ClockReading& clock) {
  const PersonDetails& details = person.details;
  v1::Person out;
  out.set_person_id(person.id);
  out.set_display_name(details.display_name);
  ToProto(details.labels, *out.mutable_labels());
  if (details.valid_from) *out.mutable_valid_from() = ToProto(*details.valid_from);
  if (const auto expiry = person.Expiry()) *out.mutable_valid_until() = ToProto(*expiry);
  *out.mutable_create_time() = ToProto(person.create_time);
  for (const Photo& photo : person.photos) {
    v1::Photo& added = *out.add_photos();
    added.set_sha256(ToHex(AsBytes(photo.sha256)));
    *added.mutable_enroll_time() = ToProto(photo.enroll_time);
    added.set_upgraded(photo.upgraded);
  }
  out.mutable_cards()->Add(details.cards.begin(), details.cards.end());
  out.set_state(static_cast<v1::PersonState>(person.StateAt(clock)));
  if (person.suspension) {
    out.mutable_suspension()->set_reason(person.suspension->reason);
    *out.mutable_suspension()->mutable_time() = ToProto(person.suspension->time);
  }
  out.set_revision(person.revision);
  for (const SourceEntry& entry : person.sources) out.add_sources(entry.source);
  return out;
}

v1::FieldChange ToProto(const FieldChange& change) {
  v1::FieldChange out;
  out.set_field(change.field);
  if (change.from) out.set_from(*change.from);
  if (change.to) out.set_to(*change.to);
  return out;
}

v1::ImportEntry ToProto(const std::string& person_id, const Statement& said) {
  const auto put_time = [](const std::optional<Time>& time, v1::ImportedTime& cell) {
    if (time) *cell.mutable_time() = ToProto(*time);
  };
  v1::ImportEntry out;
  out.set_person_id(person_id);
  if (said.display_name) out.set_display_name(*said.display_name);
  for (const auto& [key, value] : said.labels) {
    if (value) {
      (*out.mutable_labels())[key] = *value;
    } else {
      out.add_absent_labels(key);
    }
  }
  out.set_all_labels(said.all_labels);
  if (said.valid_from) put_time(*said.valid_from, *out.mutable_valid_from());
  if (said.valid_until) put_time(*said.valid_until, *out.mutable_valid_until());
  if (said.cards) out.mutable_cards()->mutable_cards()->Add(said.cards->begin(), said.cards->end());
  return out;
}

v1::AuditEvent ToProto(const State& state, const AuditEvent& event) {
  const EventText names = TextOf(state, event);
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
  out.set_near_miss(LikenessOf(event) == Likeness::kNearMiss);
  out.set_display_name(names.display_name);
  out.set_subject_ref(SubjectRef(event));
  out.set_cursor(CursorAfter(event));

  const EventDetails& details = names.details;
  out.set_claimed_card(details.claimed_card);
  for (const FieldChange& change : details.changes) *out.add_changes() = ToProto(change);
  out.set_source(details.source);
  out.set_erasure_trace(ToHex(details.erasure_trace));
  if (details.refused_event != 0) out.set_refused_event_id(FormatEventId(details.refused_event));
  if (event.action == Action::kRefuseToken) {
    v1::TokenRefusal& refusal = *out.mutable_token_refusal();
    refusal.set_reason(details.refusal_reason);
    refusal.set_rpc(details.rpc);
    refusal.set_peer(details.peer);
    refusal.set_unrecorded(details.unrecorded);
  }
  return out;
}

v1::IdentifyResponse ToProto(const Probe& probe, Refusal refusal) {
  v1::IdentifyResponse out;
  if (probe.reading.box) *out.mutable_face() = ToProto(*probe.reading.box);
  out.set_reason(static_cast<v1::Reason>(refusal));
  const Refusal advice = MayBeDueToImageQuality(refusal) ? probe.reading.flaw : Refusal::kNone;
  out.set_advice(static_cast<v1::Reason>(advice));
  const RefusalText& text = Explain(advice != Refusal::kNone ? advice : refusal);
  out.set_prompt(std::string(text.prompt));
  out.set_remedy(std::string(text.remedy));
  return out;
}

v1::IdentifyResponse ToProto(const Probe& probe, const Verdict& verdict) {
  v1::IdentifyResponse out = ToProto(probe, verdict.refusal);
  out.set_decision(static_cast<v1::Decision>(Explain(verdict.refusal).decision));
  out.set_liveness(static_cast<v1::LivenessCheck>(verdict.liveness));
  out.set_revision(verdict.revision);
  out.set_event_id(FormatEventId(verdict.event_id));
  if (verdict.person) {
    out.set_person_id(verdict.person->id);
    out.set_display_name(verdict.person->details.display_name);
    out.mutable_cards()->Add(verdict.cards.begin(), verdict.cards.end());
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
