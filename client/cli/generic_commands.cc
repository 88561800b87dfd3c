#include <fmt/format.h>

#include <limits>
#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "core/base/error.h"
#include "core/image/image_source.h"

namespace lintel::cli {
namespace {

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
  return session.ShowReply(session.client.AddGeneric(request), [&](const auto& reply) {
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
  return session.ShowReply(session.ListAll(&client::Client::ListGenericSubjects, request),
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
  return session.ShowReply(session.client.DeleteGenericSubject(request), [&](const auto&) {
    return fmt::format("Erased generic subject {}.", request.subject_id());
  });
}

}  // namespace

void AddGenericCommands(const Command& root) {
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
