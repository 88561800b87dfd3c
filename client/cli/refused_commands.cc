#include <fmt/format.h>

#include <string>

#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/text/printable.h"

// No command here shows a refused frame, since that would mean writing the photo to a disk.
namespace lintel::cli {
namespace {

Outcome ListRefusedFrames(const Session& session) {
  v1::ListRefusedFramesRequest request;
  request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.ListRefusedFrames(request), [](const auto& reply) {
    if (reply.holding_doors().empty()) {
      Note("No door holds its refused frames. See `lintel door set --hold-refused`.");
    }
    Rows rows = {{"EVENT", "TIME", "DOOR", "REASON", "PERSON", "ENROLLABLE"}};
    for (const v1::RefusedFrame& frame : reply.frames()) {
      rows.push_back({frame.event_id(), DescribeTime(frame.time()), frame.token_name(),
                      EnumWord(frame.reason()), frame.person_id(),
                      frame.enrollable() ? "yes" : "no"});
    }
    return Tabulate(rows);
  });
}

Outcome EnrollRefusedFrame(const Session& session, v1::EnrollRequest& request) {
  request.set_gallery_id(session.gallery);
  return session.ShowReply(session.client.Enroll(request), [&](const auto& reply) {
    return fmt::format("Added the frame to {}, who now has {}.", Printable(request.person_id()),
                       Count(reply.photo_count(), "photo"));
  });
}

}  // namespace

void AddRefusedCommands(const Command& root) {
  const Command frames = root.Group("refused", "Help a member whom a door has just refused");
  frames.Add("list", "List the frames that doors hold, newest first", ListRefusedFrames);
  const auto [command, request] =
      frames.Add("enroll", "Add the face in one to a person", EnrollRefusedFrame);
  command.Text("person", "Their id", request.mutable_person_id());
  command.Text("event", "As `refused list` shows it", request.mutable_refused_event_id());
}

}  // namespace lintel::cli
