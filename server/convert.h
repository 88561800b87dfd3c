#pragma once

#include <google/protobuf/field_mask.pb.h>

#include <optional>
#include <set>
#include <string>

#include "core/engine/door.h"
#include "core/engine/state.h"
#include "lintel/v1/admin_service.pb.h"
#include "lintel/v1/face_service.pb.h"
#include "server/paging.h"

// Between the API's messages and the core's types, where more than one group of handlers needs it.
namespace lintel {

using ProtoLabels = google::protobuf::Map<std::string, std::string>;

Labels FromProto(const ProtoLabels& labels);
void ToProto(const Labels& labels, ProtoLabels& out);

// Nothing unless `present`.
absl::StatusOr<std::optional<Time>> FromProto(std::string_view field, bool present,
                                              const google::protobuf::Timestamp& timestamp);
google::protobuf::Timestamp ToProto(Time time);

// Borrows the request's bytes.
absl::StatusOr<ImageSource> FromProto(const std::string& image, bool is_raw,
                                      const v1::RawFormat& raw);
template <typename Request>
absl::StatusOr<ImageSource> ImageOf(const Request& request) {
  return FromProto(request.image(), request.has_raw(), request.raw());
}

v1::Face ToProto(const Box& box);
v1::Person ToProto(const Person& person);
v1::AuditEvent ToProto(const State& state, const AuditEvent& event);

// What is known of an image before, or without, a decision.
v1::IdentifyResponse ToProto(const Sighting& sighting, Refusal refusal);
v1::IdentifyResponse ToProto(const Sighting& sighting, const Verdict& verdict);

// The fields that an update concerns: the mask's, or with no mask those of `allowed` that are set.
absl::StatusOr<std::set<std::string>> FieldsToUpdate(const google::protobuf::FieldMask& mask,
                                                     const google::protobuf::Message& update,
                                                     const std::set<std::string>& allowed);

// A reply that has only a revision.
template <typename Response>
absl::StatusOr<Response> WithRevision(const absl::StatusOr<int64_t>& revision) {
  if (!revision.ok()) return revision.status();
  Response response;
  response.set_revision(*revision);
  return response;
}

// One page of `items`. add(response, item) adds an item and returns its size, or 0 to pass it over.
template <typename Response, typename Item, typename Request, typename Adder>
absl::StatusOr<Response> ListPage(const State& state, std::string list,
                                  const FrozenMap<Number, Item>& items, const Request& request,
                                  Adder add) {
  // Clients refuse a message over 4 MiB unless told otherwise.
  constexpr size_t kMaxPageBytes = size_t{2} << 20;
  ASSIGN_OR_RETURN(const Page page,
                   Page::Parse(std::move(list), request.page_size(), request.page_token()));
  Response response;
  response.set_revision(state.head.revision);
  size_t count = 0;
  size_t bytes = 0;
  Number last = 0;
  items.VisitAfter(page.last, [&](Number number, const Item& item) {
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
