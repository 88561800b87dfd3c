#include "server/http/http_transport.h"

#include <fmt/core.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "lintel/v1/decision.pb.h"
#include "server/api/routes.h"
#include "server/api/wire.h"
#include "server/http/connect.h"
#include "server/http/errors.h"
#include "server/http/request_body.h"

namespace lintel {
namespace {

// How often a call that waits looks whether its client has gone or its deadline has passed.
constexpr std::chrono::milliseconds kWatchInterval(50);
constexpr int kForbidden = 403;

bool IsMatch(const Message& reply) {
  const auto* decision = reply.GetDescriptor()->FindFieldByName("decision");
  return reply.GetReflection()->GetEnumValue(reply, decision) == v1::DECISION_MATCH;
}

// The Call's reads, writes and status come from any thread. They are queued as orders, which the
// connection's thread carries out, so that no worker ever waits for a client.
class HttpTransport final : public Transport {
 public:
  HttpTransport(const HttpContext& context, const google::protobuf::MethodDescriptor& method,
                Success success)
      : context_(context),
        exchange_(context.exchange),
        format_(context.exchange, method),
        success_(success),
        streams_(method.server_streaming()),
        call_(NewCall(context.runtime, method, *this)) {}

  void Run() {
    call_->Start();
    while (true) {
      Orders orders = AwaitOrders();
      if (orders.read) call_->OnRequest(orders.end ? std::nullopt : std::optional(ReadRequest()));
      if (orders.reply) call_->OnReplySent(orders.reply->ok() && SendPiece(**orders.reply));
      if (orders.end) {
        Answer(*orders.end);
        return call_->OnClosed();
      }
    }
  }

  std::string_view Authorization() const override { return exchange_.Header("authorization"); }
  // In gRPC's format, so that the audit log has only one.
  std::string Peer() const override {
    const auto& [host, port] = context_.on_connection.peer();
    return host.find(':') == host.npos ? fmt::format("ipv4:{}:{}", host, port)
                                       : fmt::format("ipv6:%5B{}%5D:{}", host, port);
  }
  std::chrono::system_clock::time_point Deadline() const override { return format_.deadline(); }
  void OnAuthorized(std::string_view secret) override { context_.on_connection.ShowToken(secret); }
  uint64_t BytesReceived() const override { return context_.on_connection.BytesReceived(); }

  void Read() override { Order(&Orders::read, true); }
  void Write(const Message& reply) override { Order(&Orders::reply, format_.Encode(reply)); }
  void Cancel() override { exchange_.socket().Abort(); }

  void Finish(const absl::Status& status, const Message* last_reply) override {
    End end{status};
    if (last_reply != nullptr) {
      end.is_refusal = success_ == Success::kOnlyMatch && !IsMatch(*last_reply);
      absl::StatusOr<std::string> bytes = format_.Encode(*last_reply);
      end.status.Update(bytes.status());
      end.reply = std::move(bytes).value_or("");
    }
    Order(&Orders::end, std::move(end));
  }

 private:
  struct End {
    absl::Status status;
    std::string reply = {};
    bool is_refusal = false;
  };
  struct Orders {
    bool read = false;
    std::optional<absl::StatusOr<std::string>> reply;
    std::optional<End> end;
  };

  void Order(auto Orders::* kind, auto order) {
    // Notified under the lock, since this object may be gone right after it.
    const std::scoped_lock lock(mutex_);
    orders_.*kind = std::move(order);
    ordered_.notify_one();
  }

  Orders AwaitOrders() {
    while (true) {
      {
        std::unique_lock lock(mutex_);
        if (ordered_.wait_for(lock,
                              std::min<std::chrono::nanoseconds>(
                                  kWatchInterval, Deadline() - std::chrono::system_clock::now()),
                              [this] { return orders_.read || orders_.reply || orders_.end; })) {
          return std::exchange(orders_, {});
        }
      }
      if (exchange_.socket().HasHungUp() || std::chrono::system_clock::now() >= Deadline()) {
        call_->OnCancel();
        // Ended even if its work is under way, so that no panel hears of a match after its
        // deadline.
        call_->End(call_->CheckWanted());
      }
    }
  }

  // A failure to read is returned when the request is parsed, so that the Call reports it like any
  // other error.
  Incoming ReadRequest() {
    absl::StatusOr<Incoming> incoming = ReadMessage();
    if (incoming.ok()) return *std::move(incoming);
    return {0, [error = incoming.status()](Message&, size_t) { return error; }};
  }

  std::shared_ptr<RequestBody> NewBody() const {
    return std::make_shared<RequestBody>(
        context_.bodies, call_->token()->number,
        format_.MaxBodyBytes(call_->policy().lane == Lane::kImporter));
  }

  absl::StatusOr<Incoming> ReadMessage() {
    RETURN_IF_ERROR(format_.problem());
    std::shared_ptr<RequestBody> body = NewBody();
    RETURN_IF_ERROR(body->Expect(exchange_.BodySize().value_or(0)));
    RETURN_IF_ERROR(exchange_.ReadBody([&](std::string_view piece) {
      RETURN_IF_ERROR(call_->CheckWanted());
      return body->Append(piece);
    }));
    ASSIGN_OR_RETURN(const CallFormat::Payload payload, format_.Unwrap(body->bytes()));
    std::string_view message = payload.bytes;
    if (payload.is_compressed) {
      google::protobuf::io::ArrayInputStream compressed(message.data(),
                                                        static_cast<int>(message.size()));
      std::shared_ptr<RequestBody> inflated = NewBody();
      RETURN_IF_ERROR(Decompress(compressed, std::bind_front(&RequestBody::Append, inflated)));
      body = std::move(inflated);
      message = body->bytes();
    }
    return Incoming{message.size(),
                    [body, message, format = format_](Message& request, size_t max_text_bytes) {
                      return format.Parse(message, request, max_text_bytes);
                    }};
  }

  bool SendPiece(const std::string& piece) {
    if (!std::exchange(has_begun_, true) &&
        !exchange_.BeginResponse({.content_type = format_.ReplyType()})) {
      return false;
    }
    return piece.empty() || exchange_.SendPiece(piece);
  }

  void Answer(End& end) {
    if (!end.status.ok() && !has_begun_ && !format_.has_envelopes()) {
      exchange_.Respond(ErrorResponse(end.status));
    } else if (!streams_) {
      HttpResponse response{.content_type = format_.ReplyType(), .body = std::move(end.reply)};
      if (end.is_refusal) response.status = kForbidden;
      exchange_.Respond(response);
    } else if (SendPiece(end.reply + format_.EncodeEnd(end.status)) &&
               (end.status.ok() || format_.has_envelopes())) {
      // A stream of JSON lines that ends in an error gets no last chunk, so that curl fails too.
      exchange_.EndResponse();
    }
  }

  const HttpContext& context_;
  Exchange& exchange_;
  const CallFormat format_;
  const Success success_;
  const bool streams_;
  bool has_begun_ = false;

  std::mutex mutex_;
  std::condition_variable ordered_;
  Orders orders_;

  const std::shared_ptr<Call> call_;  // Last, since making it asks for the deadline.
};

}  // namespace

void ServeHttpCall(const HttpContext& context, const google::protobuf::MethodDescriptor& method,
                   Success success) {
  HttpTransport(context, method, success).Run();
}

}  // namespace lintel
