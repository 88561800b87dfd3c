#pragma once

#include <absl/status/status.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/http/client_socket.h"

namespace lintel {

struct HttpResponse {
  int status = 200;
  std::string content_type;
  std::string body = {};
  std::vector<std::pair<std::string, std::string>> headers = {};
};

// One HTTP/1.1 request and its response. The body is read only when it is asked for, so a request
// can be refused on its header alone. For one thread.
class Exchange {
 public:
  // `unparsed` holds the bytes that were read past the end of the previous request.
  Exchange(ClientSocket& socket, std::string& unparsed);
  ~Exchange();

  absl::Status ReadHeader();
  std::string_view Method() const;
  std::string_view Path() const;
  std::string_view Query() const;
  // Empty if there is none.
  std::string_view Header(std::string_view name) const;
  // nullopt if the body comes in chunks.
  std::optional<uint64_t> BodySize() const;

  // Hands the body to `take` a piece at a time, and stops at its first error.
  absl::Status ReadBody(const std::function<absl::Status(std::string_view)>& take);

  // Either one whole response, or one whose body follows in pieces. They return false if the client
  // has gone or has stopped reading.
  bool Respond(const HttpResponse& response);
  bool BeginResponse(const HttpResponse& response);
  bool SendPiece(std::string_view piece);
  // Without this, the client can tell that the response was cut short.
  bool EndResponse();

  // The request was read and answered whole, and the client wants to send another.
  bool MayContinue() const;
  ClientSocket& socket() const { return socket_; }

 private:
  struct Parser;

  absl::Status ParseMore(ClientSocket::Clock::time_point deadline);
  bool KeepsAlive() const;
  bool TakesChunks() const;
  std::string HeaderOf(const HttpResponse& response, std::string_view framing) const;
  bool Send(std::string_view bytes);

  ClientSocket& socket_;
  std::string& unparsed_;
  const std::unique_ptr<Parser> parser_;
  size_t header_bytes_ = 0;
  bool answered_ = false;
};

}  // namespace lintel
