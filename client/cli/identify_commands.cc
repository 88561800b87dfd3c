#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <vector>

#include "client/cli/annotate.h"
#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/files.h"
#include "client/text/printable.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

template <typename Request>
struct PhotoArguments {
  Request request;
  std::string photo;
  std::string annotated;
  bool by_card = false;
};

struct StreamArguments {
  v1::IdentifyStreamRequest request;
  std::vector<std::string> frames;
};

// `Reply` is the reply of Identify or of Verify.
template <typename Reply>
std::string Headline(const Reply& reply) {
  std::string text =
      absl::StrReplaceAll(absl::AsciiStrToUpper(EnumWord(reply.decision())), {{"-", " "}});
  if (reply.decision() != v1::DECISION_MATCH) return text + " (" + EnumWord(reply.reason()) + ")";
  text += " " + reply.person_id();
  if (!reply.display_name().empty()) text += " (" + reply.display_name() + ")";
  return Printable(text);
}

template <typename Reply>
std::string DescribeDecision(const Reply& reply) {
  const v1::Box& box = reply.face().box();
  Rows rows = {
      {"  Prompt", reply.prompt()},
      {"  Remedy", reply.remedy()},
      {"  Score", reply.has_score() ? fmt::format("{:.3f}", reply.score()) : ""},
      {"  Threshold", reply.has_threshold() ? fmt::format("{:.3f}", reply.threshold()) : ""},
      {"  Liveness", EnumWord(reply.liveness())},
      {"  Face", reply.has_face()
                     ? fmt::format("{} x {} at {}, {}", box.width(), box.height(), box.x(), box.y())
                     : ""},
      {"  Event", reply.event_id()}};
  if constexpr (requires { reply.candidates(); }) {
    for (const v1::Candidate& candidate : reply.candidates()) {
      rows.push_back(
          {"  Candidate", fmt::format("{:6.3f}  {}", candidate.score(), candidate.person_id())});
    }
  }
  return Headline(reply) + "\n" + TabulateFields(rows);
}

template <typename Request, typename Reply>
Outcome Decide(const Session& session, PhotoArguments<Request>& arguments,
               absl::StatusOr<Reply> (client::Client::*call)(Request) const) {
  Request& request = arguments.request;
  request.set_gallery_id(session.gallery);
  ASSIGN_OR_RETURN(*request.mutable_image(), ReadPhoto(arguments.photo));
  AtomicFile annotated(arguments.annotated);
  if (!arguments.annotated.empty()) {
    if (std::error_code absent;
        !absl::EndsWithIgnoreCase(arguments.annotated, ".png") ||
        std::filesystem::equivalent(arguments.photo, arguments.annotated, absent)) {
      return InvalidArgument("USAGE", "--annotate takes a .png file, other than the photo itself.");
    }
    RETURN_IF_ERROR(annotated.Open());
  }

  ASSIGN_OR_RETURN(const Reply reply, (session.client.*call)(request));
  const bool match = reply.decision() == v1::DECISION_MATCH;
  if (!arguments.annotated.empty()) {
    ASSIGN_OR_RETURN(const std::string png,
                     Annotate(request.image(), reply.face(), Headline(reply), match));
    RETURN_IF_ERROR(annotated.Append(png));
    RETURN_IF_ERROR(annotated.Commit());
  }
  session.Show(reply, DescribeDecision(reply));
  return match ? Exit::kSuccess : Exit::kRefusal;
}

Outcome Identify(const Session& session, PhotoArguments<v1::IdentifyRequest>& arguments) {
  return Decide(session, arguments, &client::Client::Identify);
}

Outcome Verify(const Session& session, PhotoArguments<v1::VerifyRequest>& arguments) {
  v1::VerifyRequest& request = arguments.request;
  // The positional argument was parsed into person_id.
  if (arguments.by_card) std::swap(*request.mutable_card(), *request.mutable_person_id());
  return Decide(session, arguments, &client::Client::Verify);
}

Outcome Stream(const Session& session, StreamArguments& arguments) {
  client::FrameStream stream = session.client.IdentifyStream();
  v1::IdentifyStreamRequest& frame = arguments.request;
  frame.set_gallery_id(session.gallery);
  int decisions = 0;
  int matches = 0;
  for (const std::string& file : arguments.frames) {
    ASSIGN_OR_RETURN(*frame.mutable_image(), ReadPhoto(file));
    frame.set_frame_id(frame.frame_id() + 1);
    frame.set_end_of_approach(&file == &arguments.frames.back());
    const auto reply = stream.Send(frame);
    if (!reply.ok()) return WithSubject(file, reply.status());
    const v1::IdentifyResponse& result = reply->result();
    std::string text = result.prompt().empty() ? "-" : Printable(result.prompt());
    if (result.decision() != v1::DECISION_UNSPECIFIED) {
      text = DescribeDecision(result);
      ++decisions;
      if (result.decision() == v1::DECISION_MATCH) ++matches;
    }
    session.Show(*reply, Printable(file) + ": " + text);
  }
  RETURN_IF_ERROR(stream.Close().status());
  return matches > 0 && matches == decisions ? Exit::kSuccess : Exit::kRefusal;
}

constexpr const char* kRequireHelp = "Admit only people with this label; may be repeated";

template <typename Request>
void AddPhotoOptions(const Command& command, PhotoArguments<Request>& arguments) {
  command.Text("photo", "An image file", &arguments.photo);
  command.Labels("--require", kRequireHelp, arguments.request.mutable_required_labels());
  command.Text("--annotate", "Draw the box and the decision into this PNG file",
               &arguments.annotated);
}

}  // namespace

void AddIdentifyCommands(const Command& root) {
  {
    const auto [command, arguments] = root.Add("identify", "Say who is in a photo", Identify);
    AddPhotoOptions(command, arguments);
    command.Integer("--candidates", "Also rank the nearest people", 0, 100,
                    [&](int n) { arguments.request.set_max_candidates(n); });
  }
  {
    const auto [command, arguments] =
        root.Add("verify", "Say whether a photo shows this person", Verify);
    command.Text("person", "Their id", arguments.request.mutable_person_id());
    command.Flag("--card", "`person` is the number of their card",
                 [&] { arguments.by_card = true; });
    AddPhotoOptions(command, arguments);
  }
  {
    const auto [command, arguments] =
        root.Add("stream", "Send a camera's frames, for one decision an approach", Stream);
    command.Files("frames", "In order; the last one ends the approach", &arguments.frames);
    command.Labels("--require", kRequireHelp, arguments.request.mutable_required_labels());
  }
}

}  // namespace lintel::cli
