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

  // Prints `reply` as a line of JSON, or else `text`, whose foreign parts must be Printable.
  void Show(const google::protobuf::Message& reply, const std::string& text) const;

  // Ends a command with a call's reply, in the words of `describe`.
  template <typename Reply, typename Describe>
  Outcome Conclude(const absl::StatusOr<Reply>& reply, Describe describe) const {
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

// A remark for people, on standard error.
void Note(const std::string& text);

// On standard error, and with `json` also as {"error": ...} on standard output.
void ShowError(const absl::Status& error, bool json);

// {"code", "reason", "message"}
google::protobuf::Struct ErrorFields(const absl::Status& error);

// The same error, with what it is about in front.
absl::Status About(const std::string& subject, const absl::Status& error);

// Whether the next photo would fare no better.
bool StopsEverything(const absl::Status& error);

}  // namespace lintel::cli
