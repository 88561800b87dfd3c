#pragma once

#include <google/protobuf/field_mask.pb.h>

#include <optional>
#include <set>
#include <string>

#include "core/door/door.h"
#include "core/people/people.h"
#include "core/site/door_rules.h"
#include "core/site/state.h"
#include "core/site/validation.h"
#include "lintel/v1/admin_service.pb.h"
#include "lintel/v1/face_service.pb.h"
#include "server/api/paging.h"

// Between the API's messages and the core's types, where more than one group of handlers needs it.
namespace lintel {

using ProtoLabels = google::protobuf::Map<std::string, std::string>;

Labels FromProto(const ProtoLabels& labels);
void ToProto(const Labels& labels, ProtoLabels& out);

// nullopt unless `present`. `field` is the name for an error to quote.
absl::StatusOr<std::optional<Time>> FromProto(std::string_view field, bool present,
                                              const google::protobuf::Timestamp& timestamp);
google::protobuf::Timestamp ToProto(Time time);

// A huge duration is clamped to one that is still refused, so that it cannot overflow into a valid
// one.
Duration FromProto(const google::protobuf::Duration& duration);
google::protobuf::Duration ToProto(Duration duration);

Cards FromProto(const google::protobuf::RepeatedPtrField<std::string>& cards);

// Borrows the request's bytes.
absl::StatusOr<ImageSource> FromProto(const std::string& image, bool is_raw,
                                      const v1::RawFormat& raw);
template <typename Request>
absl::StatusOr<ImageSource> ImageOf(const Request& request) {
  return FromProto(request.image(), request.has_raw(), request.raw());
}

// A field that is unset takes its default. CheckDoorRules validates the result.
DoorRules FromProto(const v1::DoorRules& given);
v1::DoorRules ToProto(const DoorRules& rules);

v1::Face ToProto(const Box& box);
v1::Person ToProto(const Person& person, const ClockReading& clock);
v1::FieldChange ToProto(const FieldChange& change);
v1::ImportEntry ToProto(const std::string& person_id, const Statement& said);
v1::AuditEvent ToProto(const State& state, const AuditEvent& event);

// The first gives the face, reason and prompt of an image that has no decision. The second adds the
// decision.
v1::IdentifyResponse ToProto(const Probe& probe, Refusal refusal);
v1::IdentifyResponse ToProto(const Probe& probe, const Verdict& verdict);

// The fields that an update concerns: the mask's or, with no mask, the fields of `allowed` that
// `update` sets.
absl::StatusOr<std::set<std::string>> FieldsToUpdate(const google::protobuf::FieldMask& mask,
                                                     const google::protobuf::Message& update,
                                                     const std::set<std::string>& allowed);

// The person's details in `source`, which is a Person or an EnrollRequest. Each replaces its field
// whole.
template <typename Source>
absl::StatusOr<DetailsUpdate> DetailsFrom(const Source& source,
                                          const google::protobuf::FieldMask& mask = {}) {
  ASSIGN_OR_RETURN(
      const std::set<std::string> fields,
      FieldsToUpdate(mask, source,
                     {"display_name", "labels", "valid_from", "valid_until", "cards"}));
  Statement stated;
  if (fields.contains("display_name")) stated.display_name = source.display_name();
  stated.all_labels = fields.contains("labels");
  if (stated.all_labels) {
    for (const auto& [key, value] : source.labels()) stated.labels[key] = value;
  }
  if (fields.contains("valid_from")) {
    ASSIGN_OR_RETURN(stated.valid_from.emplace(),
                     FromProto("valid_from", source.has_valid_from(), source.valid_from()));
  }
  if (fields.contains("valid_until")) {
    ASSIGN_OR_RETURN(stated.valid_until.emplace(),
                     FromProto("valid_until", source.has_valid_until(), source.valid_until()));
  }
  if (fields.contains("cards")) stated.cards = FromProto(source.cards());
  RETURN_IF_ERROR(CheckDetails(stated.AppliedTo({})));
  return DetailsUpdate{std::move(stated)};
}

template <typename Request>
PersonTarget TargetOf(const Request& request) {
  return {request.gallery_id(), request.person_id(), request.expected_revision()};
}

// A reply that has only a revision.
template <typename Response>
absl::StatusOr<Response> WithRevision(const absl::StatusOr<int64_t>& revision) {
  if (!revision.ok()) return revision.status();
  Response response;
  response.set_revision(*revision);
  return response;
}

// Clients refuse a message over 4 MiB unless told otherwise.
inline constexpr size_t kMaxPageBytes = size_t{2} << 20;

// One page of `items`. add(response, item) adds an item and returns its size, or 0 to skip it.
template <typename Response, typename Item, typename Request, typename Adder>
absl::StatusOr<Response> ListPage(const State& state, std::string list,
                                  const FrozenMap<RecordNumber, Item>& items,
                                  const Request& request, Adder add) {
  ASSIGN_OR_RETURN(const Page page,
                   Page::Parse(std::move(list), request.page_size(), request.page_token()));
  Response response;
  response.set_revision(state.head.revision);
  size_t count = 0;
  size_t bytes = 0;
  RecordNumber last = 0;
  items.VisitAfter(page.last, [&](RecordNumber number, const Item& item) {
    if (count == page.size || bytes > kMaxPageBytes) {
      response.set_next_page_token(page.TokenAfter(last));
      return false;
    }
    const size_t size = add(response, item);
    count += size > 0 ? 1 : 0;
    bytes += size;
    last = number;
    return true;
  });
  return response;
}

}  // namespace lintel
