#include "server/http/exchange.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/core.h>

#include <array>
#include <limits>
#include <map>

#include "server/api/call_errors.h"

namespace lintel {
namespace {

namespace beast = boost::beast;

constexpr size_t kMaxHeaderBytes = 16 << 10;
constexpr size_t kReadBytes = 32 << 10;
// The time allowed for the header, and again for the body, which gets a second more for each
// kSlowestBytesASecond.
constexpr std::chrono::seconds kReadTimeout(10);
constexpr size_t kSlowestBytesASecond = 64 << 10;
constexpr std::chrono::seconds kWriteTimeout(30);

// Every response has these, so that none can be framed, cached, or read as a page or a script.
constexpr std::string_view kSafetyHeaders =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob: data:; media-src blob:; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"
    "X-Frame-Options: DENY\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\n";

absl::Status HeaderTooLarge() {
  return ResourceExhausted(
      "HEADER_TOO_LARGE",
      fmt::format("A request's address and headers may have {} KiB. Send fewer or shorter ones.",
                  kMaxHeaderBytes >> 10));
}

}  // namespace

// Beast checks the syntax and the framing, and tells us what it has found.
struct Exchange::Parser final : beast::http::basic_parser<true> {
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb /*verb*/, Text name, Text address, int number,
                       beast::error_code& /*error*/) override {
    method = std::string(name);
    target = std::string(address);
    version = number;
  }
  // A repeated header becomes a list, so that a second token or host is refused and not ignored.
  void on_field_impl(beast::http::field /*field*/, Text name, Text value,
                     beast::error_code& /*error*/) override {
    if (has_header) return;  // Trailers mean nothing here.
    std::string& all = headers[absl::AsciiStrToLower(std::string(name))];
    all.append(all.empty() ? "" : ", ").append(value.data(), value.size());
  }
  void on_header_impl(beast::error_code& /*error*/) override { has_header = true; }
  size_t on_body_impl(Text piece, beast::error_code& /*error*/) override {
    body.append(piece.data(), piece.size());
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text piece, beast::error_code& error) override {
    return on_body_impl(piece, error);
  }
  void on_response_impl(int, Text, int, beast::error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, beast::error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, beast::error_code&) override {}
  void on_finish_impl(beast::error_code&) override {}

  std::string method, target;
  int version = 11;
  std::map<std::string, std::string, std::less<>> headers;
  bool has_header = false;
  std::string body;  // What has not been handed on yet.
};

Exchange::Exchange(ClientSocket& socket, std::string& unparsed)
    : socket_(socket), unparsed_(unparsed), parser_(std::make_unique<Parser>()) {
  parser_->header_limit(kMaxHeaderBytes);
  // The limit depends on the RPC, so ReadBody's caller enforces it.
  parser_->body_limit(std::numeric_limits<uint64_t>::max());
}

Exchange::~Exchange() = default;

absl::Status Exchange::ParseMore(ClientSocket::Clock::time_point deadline) {
  beast::error_code error = beast::http::error::need_more;
  if (!unparsed_.empty()) {
    error = {};
    const bool in_header = !parser_->is_header_done();
    const size_t parsed = parser_->put(boost::asio::buffer(unparsed_), error);
    unparsed_.erase(0, parsed);
    // Beast applies its limit to each piece that it is given, not to the whole header.
    if (in_header) header_bytes_ += parsed;
    if (header_bytes_ > kMaxHeaderBytes) {
      parser_->has_header = false;
      return HeaderTooLarge();
    }
  }
  if (!error) return absl::OkStatus();
  if (error == beast::http::error::header_limit) return HeaderTooLarge();
  if (error != beast::http::error::need_more) {
    return InvalidArgument("MALFORMED_REQUEST",
                           fmt::format("This is not HTTP/1.1: {}. gRPC clients have a port of "
                                       "their own, the server's --listen.",
                                       error.message()));
  }
  // Beast sets no limit on a chunk's header.
  if (unparsed_.size() > kMaxHeaderBytes) return HeaderTooLarge();
  std::array<char, kReadBytes> bytes;
  const size_t size = socket_.Read(bytes, deadline);
  unparsed_.append(bytes.data(), size);
  if (size > 0) return absl::OkStatus();
  if (ClientSocket::Clock::now() < deadline) return CallerGone();
  return Error(absl::StatusCode::kDeadlineExceeded, "REQUEST_TOO_SLOW",
               fmt::format("A request must arrive within {} seconds, and one more for each {} KiB. "
                           "Check its Content-Length and the network.",
                           kReadTimeout.count(), kSlowestBytesASecond >> 10));
}

absl::Status Exchange::ReadHeader() {
  const auto deadline = ClientSocket::Clock::now() + kReadTimeout;
  while (!parser_->is_header_done()) RETURN_IF_ERROR(ParseMore(deadline));
  // Beast would parse a body in any other transfer encoding as the next request.
  if (!Header("transfer-encoding").empty() && !parser_->chunked()) {
    parser_->has_header = false;
    return InvalidArgument("MALFORMED_REQUEST", "The only Transfer-Encoding is chunked.");
  }
  return absl::OkStatus();
}

std::string_view Exchange::Method() const { return parser_->method; }

std::string_view Exchange::Path() const {
  return std::string_view(parser_->target).substr(0, parser_->target.find('?'));
}

std::string_view Exchange::Query() const {
  return std::string_view(parser_->target)
      .substr(std::min(Path().size() + 1, parser_->target.size()));
}

std::string_view Exchange::Header(std::string_view name) const {
  const auto found = parser_->headers.find(name);
  return found == parser_->headers.end() ? std::string_view() : found->second;
}

std::optional<uint64_t> Exchange::BodySize() const {
  if (parser_->chunked()) return std::nullopt;
  return parser_->content_length().value_or(0);
}

absl::Status Exchange::ReadBody(const std::function<absl::Status(std::string_view)>& take) {
  if (absl::EqualsIgnoreCase(std::string(Header("expect")), "100-continue") && TakesChunks()) {
    Send("HTTP/1.1 100 Continue\r\n\r\n");
  }
  const auto start = ClientSocket::Clock::now();
  for (size_t size = 0; !parser_->is_done(); parser_->body.clear()) {
    RETURN_IF_ERROR(
        ParseMore(start + kReadTimeout + std::chrono::seconds(size / kSlowestBytesASecond)));
    size += parser_->body.size();
    if (!parser_->body.empty()) RETURN_IF_ERROR(take(parser_->body));
  }
  return absl::OkStatus();
}

bool Exchange::KeepsAlive() const {
  return parser_->has_header && parser_->is_done() && TakesChunks() && parser_->keep_alive();
}

bool Exchange::TakesChunks() const { return parser_->version >= 11; }

bool Exchange::MayContinue() const { return answered_ && KeepsAlive(); }

std::string Exchange::HeaderOf(const HttpResponse& response, std::string_view framing) const {
  std::string header = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}{}{}", response.status,
      std::string(beast::http::obsolete_reason(beast::http::int_to_status(response.status))),
      response.content_type, framing, KeepsAlive() ? "" : "Connection: close\r\n", kSafetyHeaders);
  for (const auto& [name, value] : response.headers)
    header += fmt::format("{}: {}\r\n", name, value);
  return header + "\r\n";
}

bool Exchange::Send(std::string_view bytes) {
  return socket_.Write(bytes, ClientSocket::Clock::now() + kWriteTimeout);
}

bool Exchange::Respond(const HttpResponse& response) {
  std::string bytes =
      HeaderOf(response, fmt::format("Content-Length: {}\r\n", response.body.size()));
  if (Method() != "HEAD") bytes += response.body;
  return answered_ = Send(bytes);
}

bool Exchange::BeginResponse(const HttpResponse& response) {
  return Send(HeaderOf(response, TakesChunks() ? "Transfer-Encoding: chunked\r\n" : ""));
}

bool Exchange::SendPiece(std::string_view piece) {
  return TakesChunks() ? Send(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece)) : Send(piece);
}

bool Exchange::EndResponse() { return answered_ = !TakesChunks() || Send("0\r\n\r\n"); }

}  // namespace lintel
