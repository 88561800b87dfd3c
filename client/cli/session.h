#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/struct.pb.h>

#include <string>

#include "client/client.h"

namespace lintel::cli {

enum class Exit { kSuccess = 0, kRefusal = 1, kError = 2 };
// An error is shown, and ends the command with Exit::kError.
using Outcome = absl::StatusOr<Exit>;

// What the global options give every command.
struct Session {
  client::Client client;
  client::Options options;
  std::string gallery;  // Empty for the default.
  bool json = false;

  // Prints `reply` as a line of JSON with --json, and otherwise `text`. The caller must have passed
  // any untrusted part of `text` through Printable().
  void Show(const google::protobuf::Message& reply, const std::string& text) const;

  // Returns a failed call's error. Otherwise shows the reply, with `describe(reply)` as its text.
  template <typename Reply, typename Describe>
  Outcome ShowReply(const absl::StatusOr<Reply>& reply, Describe describe) const {
    if (!reply.ok()) return reply.status();
    Show(*reply, describe(*reply));
    return Exit::kSuccess;
  }

  // Every page of a list, as one reply.
  template <typename Request, typename Reply>
  absl::StatusOr<Reply> ListAll(absl::StatusOr<Reply> (client::Client::*list)(Request) const,
                                Request request) const {
    Reply all;
    request.set_page_size(kPageSize);
    do {
      const absl::StatusOr<Reply> page = (client.*list)(request);
      if (!page.ok()) return page.status();
      all.MergeFrom(*page);
      request.set_page_token(page->next_page_token());
    } while (!request.page_token().empty());
    all.clear_next_page_token();
    return all;
  }

  static constexpr int kPageSize = 1000;
};

// On one line, with the field names of the .proto files.
std::string ToJson(const google::protobuf::Message& message);

// Prints a remark on standard error, made Printable.
void Note(const std::string& text);

// On standard error, and with `json` also as {"error": ...} on standard output.
void ShowError(const absl::Status& error, bool json);

// {"code", "reason", "message"}
google::protobuf::Struct ErrorFields(const absl::Status& error);

// The same code and reason, with "subject: " before the message.
absl::Status WithSubject(const std::string& subject, const absl::Status& error);

// Whether the fault lies with the server, the token or the target rather than with one photo, so
// that sending more photos is pointless.
bool AffectsEveryPhoto(const absl::Status& error);

}  // namespace lintel::cli
