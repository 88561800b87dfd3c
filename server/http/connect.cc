#include "server/http/connect.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <cstring>

#include "lintel/v1/face_service.pb.h"
#include "server/api/wire.h"
#include "server/http/errors.h"
#include "server/http/json_request.h"

namespace lintel {
namespace {

// A byte of flags, and the message's size in four.
constexpr size_t kEnvelopeBytes = 5;
constexpr char kCompressedFlag = 1;
constexpr char kEndOfStreamFlag = 2;
// The limit on a body with neither images nor a long list. Its text has a lower limit of its own.
constexpr size_t kMaxSmallBodyBytes = size_t{1} << 20;
constexpr size_t kTailBytes = 4096;
constexpr std::chrono::milliseconds kLongestTimeout = std::chrono::years(1);

std::string Envelope(char flags, std::string_view message) {
  const uint32_t size = htonl(static_cast<uint32_t>(message.size()));
  return std::string(1, flags)
      .append(reinterpret_cast<const char*>(&size), sizeof size)
      .append(message);
}

// "Application/JSON; charset=utf-8" as "application/json".
std::string MainValueOf(std::string_view header) {
  return absl::AsciiStrToLower(
      absl::StripAsciiWhitespace(std::string(header.substr(0, header.find(';')))));
}

const google::protobuf::FieldDescriptor* ImageField(const google::protobuf::Descriptor& request) {
  return request.FindFieldByName("image");
}

bool HasBytesField(const google::protobuf::Descriptor& request) {
  for (int index = 0; index < request.field_count(); ++index) {
    if (request.field(index)->type() == google::protobuf::FieldDescriptor::TYPE_BYTES) return true;
  }
  return false;
}

// `curl --data-binary @door.jpg -d card=7` appends "&card=7" to the image. The decoder would ignore
// it, and the face would be admitted without that restriction.
absl::Status CheckNoFieldFollows(std::string_view image,
                                 const google::protobuf::Descriptor& request) {
  const std::string_view tail = image.substr(image.size() - std::min(image.size(), kTailBytes));
  for (const auto* type : {&request, v1::VerifyRequest::descriptor()}) {
    for (int index = 0; index < type->field_count(); ++index) {
      const auto& field = *type->field(index);
      for (const std::string& name : {field.name(), field.json_name()}) {
        if (tail.find("&" + name + "=") == tail.npos && tail.find("&" + name + ".") == tail.npos)
          continue;
        return InvalidArgument("MALFORMED_REQUEST",
                               fmt::format("\"{0}\" follows the image in the body. Put it in the "
                                           "address, as ?{0}=VALUE.",
                                           name));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status WrongContentType(const google::protobuf::MethodDescriptor& method) {
  return InvalidArgument(
      "WRONG_CONTENT_TYPE",
      fmt::format("Send {} JSON with the header \"Content-Type: application/json\"{}.",
                  method.name(),
                  ImageField(*method.input_type()) != nullptr
                      ? ", or the image's bytes alone, as curl's --data-binary @door.jpg does"
                      : ""));
}

}  // namespace

absl::Status CallFormat::ChooseCodec(const Exchange& exchange) {
  const std::string type = MainValueOf(exchange.Header("content-type"));
  const bool streams = method_->server_streaming();
  const bool takes_image = ImageField(*method_->input_type()) != nullptr;
  has_envelopes_ = streams && type.starts_with("application/connect+");
  if (type == "application/json" || (has_envelopes_ && type == "application/connect+json")) {
    codec_ = Codec::kJson;
  } else if (type == (streams ? "application/connect+proto" : "application/proto")) {
    codec_ = Codec::kBinary;
  } else if (takes_image &&
             (!type.starts_with("multipart/") && !type.starts_with("application/grpc") &&
              !type.starts_with("application/connect"))) {
    // Any other content type is taken for an image, since curl labels every body as a form.
    codec_ = Codec::kImage;
  } else if (!type.empty() || exchange.BodySize() != 0) {
    return WrongContentType(*method_);
  }
  return absl::OkStatus();
}

CallFormat::CallFormat(const Exchange& exchange, const google::protobuf::MethodDescriptor& method)
    : method_(&method), query_(exchange.Query()) {
  problem_ = ChooseCodec(exchange);
  problem_.Update(ChooseCompression(exchange));
  problem_.Update(SetDeadline(exchange));
  // Ignoring a query could lose a restriction such as required_labels.
  if (!query_.empty() && codec_ != Codec::kImage) {
    problem_.Update(InvalidArgument(
        "MALFORMED_REQUEST", "A query goes only with a bare image. Put its fields in the body."));
  }
}

absl::Status CallFormat::ChooseCompression(const Exchange& exchange) {
  const std::string compression = MainValueOf(
      exchange.Header(has_envelopes_ ? "connect-content-encoding" : "content-encoding"));
  has_compression_ = compression == "gzip" || compression == "deflate";
  if (has_compression_ || compression.empty() || compression == "identity") return absl::OkStatus();
  return Error(absl::StatusCode::kUnimplemented, "UNKNOWN_COMPRESSION",
               "Compress the request with gzip or deflate, or not at all.");
}

absl::Status CallFormat::SetDeadline(const Exchange& exchange) {
  const std::string timeout(exchange.Header("connect-timeout-ms"));
  if (timeout.empty()) return absl::OkStatus();
  int64_t milliseconds = 0;
  if (!absl::SimpleAtoi(timeout, &milliseconds) || milliseconds < 0) {
    return InvalidArgument("MALFORMED_REQUEST", "Give Connect-Timeout-Ms as a whole number.");
  }
  deadline_ = std::chrono::system_clock::now() +
              std::min(std::chrono::milliseconds(milliseconds), kLongestTimeout);
  return absl::OkStatus();
}

size_t CallFormat::MaxBodyBytes(bool takes_long_list) const {
  if (!takes_long_list && !HasBytesField(*method_->input_type())) return kMaxSmallBodyBytes;
  // Base64 takes four bytes for three, and may have line breaks and escapes.
  return codec_ == Codec::kJson ? size_t{kMaxMessageBytes} / 2 * 3 : kMaxMessageBytes;
}

absl::StatusOr<CallFormat::Payload> CallFormat::Unwrap(std::string_view body) const {
  if (!has_envelopes_) return Payload{body, has_compression_ && !body.empty()};
  if (body.size() >= kEnvelopeBytes) {
    uint32_t size = 0;
    std::memcpy(&size, &body[1], sizeof size);
    const bool is_compressed = body[0] == kCompressedFlag && has_compression_;
    if (ntohl(size) == body.size() - kEnvelopeBytes && (body[0] == 0 || is_compressed)) {
      return Payload{body.substr(kEnvelopeBytes), is_compressed && size > 0};
    }
  }
  return InvalidArgument("MALFORMED_REQUEST",
                         "The body is not one message in Connect's envelope. For plain JSON, send "
                         "\"Content-Type: application/json\".");
}

absl::Status CallFormat::Parse(std::string_view message, Message& request,
                               size_t max_text_bytes) const {
  if (codec_ == Codec::kJson) return ParseJson(message, request, max_text_bytes);
  if (codec_ == Codec::kBinary) return ParseBinary(message, request, max_text_bytes);
  // This is JSON under the wrong content type: no image file begins so. Bare pixels may, but they
  // come with a query.
  if (message.starts_with("{\"") && query_.empty()) return WrongContentType(*method_);
  RETURN_IF_ERROR(CheckNoFieldFollows(message, *method_->input_type()));
  RETURN_IF_ERROR(ParseQuery(query_, request, max_text_bytes));
  request.GetReflection()->SetString(&request, ImageField(*method_->input_type()),
                                     std::string(message));
  return absl::OkStatus();
}

std::string CallFormat::ReplyType() const {
  if (has_envelopes_) {
    return codec_ == Codec::kBinary ? "application/connect+proto" : "application/connect+json";
  }
  if (method_->server_streaming()) return "application/x-ndjson";
  return codec_ == Codec::kBinary ? "application/proto" : "application/json";
}

absl::StatusOr<std::string> CallFormat::Encode(const Message& reply) const {
  std::string bytes;
  if (codec_ == Codec::kBinary) {
    reply.SerializeToString(&bytes);
  } else if (const auto status = google::protobuf::util::MessageToJsonString(reply, &bytes);
             !status.ok()) {
    return Error(absl::StatusCode::kInternal, "INTERNAL",
                 "The server cannot write this reply as JSON. Please report this.");
  }
  if (has_envelopes_) return Envelope(0, bytes);
  return codec_ == Codec::kBinary ? bytes : bytes + "\n";
}

std::string CallFormat::EncodeEnd(const absl::Status& status) const {
  if (status.ok()) return has_envelopes_ ? Envelope(kEndOfStreamFlag, "{}") : "";
  const std::string end = fmt::format(R"({{"error":{}}})", ErrorJson(status));
  return has_envelopes_ ? Envelope(kEndOfStreamFlag, end) : end + "\n";
}

}  // namespace lintel
