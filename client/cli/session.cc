#include "client/cli/session.h"

#include <google/protobuf/util/json_util.h>

#include <cstdio>

#include "client/text/printable.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

// Flushes each line, so that a program reading a pipe gets it at once. Run() reports write errors.
void PutLine(std::FILE* stream, const std::string& line) {
  std::fputs((line + "\n").c_str(), stream);
  std::fflush(stream);
}

}  // namespace

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error("The reply has no JSON form: " + status.ToString());
  return json;
}

void Session::Show(const google::protobuf::Message& reply, const std::string& text) const {
  if (json || !text.empty()) PutLine(stdout, json ? ToJson(reply) : text);
}

void Note(const std::string& text) { PutLine(stderr, "lintel: " + Printable(text)); }

void ShowError(const absl::Status& error, bool json) {
  const std::string reason = ReasonOf(error);
  std::string text(error.message());
  if (reason == "SERVER_UNREACHABLE") text += " The options are --server, --ca, --cert and --key.";
  Note(text + " [" + (reason.empty() ? absl::StatusCodeToString(error.code()) : reason) + "]");
  if (!json) return;
  google::protobuf::Struct line;
  *(*line.mutable_fields())["error"].mutable_struct_value() = ErrorFields(error);
  PutLine(stdout, ToJson(line));
}

google::protobuf::Struct ErrorFields(const absl::Status& error) {
  google::protobuf::Struct result;
  auto& fields = *result.mutable_fields();
  fields["code"].set_string_value(absl::StatusCodeToString(error.code()));
  fields["reason"].set_string_value(Printable(ReasonOf(error)));
  fields["message"].set_string_value(Printable(std::string(error.message())));
  return result;
}

absl::Status WithSubject(const std::string& subject, const absl::Status& error) {
  return Error(error.code(), ReasonOf(error), subject + ": " + std::string(error.message()));
}

bool AffectsEveryPhoto(const absl::Status& error) {
  return absl::IsUnavailable(error) || absl::IsDeadlineExceeded(error) ||
         absl::IsUnauthenticated(error) || absl::IsPermissionDenied(error) ||
         absl::IsNotFound(error);
}

}  // namespace lintel::cli
